//! The `rankwright` command.

fn main() {}
