//! The rules of this crate, each with its explanation.

mod products;

use rankwright_diagnostic::Rule;

pub use products::*;

/// Every rule of this crate.
pub static ALL: &[&Rule] = &[&INVALID_PRODUCT_FILE];
