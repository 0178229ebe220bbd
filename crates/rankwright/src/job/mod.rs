//! The main job: place it, order its nodes, write its launch files and check them.
//!
//! A [`Pool`] holds the nodes to choose from, and [`Request::prepare`] does the rest. The
//! [crate's page](crate) has an example.

mod choice;
mod error;
mod layouts;
mod pool;
mod request;

pub use error::PrepareError;
pub use layouts::layout_of;
pub use pool::Pool;
pub use request::{Prepared, Request};
