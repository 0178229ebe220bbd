//! Benchmarks of `rankwright-alloc`.

fn main() {}
