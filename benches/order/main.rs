//! Benchmarks of `rankwright-order`.

fn main() {}
