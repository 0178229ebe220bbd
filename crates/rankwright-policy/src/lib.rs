#![doc = include_str!("../README.md")]

mod product;
pub mod rules;

pub use product::{Catalog, CommonNetworkRule, Family, Product, ProductError, SubnetRule};
