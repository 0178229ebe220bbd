//! Random sequences of operations, held against the checker, the scan and brute force.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rankwright_alloc::{
    Affinity, Cluster, Demand, DeviceSet, DeviceState, JobId, Layout, Node, Placement, Refusal,
    Request, SizeRule, Split, Strategy as Order,
};
use rankwright_topology::Host;

use crate::scan::scan;
use crate::{host, layout, on, planned};

const HOST_COUNT: usize = 8;

fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Layouts small enough to try every set of devices on.
fn small_layouts() -> Vec<Layout> {
    let sets = |lists: &[&str]| {
        lists
            .iter()
            .map(|list| list.parse().unwrap())
            .collect::<Vec<_>>()
    };
    let uneven = [
        SizeRule::new(1..=3, Split::OneDomain),
        SizeRule::new([4, 6], Split::Any),
    ];
    let crossed = [
        SizeRule::new([1, 3], Split::OneDomain),
        SizeRule::new([2], Split::Even),
        SizeRule::new([4, 6], Split::Mirrored),
    ];
    let mut layouts = [
        "atlas-800",
        "chip2-node8",
        "chip4-node8",
        "nvlink-pairs-8",
        "atlas-300i/8",
    ]
    .map(layout)
    .to_vec();
    layouts.push(Layout::new("uneven", sets(&["0", "1,4", "2,3,5"]), uneven).unwrap());
    layouts.push(Layout::new("crossed", sets(&["0,2,4", "1,3,5"]), crossed).unwrap());
    layouts
}

fn subsets(devices: DeviceSet) -> impl Iterator<Item = DeviceSet> {
    let all = devices.bits();
    std::iter::successors(Some(all), move |&bits| Some(bits.checked_sub(1)? & all))
        .map(DeviceSet::from_bits)
}

/// The most pods that `free` holds, up to `most`, by trying every set.
fn brute_room(layout: &Layout, free: DeviceSet, demand: Demand, most: usize) -> usize {
    let most = most.min(free.len() / demand.device_count());
    let mut best = 0;
    for set in subsets(free).filter(|set| set.len() == demand.device_count()) {
        if best < most && layout.is_legal(set, demand) {
            best = best.max(1 + brute_room(layout, free - set, demand, most - 1));
        }
    }
    best
}

/// A request with its parts in view.
#[derive(Debug, Clone)]
struct Ask {
    block_size: usize,
    block_count: usize,
    devices: usize,
    shares: bool,
    /// The level, and whether it is required.
    affinity: Option<(usize, bool)>,
    candidates: Option<Vec<usize>>,
    duration: Option<u64>,
}

fn asks() -> impl Strategy<Value = Ask> {
    let devices = prop_oneof![3 => prop::sample::select(vec![1, 2, 4]), 1 => 1..=8_usize];
    let affinity = prop::option::weighted(0.4, (0..2_usize, any::<bool>()));
    let candidates = prop::option::weighted(0.2, prop::collection::vec(0..HOST_COUNT, 0..10));
    let parts = (
        1..=2_usize,
        1..=2_usize,
        devices,
        prop::bool::weighted(0.2),
        affinity,
        candidates,
        prop::option::of(0..50_u64),
    );
    parts.prop_map(
        |(block_size, block_count, devices, shares, affinity, candidates, duration)| Ask {
            block_size,
            block_count,
            devices,
            shares,
            affinity,
            candidates,
            duration,
        },
    )
}

impl Ask {
    fn request(&self) -> Request {
        let mut request = Request::new(self.block_size * self.block_count, self.devices)
            .with_node_sharing(self.shares);
        if let Some((level, is_required)) = self.affinity {
            let affinity = if is_required {
                Affinity::required(level)
            } else {
                Affinity::preferred(level)
            };
            request = request.with_affinity(
                affinity
                    .with_block_pods(self.block_size)
                    .with_reserve(self.devices % 3),
            );
        }
        if let Some(candidates) = &self.candidates {
            request = request.with_candidates(candidates.iter().copied().map(host));
        }
        self.duration
            .into_iter()
            .fold(request, Request::with_expected_duration)
    }

