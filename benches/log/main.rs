//! Benchmarks of `rankwright-log`.

fn main() {}
