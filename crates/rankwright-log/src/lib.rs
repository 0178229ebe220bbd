#![doc = include_str!("../README.md")]

mod findings;
mod hccl;
mod intel_mpi;
mod libfabric;
mod names;
mod nccl;
mod report;
pub mod rules;
mod scanner;
mod stream;
mod summary;
mod text;

use findings::Location;
pub use hccl::ErrorCode;
pub use report::{Library, Network, Rank, Report, Transport};
pub use scanner::Scanner;
