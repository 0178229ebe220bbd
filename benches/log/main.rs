//! How fast logs are scanned, by what they are made of.

use std::time::Duration;

use criterion::{Criterion, Throughput};
use rankwright::log::Report;

const SIZE: usize = 8 << 20;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .sample_size(10)
        .configure_from_args();
    let mut group = criterion.benchmark_group("log");
    group.throughput(Throughput::Bytes(SIZE as u64));
    for (name, log) in [
        ("training output", log_of(training_output)),
        ("collectives", log_of(collective)),
        ("channels", log_of(channel)),
        (
            "channels without line breaks",
            log_of(channel).replace('\n', " "),
        ),
    ] {
        group.bench_function(name, |bencher| bencher.iter(|| Report::scan(&log)));
    }
    group.finish();
    criterion.final_summary();
}

fn log_of(line: fn(usize) -> String) -> String {
    (0..)
        .flat_map(|index| line(index).into_bytes())
        .take(SIZE)
        .map(char::from)
        .collect()
}

fn training_output(step: usize) -> String {
    format!("iteration {step}/500000 | elapsed time (ms): 812.4 | lm loss: 2.314159E+00 |\n")
}

fn collective(index: usize) -> String {
    nccl_line(
        index,
        &format!("AllReduce: opCount {index:x} count 1048576 datatype 7 op 0 root 0"),
    )
}

fn channel(index: usize) -> String {
    let (rank, device) = (index % 512, index % 8);
    nccl_line(
        index,
        &format!("Channel 00/0 : {rank}[{device}] -> 0[0] [send] via NET/IB/{device}/GDRDMA"),
    )
}

fn nccl_line(index: usize, text: &str) -> String {
    let (host, device) = (index / 8 % 64, index % 8);
    format!("gpu{host:03}:700{device}:800{device} [{device}] NCCL INFO {text}\n")
}
