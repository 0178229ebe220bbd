//! What a scheduler does to a cluster between decisions.

use rankwright_alloc::{Cluster, ClusterError, JobId, Layout, Placement, Pod, Ranking, Request};

use crate::{cluster, grouped, host, layout, on, planned, set};

#[test]
fn the_state_can_be_shared_between_threads() {
    fn assert_shareable<T: Send + Sync + Clone>(_: T) {}
    let cluster = cluster("atlas-800", 1);
    assert_shareable(cluster.plan(&Request::new(1, 1)));
    assert_shareable(cluster);
}

#[test]
fn a_stale_plan_is_refused_whole() {
    let changes: [fn(&mut Cluster); 7] = [
        |cluster| _ = cluster.adopt("other", on(1, set("0"))).unwrap(),
        |cluster| _ = cluster.set_unhealthy(&host(1), set("0")).unwrap(),
        |cluster| _ = cluster.set_network_unhealthy(&host(1), set("0")).unwrap(),
        |cluster| cluster.set_cordoned(&host(1), true).unwrap(),
        |cluster| cluster.set_path(&host(1), ["elsewhere"]).unwrap(),
        |cluster| _ = cluster.remove_node(&host(1)).unwrap(),
        |cluster| {
            cluster.remove_node(&host(1)).unwrap();
            cluster.add_node(host(1), &layout("chip2-node8")).unwrap();
        },
    ];
    for change in changes {
        let mut cluster = cluster("atlas-800", 2);
        let plan = cluster.plan(&Request::new(2, 4)).unwrap();
        change(&mut cluster);
        assert_eq!(
            cluster.commit("job", plan),
            Err(ClusterError::StalePlan(host(1)))
        );
        assert!(cluster.node(&host(0)).unwrap().busy().is_empty());
    }
}

#[test]
fn a_plan_outlives_changes_that_do_not_touch_it() {
    let mut cluster = cluster("atlas-800", 2);
    let plan = cluster
        .plan(&Request::new(1, 4).with_candidates([host(1)]))
        .unwrap();
    cluster.remove_node(&host(0)).unwrap();
    cluster.adopt("other", on(1, set("7"))).unwrap();
    assert_eq!(
        cluster.commit("other", plan.clone()),
        Err(ClusterError::DuplicateJob("other".into()))
    );
    assert_eq!(
        cluster.commit("job", plan).unwrap().pods(),
        [Pod::new(host(1), set("0-3"))]
    );
}

#[test]
fn adoption_takes_any_shape_but_no_device_twice() {
    let mut cluster = cluster("atlas-800", 2);
    cluster.adopt("straddler", on(0, set("3,4"))).unwrap();
    let mut error = |placement| cluster.adopt("job", placement).unwrap_err().to_string();
    let pods = |second| Placement::new([Pod::new(host(1), set("0")), second]);

    assert_eq!(
        error(pods(Pod::new(host(0), set("4,5")))),
        "device 4 of node n0 is already held by job `straddler`"
    );
    assert_eq!(
        error(pods(Pod::new(host(1), set("0")))),
        "device 0 of node n1 is already held by job `job`"
    );
    assert_eq!(error(on(0, set("8"))), "node n0 has no device 8");
    assert_eq!(error(on(7, set("0"))), "node n7 is not in the cluster");
    assert_eq!(
        error(Placement::new([])),
        "job `job` must have pods, each with a device"
    );
    assert!(cluster.node(&host(1)).unwrap().busy().is_empty());
}

#[test]
fn faults_and_removals_name_the_jobs_they_hit() {
    let mut cluster = cluster("atlas-800", 2);
    cluster
        .commit("gang", cluster.plan(&Request::new(2, 4)).unwrap())
        .unwrap();
    cluster.adopt("solo", on(0, set("4"))).unwrap();
    let (gang, solo) = (JobId::from("gang"), JobId::from("solo"));

    assert_eq!(
        cluster.set_unhealthy(&host(0), set("4,5")).unwrap(),
        std::slice::from_ref(&solo)
    );
    assert_eq!(
        cluster.set_network_unhealthy(&host(0), set("3,4")).unwrap(),
        std::slice::from_ref(&gang)
    );
    assert_eq!(cluster.remove_node(&host(0)).unwrap(), [gang, solo]);
    assert_eq!(cluster.release("solo"), None);
    assert_eq!(
        cluster.release("gang").unwrap().pods(),
        [Pod::new(host(1), set("0-3"))]
    );
}

