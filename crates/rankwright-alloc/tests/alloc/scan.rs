//! The oracle: decisions made by looking at every node. The benchmarks race against it too.

use std::cmp::Reverse;

use super::{Demand, DeviceSet, DeviceState, Layout};

/// The vendor's choice of nodes for `pod_count` pods, as positions in `nodes` with devices.
pub(crate) fn scan(
    layout: &Layout,
    nodes: &[DeviceState],
    pod_count: usize,
    demand: Demand,
) -> Option<Vec<(usize, DeviceSet)>> {
    let scored = nodes
        .iter()
        .enumerate()
        .filter_map(|(index, &state)| Some((Reverse(layout.score(state, demand)?), index)));
    let mut best: Vec<_> = if pod_count == 1 {
        scored.min().into_iter().collect()
    } else {
        scored.collect()
    };
    best.sort_unstable();
    let best = best.get(..pod_count)?.iter();
    best.map(|&(_, index)| Some((index, layout.pick(nodes[index], demand)?)))
        .collect()
}
