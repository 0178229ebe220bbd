//! The main job: place it, order its nodes, write its launch files and check them.
//!
//! A [`Pool`] holds the nodes to choose from, and [`Request::prepare`] does the rest. The
//! [crate's page](crate) has an example.

mod choice;
mod error;
mod pool;
mod request;

pub use error::PrepareError;
pub use pool::{Pool, layout_of};
pub use request::{Prepared, Request};