#[test]
fn nodes_are_validated() {
    let mut cluster = cluster("atlas-800", 1);
    assert_eq!(
        cluster.add_node(host(0), &layout("atlas-800")),
        Err(ClusterError::DuplicateNode(host(0)))
    );
    let namesake = layout("atlas-800").with_ranking(Ranking::Fullest);
    assert_eq!(
        cluster.add_node(host(1), &namesake),
        Err(ClusterError::LayoutConflict("atlas-800".into()))
    );
    assert_eq!(
        cluster.set_path(&host(0), std::iter::repeat("deep")),
        Err(ClusterError::PathTooLong(host(0)))
    );
}

#[test]
fn the_index_survives_more_states_than_it_keeps() {
    let layout = Layout::builtin("atlas-300i/64").unwrap();
    let mut cluster = Cluster::from_hosts([host(0), host(1)], &layout).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1200 {
        let [unhealthy, other] = [random.u64(..) | random.u64(..), random.u64(..)];
        cluster
            .set_unhealthy(
                &host(0),
                rankwright_alloc::DeviceSet::from_bits(unhealthy | other & 0xffff),
            )
            .unwrap();
        cluster.set_cordoned(&host(0), random.bool()).unwrap();
        let node = cluster.node(&host(0)).unwrap();
        let request = Request::new(2, 3);
        let fits = !node.is_cordoned() && layout.fits(node.state(), request.demand());
        assert_eq!(planned(&cluster, &request).is_ok(), fits);
    }
}

fn fill(cluster: &mut Cluster, devices: usize) {
    while let Ok(plan) = cluster.plan(&Request::new(1, devices)) {
        cluster.commit(cluster.job_count() as u64, plan).unwrap();
    }
}

fn number(job: &JobId) -> u64 {
    job.as_str().parse().unwrap_or(u64::MAX)
}

#[test]
fn preemption_clears_the_cheapest_ring_not_the_cheapest_jobs() {
    let mut cluster = cluster("atlas-800", 4);
    fill(&mut cluster, 1);
    // Every ring has one free victim, and the sixth ring is a little cheaper than the rest.
    let cost = |job: &JobId| match number(job) {
        number if number % 4 == 0 => 0,
        21..=23 => 9,
        _ => 10,
    };
    let preemption = cluster
        .preempt(&Request::new(1, 4), |job, _| Some(cost(job)))
        .unwrap();
    assert_eq!(preemption.victims(), [20, 21, 22, 23].map(JobId::from));
    assert_eq!((preemption.cost(), preemption.is_exact()), (27, true));

    let one_a_ring = cluster.preempt(&Request::new(1, 2), |job, _| (cost(job) == 0).then_some(0));
    assert_eq!(
        one_a_ring.unwrap_err(),
        cluster.plan(&Request::new(1, 2)).unwrap_err()
    );
}

#[test]
fn preemption_pays_once_for_a_victim_on_many_nodes() {
    let mut cluster = cluster("nvswitch-8", 24);
    cluster
        .commit("wide", cluster.plan(&Request::new(4, 8)).unwrap())
        .unwrap();
    fill(&mut cluster, 8);
    let cost = |job: &JobId, _: &Placement| Some(if job.as_str() == "wide" { 10 } else { 3 });
    assert_eq!(
        cluster
            .preempt(&Request::new(4, 8), cost)
            .unwrap()
            .victims(),
        ["wide".into()]
    );
    assert_eq!(
        cluster.preempt(&Request::new(3, 8), cost).unwrap().cost(),
        9
    );
}

#[test]
fn preemption_keeps_a_block_within_one_group() {
    let mut cluster = grouped("nvswitch-8", &[10, 10]);
    fill(&mut cluster, 8);
    let request = Request::new(2, 8).with_affinity(rankwright_alloc::Affinity::required(0));
    let costs = |job: &JobId, _: &Placement| {
        Some(
            [(0, 1), (10, 2), (11, 3)]
                .into_iter()
                .find(|&(id, _)| id == number(job))
                .map_or(50, |(_, cost)| cost),
        )
    };
    let preemption = cluster.preempt(&request, costs).unwrap();
    assert_eq!(preemption.victims(), [10, 11].map(JobId::from));

    // A preemption that has gone stale evicts nobody.
    let mut changed = cluster.clone();
    changed.set_unhealthy(&host(11), set("0")).unwrap();
    assert!(
        changed
            .commit_preemption("urgent", preemption.clone())
            .is_err()
    );
    assert_eq!(changed.job_count(), 20);
    assert_eq!(
        cluster
            .commit_preemption("urgent", preemption)
            .unwrap()
            .level(),
        Some(0)
    );
}
