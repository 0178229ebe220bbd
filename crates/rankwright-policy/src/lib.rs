#![doc = include_str!("../README.md")]

mod check;
mod product;
pub mod rules;

pub use check::{Check, Checker, Context, UnknownRuleError};
pub use product::{Catalog, CommonNetworkRule, Family, Product, ProductError, SubnetRule};
