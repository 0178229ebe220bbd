#![doc = include_str!("../README.md")]

mod bound;
mod error;
mod job;
mod links;
mod order;
mod parallelism;
mod pins;
mod report;
mod request;
mod search;
mod weights;

pub use error::OrderError;
pub use order::{Order, order};
pub use parallelism::Parallelism;
pub use rankwright_topology::{Fabric, Host};
pub use report::{Crossings, Report};
pub use request::Request;
pub use weights::{Model, Traffic, Weights};
