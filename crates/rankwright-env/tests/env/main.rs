//! The crate, through its public interface.
#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod building;
#[cfg(feature = "readers")]
mod files;
mod schema;
#[cfg(feature = "readers")]
mod scripts;
mod support;
mod values;
