//! The crate through its public interface.
#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod cases;
mod checker;
mod network;
mod products;
mod rule_examples;
