#![doc = include_str!("../README.md")]

mod fabric;
mod host;
mod natural;
#[cfg(feature = "readers")]
mod read;
#[cfg(feature = "readers")]
pub mod rules;
mod sort;
mod write;

pub use fabric::{Fabric, FabricBuilder, FabricError, GroupId};
pub use host::{Host, HostError};
#[cfg(feature = "readers")]
pub use read::{FabricReader, Format, FormatError, HostList};
pub use sort::sorted_indices;
pub use write::fold;
