//! The crate through its public interface.
#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod ansible;
mod deployer;
mod document;
mod generate;
mod hccn;
mod limits;
mod properties;
mod real_ansible;
mod rules;
mod slips;
mod support;
