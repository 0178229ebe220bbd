//! Benchmarks of `rankwright-env`.

fn main() {}
