//! The crate, used as a dependent would use it.
#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod rank_table;
