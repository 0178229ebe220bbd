#![doc = include_str!("../README.md")]

pub mod rank_table;
pub mod rules;