    /// Whether any placement exists, with blocks within `level`, if each node had these devices free.
    fn fits(
        &self,
        cluster: &Cluster,
        level: Option<usize>,
        free: impl Fn(Node<'_>) -> DeviceSet,
    ) -> bool {
        let request = self.request();
        let mut rooms = BTreeMap::<&[String], usize>::new();
        for node in cluster.nodes() {
            let is_candidate = self
                .candidates
                .as_ref()
                .is_none_or(|numbers| numbers.iter().any(|&number| host(number) == *node.host()));
            let group = level.map_or(&[][..], |level| {
                node.path().get(level..).unwrap_or_default()
            });
            if is_candidate
                && (level.is_none() || group.first().is_some_and(|name| !name.is_empty()))
            {
                let most = if self.shares { request.pod_count() } else { 1 };
                *rooms.entry(group).or_default() +=
                    brute_room(node.layout(), free(node), request.demand(), most);
            }
        }
        rooms
            .values()
            .map(|room| room / self.block_size)
            .sum::<usize>()
            >= self.block_count
    }

    fn required_level(&self) -> Option<usize> {
        self.affinity
            .and_then(|(level, is_required)| is_required.then_some(level))
    }

    fn usable(&self, node: Node<'_>) -> DeviceSet {
        let needs_ports =
            self.request().demand().is_distributed() && node.layout().has_network_ports();
        match (node.is_cordoned(), needs_ports) {
            (true, _) => DeviceSet::EMPTY,
            (false, true) => node.state().free() - node.state().network_unhealthy(),
            (false, false) => node.state().free(),
        }
    }
}

#[derive(Debug, Clone)]
enum Step {
    Place(Ask),
    Release(prop::sample::Index),
    Adopt(usize, u8),
    Fault(usize, u8, u8),
    Cordon(usize, bool),
    Move(usize, usize),
    AddOrRemove(usize),
}

fn steps(most: usize) -> impl Strategy<Value = Vec<Step>> {
    let node = || 0..HOST_COUNT;
    let sparse = || any::<(u8, u8, u8)>().prop_map(|(a, b, c)| a & b & c);
    let step = prop_oneof![
        8 => asks().prop_map(Step::Place),
        3 => any::<prop::sample::Index>().prop_map(Step::Release),
        3 => (node(), sparse()).prop_map(|(node, bits)| Step::Adopt(node, bits)),
        1 => (node(), sparse(), sparse()).prop_map(|(node, unhealthy, unlinked)| Step::Fault(node, unhealthy, unlinked)),
        1 => (node(), any::<bool>()).prop_map(|(node, is_cordoned)| Step::Cordon(node, is_cordoned)),
        1 => (node(), 0..PATHS.len()).prop_map(|(node, path)| Step::Move(node, path)),
        1 => node().prop_map(Step::AddOrRemove),
    ];
    prop::collection::vec(step, 0..most)
}

const PATHS: [&[&str]; 6] = [
    &["a", "x"],
    &["b", "x"],
    &["a", "y"],
    &["c"],
    &["", "y"],
    &[],
];

/// Eight nodes that alternate between two layouts, which may be the same.
fn clusters() -> impl Strategy<Value = Cluster> {
    let layouts = || prop::sample::select(small_layouts());
    (
        layouts(),
        prop::option::of(layouts()),
        prop::sample::select(Order::ALL),
    )
        .prop_map(|(first, second, strategy)| {
            let mut cluster = Cluster::new().with_strategy(strategy);
            for number in 0..HOST_COUNT {
                cluster
                    .add_node(
                        host(number),
                        second
                            .as_ref()
                            .filter(|_| number % 2 == 1)
                            .unwrap_or(&first),
                    )
                    .unwrap();
                cluster
                    .set_path(&host(number), PATHS[number / 3].iter().copied())
                    .unwrap();
            }
            cluster
        })
}

/// Steps that the cluster refuses, such as faults on a removed node, must leave it sound too.
fn apply(cluster: &mut Cluster, number: u64, step: &Step) {
    let set = |bits: &u8| DeviceSet::from_bits(u64::from(*bits));
    match step {
        Step::Place(ask) => {
            _ = cluster
                .plan(&ask.request())
                .map(|plan| _ = cluster.commit(number, plan).unwrap());
        }
        Step::Release(_) if cluster.job_count() == 0 => {}
        Step::Release(index) => {
            let job = cluster
                .jobs()
                .nth(index.index(cluster.job_count()))
                .unwrap()
                .0
                .clone();
            cluster.release(job).unwrap();
        }
        Step::Adopt(node, bits) => _ = cluster.adopt(number, on(*node, set(bits))),
        Step::Fault(node, unhealthy, unlinked) => {
            _ = cluster.set_unhealthy(&host(*node), set(unhealthy));
            _ = cluster.set_network_unhealthy(&host(*node), set(unlinked));
        }
        Step::Cordon(node, is_cordoned) => _ = cluster.set_cordoned(&host(*node), *is_cordoned),
        Step::Move(node, path) => _ = cluster.set_path(&host(*node), PATHS[*path].iter().copied()),
        Step::AddOrRemove(node) => {
            if cluster.remove_node(&host(*node)).is_err() {
                cluster.add_node(host(*node), &layout("atlas-800")).unwrap();
            }
        }
    }
}

fn after(mut cluster: Cluster, steps: &[Step]) -> Cluster {
    (0..)
        .zip(steps)
        .for_each(|(number, step)| apply(&mut cluster, number, step));
    cluster
}

fn states(cluster: &Cluster) -> Vec<DeviceState> {
    cluster.nodes().map(Node::state).collect()
}

fn assert_no_device_is_held_twice(cluster: &Cluster) {
    let mut held = BTreeMap::<&Host, DeviceSet>::new();
    for pod in cluster.jobs().flat_map(|(_, placement)| placement.pods()) {
        let devices = held.entry(pod.host()).or_default();
        assert!(devices.is_disjoint(pod.devices()));
        *devices |= pod.devices();
    }
    for node in cluster.nodes() {
        assert_eq!(held.remove(node.host()).unwrap_or_default(), node.busy());
        assert_eq!(
            node.jobs()
                .map(|(_, devices)| devices)
                .collect::<DeviceSet>(),
            node.busy()
        );
    }
    assert!(held.is_empty());
}

fn assert_verdict_is_right(cluster: &Cluster, ask: &Ask) {
    let fits_now = |level| ask.fits(cluster, level, |node| ask.usable(node));
    match planned(cluster, &ask.request()) {
        Ok(placement) => {
            if let Some((level, false)) = ask.affinity
                && let Some(lowest) = (level..2).find(|&level| fits_now(Some(level)))
            {
                assert!(
                    placement.level().is_some_and(|met| met <= lowest),
                    "{ask:?}: {placement:?}"
                );
            }
        }
        Err(refusal) => {
            assert!(!fits_now(ask.required_level()), "{ask:?}: {refusal}");
            let could_fit = ask.fits(cluster, ask.required_level(), |node| {
                node.layout().devices()
            });
            assert_eq!(refusal.is_temporary(), could_fit, "{ask:?}: {refusal}");
            if let Refusal::WrongShape {
                room,
                pod_count,
                free,
                ..
            } = refusal
            {
                assert!(room < pod_count && free >= pod_count * ask.devices);
            }
        }
    }
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn every_rule_is_kept_and_only_what_cannot_fit_is_refused(mut cluster in clusters(), steps in steps(60)) {
        for (number, step) in (0..).zip(&steps) {
            if let Step::Place(ask) = step {
                assert_verdict_is_right(&cluster, ask);
            }
            apply(&mut cluster, number, step);
            assert_no_device_is_held_twice(&cluster);
        }
    }

    #[test]
    fn release_restores_the_state(cluster in clusters(), steps in steps(20), ask in asks()) {
        let mut cluster = after(cluster, &steps);
        let (before, request) = (states(&cluster), ask.request().with_start(100));
        if let Ok(plan) = cluster.plan(&request) {
            cluster.commit("job", plan.clone()).unwrap();
            prop_assert_eq!(cluster.release("job").unwrap(), plan.placement().clone());
            prop_assert_eq!(states(&cluster), before);
            prop_assert_eq!(cluster.plan(&request), Ok(plan));
        }
    }

    #[test]
    fn a_job_that_fits_can_be_finished_from_any_of_its_pods(
        cluster in clusters(),
        steps in steps(20),
        ask in asks(),
        kept in 0..15_u64,
    ) {
        let (cluster, request) = (after(cluster, &steps), Ask { shares: false, ..ask }.request());
        let Ok(whole) = planned(&cluster, &request) else { return Ok(()) };
        let kept = DeviceSet::from_bits(kept) & DeviceSet::first(request.pod_count());
        let placed = kept.iter().map(|rank| (rank, whole.pods()[rank].host().clone()));
        let rest = cluster.plan_rest(&request, placed);
        if kept.len() == request.pod_count() {
            prop_assert_eq!(rest, Err(Refusal::NoPods));
        } else {
            let rest = rest.unwrap().into_placement();
            let mut rest = rest.pods().iter();
            let pods = whole.pods().iter().enumerate().map(|(rank, pod)| if kept.contains(rank) { pod } else { rest.next().unwrap() });
            prop_assert_eq!(cluster.check(&request, &Placement::new(pods.cloned())), []);
        }
    }

    #[test]
    fn packed_finds_what_a_visit_to_every_node_finds(cluster in clusters(), steps in steps(40), ask in asks()) {
        let cluster = after(cluster, &steps).with_strategy(Order::Packed);
        let request = Request::new(ask.block_size, ask.devices);
        let visiting = request.clone().with_candidates((0..HOST_COUNT).map(host));
        prop_assert_eq!(cluster.plan(&request).ok(), cluster.plan(&visiting).ok());
    }

    #[test]
    fn the_index_agrees_with_the_scan(
        layout in prop::sample::select(Layout::builtins().collect::<Vec<_>>()),
        masks in prop::collection::vec(any::<[u64; 4]>(), 1..40),
        pod_count in 1..4_usize,
    ) {
        let mut cluster = Cluster::from_hosts((0..masks.len()).map(host), &layout).unwrap().with_strategy(Order::Vendor);
        let set = |bits| DeviceSet::from_bits(bits) & layout.devices();
        for (number, &[a, b, c, d]) in masks.iter().enumerate() {
            _ = cluster.adopt(number as u64, on(number, set(a & b)));
            cluster.set_unhealthy(&host(number), set(!a & b & c & d)).unwrap();
            cluster.set_network_unhealthy(&host(number), set(a & !b & c & d)).unwrap();
        }
        for size in 1..=layout.device_count() {
            let request = Request::new(pod_count, size);
            let expected = scan(&layout, &states(&cluster), pod_count, request.demand())
                .map(|seats| seats.into_iter().map(|(number, devices)| (host(number), devices)).collect::<Vec<_>>());
            let found = planned(&cluster, &request).ok()
                .map(|placement| placement.pods().iter().map(|pod| (pod.host().clone(), pod.devices())).collect());
            prop_assert_eq!(found, expected);
        }
    }

    #[test]
    fn preemption_is_sufficient_minimal_and_as_cheap_as_it_claims(
        cluster in clusters(),
        steps in steps(40),
        ask in asks(),
        is_crowded in any::<bool>(),
    ) {
        let mut cluster = after(cluster, &steps);
        for number in 100..if is_crowded { 164 } else { 104 } {
            let plan = cluster.plan(&Request::new(1, if is_crowded { 1 } else { 4 }));
            _ = plan.map(|plan| _ = cluster.commit(number, plan).unwrap());
        }
        let cost = |job: &JobId| job.as_str().parse::<u64>().ok().filter(|number| number % 5 != 0).map(|number| number % 7);
        let request = ask.request();
        let fits_without = |victims: &[&JobId]| {
            let mut cluster = cluster.clone();
            victims.iter().for_each(|victim| _ = cluster.release(victim));
            cluster.plan(&request).is_ok()
        };
        let eligible: Vec<_> = cluster.jobs().map(|(job, _)| job).filter(|job| cost(job).is_some()).collect();
        let Ok(preemption) = cluster.preempt(&request, |job, _| cost(job)) else {
            prop_assert!(!fits_without(&eligible));
            return Ok(());
        };

        let victims: Vec<_> = preemption.victims().iter().collect();
        prop_assert_eq!(victims.iter().map(|job| cost(job)).sum::<Option<u64>>(), Some(preemption.cost()));
        for spared in 0..victims.len() {
            prop_assert!(!fits_without(&[&victims[..spared], &victims[spared + 1..]].concat()));
        }
        if eligible.len() <= 10 {
            prop_assert!(preemption.is_exact());
            for chosen in subsets(DeviceSet::first(eligible.len())) {
                let others: Vec<_> = chosen.iter().map(|index| eligible[index]).collect();
                let is_cheaper = others.iter().filter_map(|job| cost(job)).sum::<u64>() < preemption.cost();
                prop_assert!(!is_cheaper || !fits_without(&others));
            }
        } else if preemption.is_exact() && request.pod_count() == 1 {
            for node in cluster.nodes() {
                let here = request.clone().with_candidates([node.host().clone()]);
                let other = cluster.preempt(&here, |job, _| cost(job));
                prop_assert!(ask.candidates.is_some() || !other.is_ok_and(|other| other.cost() < preemption.cost()));
            }
        }
        let mut after = cluster.clone();
        after.commit_preemption("urgent", preemption).unwrap();
        let placement = after.release("urgent").unwrap();
        prop_assert_eq!(after.check(&request, &placement), []);
    }

    #[cfg(feature = "serde")]
    #[test]
    fn a_restored_snapshot_decides_alike(cluster in clusters(), steps in steps(40), ask in asks()) {
        let cluster = after(cluster, &steps);
        let snapshot = serde_json::to_string(&cluster).unwrap();
        let restored: Cluster = serde_json::from_str(&snapshot).unwrap();
        prop_assert_eq!(serde_json::to_string(&restored).unwrap(), snapshot);
        let decide = |cluster: &Cluster| planned(cluster, &ask.request().with_start(100));
        prop_assert_eq!(decide(&restored), decide(&cluster));
    }
}

#[test]
fn a_pick_exists_exactly_when_a_legal_set_does() {
    for layout in small_layouts() {
        for (free, size) in
            subsets(layout.devices()).flat_map(|free| (1..=8).map(move |size| (free, size)))
        {
            for demand in [Demand::single_pod(size), Demand::distributed(size)] {
                let picked = layout.pick(free, demand);
                assert_eq!(picked.is_some(), brute_room(&layout, free, demand, 1) == 1);
                assert!(
                    picked.is_none_or(
                        |picked| picked.is_subset(free) && layout.is_legal(picked, demand)
                    )
                );
            }
        }
    }
}
