//! Benchmarks of `rankwright-inventory`.

fn main() {}
