//! Benchmarks of `rankwright-env`.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput};
use rankwright::env::{Checker, Format, JobFile, Schema};

const SCRIPT: &str = include_str!("job.sbatch");
const MANIFEST: &str = "\
---
containers:
  - env:
      - { name: NCCL_DEBUG, value: INFO }
      - { name: NCCL_IB_HCA, value: mlx5_0 }
    command: [bash, -c, torchrun --nnodes 2 train.py]
";

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .sample_size(20)
        .configure_from_args();
    criterion.bench_function("env/builtin schema", |bencher| {
        bencher.iter(Schema::builtin);
    });
    readers(&mut criterion);
    criterion.final_summary();
}

/// Each reader at a usual size, and at ten and a hundred times that.
fn readers(criterion: &mut Criterion) {
    let schema = Schema::builtin();
    let checker = Checker::new(&schema);
    let mut group = criterion.benchmark_group("env");
    for (name, format, usual) in [
        ("shell", Format::Shell, SCRIPT.to_owned()),
        ("dotenv", Format::Dotenv, "NCCL_IB_TC=160\n".repeat(50)),
        (
            "dockerfile",
            Format::Dockerfile,
            "ENV NCCL_IB_TC=160 A=\"b c\"\n".repeat(50),
        ),
        ("yaml", Format::Yaml, MANIFEST.repeat(5)),
    ] {
        for times in [1, 10, 100] {
            let text = usual.repeat(times);
            group.throughput(Throughput::Bytes(text.len() as u64));
            group.bench_function(BenchmarkId::new(name, times), |bencher| {
                bencher.iter(|| {
                    checker.check_file(&JobFile::parse_with(black_box(&text), &format).value)
                });
            });
        }
    }
    group.finish();
}
