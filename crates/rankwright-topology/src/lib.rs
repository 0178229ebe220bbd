#![doc = include_str!("../README.md")]

mod fabric;
mod host;
mod natural;

pub use fabric::{Fabric, FabricBuilder, FabricError, GroupId};
pub use host::{Host, HostError};
