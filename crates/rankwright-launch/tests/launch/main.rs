//! The crate, used as a dependent would use it.
#![allow(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod discovery;
mod launchers;
mod rank_table;

use rankwright_launch::{Job, Node, Program};

fn node(host: &str, devices: std::ops::Range<usize>) -> Node {
    Node::new(host.parse().unwrap(), devices)
}

fn job(nodes: impl IntoIterator<Item = Node>) -> Job {
    Job::new(nodes, Program::new(["train.py"]).unwrap()).unwrap()
}
