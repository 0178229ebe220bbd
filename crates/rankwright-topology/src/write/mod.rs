//! Hosts and fabrics as text.

mod fold;
mod topology;

pub use fold::fold;
