//! Reading and checking inventories, at the usual large size and at ten times that.
#![allow(
    missing_docs,
    reason = "criterion's macros make undocumented functions"
)]

use std::fmt::Write;
use std::hint::black_box;
use std::net::Ipv4Addr;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use rankwright::inventory::{HccnInventory, Inventory};
use rankwright::policy::{Catalog, Checker};

/// A sound A2 cluster in one subnet.
fn cluster(node_count: u32) -> String {
    let mut text = String::from("[hccn]\n");
    let detect = ["10.40.0.1"; 8].join(",");
    for node in 0..node_count {
        let host = Ipv4Addr::from_bits(0xac10_000a + node);
        let devices: Vec<_> = (0..8)
            .map(|device| Ipv4Addr::from_bits(0x0a28_0002 + node * 8 + device).to_string())
            .collect();
        let _ = writeln!(
            text,
            "{host} ansible_ssh_user=\"root\" deviceip={} detectip={detect}",
            devices.join(",")
        );
    }
    text + "[hccn:vars]\ngateways=\"10.40.0.1\"\nnetmask=\"255.248.0.0\"\n[worker]\n"
}

fn inventory(criterion: &mut Criterion) {
    let checker = Checker::new().with_product(Catalog::builtin().find("a2").ok().cloned());
    let mut group = criterion.benchmark_group("inventory");
    group
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2));
    for node_count in [4096, 40960] {
        let sound = cluster(node_count);
        let faulty = sound.replace("deviceip=10.", "deviceip=310.");
        group.throughput(Throughput::Bytes(sound.len() as u64));
        let id = |name| BenchmarkId::new(name, node_count);
        group.bench_function(id("ansible"), |bencher| {
            bencher.iter(|| Inventory::parse(black_box(&sound)));
        });
        group.bench_function(id("hccn"), |bencher| {
            bencher.iter(|| HccnInventory::parse(black_box(&sound)));
        });
        group.bench_function(id("check"), |bencher| {
            bencher.iter(|| checker.check_text(black_box(&sound)));
        });
        group.bench_function(id("check_every_line_faulty"), |bencher| {
            bencher.iter(|| checker.check_text(black_box(&faulty)));
        });
    }
    group.finish();
}

criterion_group!(benches, inventory);
criterion_main!(benches);
