//! Random clusters, requests and operations, and brute force to judge them by.

use std::collections::BTreeMap;

use proptest::prelude::*;
use rankwright_alloc::{
    Affinity, Cluster, Demand, DeviceSet, Layout, Node, Request, SizeRule, Split, Strategy as Order,
};

use crate::{host, layout, on};

pub(crate) const HOST_COUNT: usize = 8;

/// Layouts small enough to try every set of devices on.
pub(crate) fn small_layouts() -> Vec<Layout> {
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

pub(crate) fn subsets(devices: DeviceSet) -> impl Iterator<Item = DeviceSet> {
    let all = devices.bits();
    std::iter::successors(Some(all), move |&bits| Some(bits.checked_sub(1)? & all))
        .map(DeviceSet::from_bits)
}

/// The most pods that `free` holds, up to `most`, by trying every set.
pub(crate) fn brute_room(layout: &Layout, free: DeviceSet, demand: Demand, most: usize) -> usize {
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
pub(crate) struct Ask {
    pub(crate) block_size: usize,
    pub(crate) block_count: usize,
    pub(crate) devices: usize,
    pub(crate) shares: bool,
    /// The level, and whether it is required.
    pub(crate) affinity: Option<(usize, bool)>,
    pub(crate) candidates: Option<Vec<usize>>,
    pub(crate) duration: Option<u64>,
}

pub(crate) fn asks() -> impl Strategy<Value = Ask> {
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
    pub(crate) fn request(&self) -> Request {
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
    pub(crate) fn fits(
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

    pub(crate) fn required_level(&self) -> Option<usize> {
        self.affinity
            .and_then(|(level, is_required)| is_required.then_some(level))
    }

    pub(crate) fn usable(&self, node: Node<'_>) -> DeviceSet {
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
pub(crate) enum Step {
    Place(Ask),
    Release(prop::sample::Index),
    Adopt(usize, u8),
    Fault(usize, u8, u8),
    Cordon(usize, bool),
    Move(usize, usize),
    AddOrRemove(usize),
}

pub(crate) fn steps(most: usize) -> impl Strategy<Value = Vec<Step>> {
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
pub(crate) fn clusters() -> impl Strategy<Value = Cluster> {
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
pub(crate) fn apply(cluster: &mut Cluster, number: u64, step: &Step) {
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

pub(crate) fn after(mut cluster: Cluster, steps: &[Step]) -> Cluster {
    (0..)
        .zip(steps)
        .for_each(|(number, step)| apply(&mut cluster, number, step));
    cluster
}
