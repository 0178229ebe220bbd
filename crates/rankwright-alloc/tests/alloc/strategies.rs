//! One request under each strategy, and the replay that compares them.

use rankwright_alloc::{Cluster, Request, Simulation, SimulationError, Strategy, TraceJob};

use crate::{cluster, host, on, planned, set};

/// The node that a pod of two devices gets at 1,000 s, on the cluster of the reference's example.
fn choice(strategy: Strategy, duration: Option<u64>) -> String {
    let mut cluster = cluster("atlas-800", 4)
        .with_strategy(strategy)
        .with_hint_noise(0.0);
    for (node, busy, start, duration) in
        [(1, "0,1", 900, 200), (2, "0", 0, 1200), (3, "0", 500, 9000)]
    {
        let placement = on(node, set(busy))
            .with_start(start)
            .with_expected_duration(duration);
        cluster.adopt(node as u64, placement).unwrap();
    }
    let request = duration.into_iter().fold(
        Request::new(1, 2).with_start(1000),
        Request::with_expected_duration,
    );
    planned(&cluster, &request).unwrap().pods()[0]
        .host()
        .to_string()
}

#[test]
fn each_strategy_follows_its_objective() {
    assert_eq!(choice(Strategy::Vendor, Some(8000)), "n1");
    assert_eq!(choice(Strategy::Packed, Some(8000)), "n2");
    assert_eq!(choice(Strategy::Lifetime, Some(8000)), "n3");
    assert_eq!(choice(Strategy::Lifetime, Some(90)), "n1");
    assert_eq!(choice(Strategy::Lifetime, None), "n2");
}

#[test]
fn on_a_fresh_cluster_ties_go_to_the_node_added_first() {
    for &strategy in Strategy::ALL {
        let cluster = cluster("chip8-node16", 200).with_strategy(strategy);
        let placement =
            planned(&cluster, &Request::new(100, 3).with_expected_duration(60)).unwrap();
        assert!(
            placement
                .pods()
                .iter()
                .enumerate()
                .all(|(rank, pod)| *pod.host() == host(rank) && pod.devices() == set("0-2"))
        );
    }
}

/// Mostly single devices, with durations from a minute to a day, at about nine tenths of capacity.
fn synthetic_trace() -> Vec<TraceJob> {
    let mut random = fastrand::Rng::with_seed(1);
    let job = |number: u64| {
        TraceJob::new(
            number * 180,
            60 << random.u32(..11),
            [1, 1, 1, 1, 1, 1, 2, 2, 4, 8][random.usize(..10)],
        )
    };
    (0..5000).map(job).collect()
}

#[test]
fn lifetime_strands_less_than_the_vendor() {
    let stranded = |strategy, noise| {
        let cluster = cluster("atlas-800", 19).with_strategy(strategy);
        Simulation::new(&cluster)
            .with_hint_noise(noise)
            .run(&synthetic_trace())
            .unwrap()
            .stranded_percent
    };
    let vendor = stranded(Strategy::Vendor, 0.0);
    assert!(stranded(Strategy::Lifetime, 1.0) < vendor);
    assert!(stranded(Strategy::Lifetime, 0.0) < 0.8 * vendor);
}

#[test]
fn a_replay_survives_extreme_traces() {
    let cluster = cluster("atlas-800", 2).with_strategy(Strategy::Lifetime);
    let simulation = Simulation::new(&cluster).with_hint_noise(1e300);
    let endless = [
        TraceJob::new(u64::MAX, u64::MAX, 16),
        TraceJob::new(0, 0, 1),
        TraceJob::new(1, u64::MAX, 3),
    ];
    assert_eq!(simulation.run(&endless).unwrap().rounded_up_count, 1);
    assert_eq!(simulation.run(&[]).unwrap().job_count, 0);
    assert!(matches!(
        simulation.run(&[TraceJob::new(0, 1, usize::MAX)]),
        Err(SimulationError::Blocked { index: 0, .. })
    ));
    assert_eq!(
        Simulation::new(&Cluster::new()).run(&endless),
        Err(SimulationError::NoNodes)
    );
}
