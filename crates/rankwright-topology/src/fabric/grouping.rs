//! Reduces a graph of switches to nested groups.
//!
//! Each switch gets a level. The groups of a level are then the parts that stay connected when
//! every higher switch is taken away. A cable between switches of one level counts one level up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::builder::{FabricError, MAX_LEVELS, Wiring};
use super::partition::Partition;
use super::{Fabric, Group};
use crate::{Host, natural};

/// A group before its level is put in order.
#[derive(Default)]
struct Draft {
    /// Any switch in or below the group.
    anchor: usize,
    switches: Vec<String>,
    /// Positions among the drafts one level down, or among the hosts.
    children: Vec<usize>,
    /// What siblings sort by.
    name: String,
}

pub(super) fn reduce(mut wiring: Wiring) -> Result<Fabric, FabricError> {
    let levels = switch_levels(&wiring);
    let mut switches = vec![Vec::new(); MAX_LEVELS];
    for (switch, level) in levels.iter().enumerate() {
        let too_deep = || FabricError::TooDeep(wiring.names[switch].clone());
        if let Some(level) = *level {
            switches.get_mut(level).ok_or_else(too_deep)?.push(switch);
        }
    }
    let mut cables = vec![Vec::new(); MAX_LEVELS];
    for &[a, b] in wiring.uplinks.iter().chain(&wiring.links) {
        if let (Some(from), Some(to)) = (levels[a], levels[b]) {
            let level = from.max(to) + usize::from(from == to);
            cables[level.min(MAX_LEVELS - 1)].push([a, b]);
        }
    }

    let mut partition = Partition::new(wiring.names.len());
    wiring.attachments.sort_unstable();
    wiring
        .attachments
        .dedup_by(|(host, leaf), (kept, kept_leaf)| {
            let is_same_host = host == kept;
            if is_same_host {
                partition.join(*leaf, *kept_leaf);
            }
            is_same_host
        });
    let (hosts, host_leaves): (Vec<Host>, Vec<usize>) = wiring.attachments.into_iter().unzip();

    let mut drafts: Vec<Vec<Draft>> = Vec::new();
    for (switches, cables) in switches.iter().zip(&cables) {
        if switches.is_empty()
            && cables
                .iter()
                .all(|&[a, b]| partition.find(a) == partition.find(b))
        {
            break;
        }
        cables.iter().for_each(|&[a, b]| partition.join(a, b));
        let below = drafts.last();
        let anchors = below.map_or_else(
            || host_leaves.clone(),
            |below| below.iter().map(|draft| draft.anchor).collect(),
        );
        let mut level = gather(&anchors, switches, &wiring.names, &mut partition);
        level.iter_mut().for_each(|draft| draft.sort(below));
        drafts.push(level);
    }
    Ok(lay_out(drafts, &hosts))
}

/// A switch is one level above its highest child. Where that is undefined, in a cycle or without
/// directions, it is one above its lowest neighbour. A switch that leads to no host has no level.
fn switch_levels(wiring: &Wiring) -> Vec<Option<usize>> {
    let count = wiring.names.len();
    let mut levels = vec![None; count];
    for &(_, leaf) in &wiring.attachments {
        levels[leaf] = Some(0);
    }

    let mut neighbours = vec![Vec::new(); count];
    let mut waiting = vec![0_usize; count];
    for &[child, parent] in &wiring.uplinks {
        neighbours[child].push(parent);
        waiting[parent] += 1;
    }
    let mut heights = levels.clone();
    let mut ready: Vec<usize> = (0..count).filter(|&switch| waiting[switch] == 0).collect();
    while let Some(switch) = ready.pop() {
        levels[switch] = levels[switch].or(heights[switch]);
        for &parent in &neighbours[switch] {
            heights[parent] = heights[parent].max(levels[switch].map(|level| level + 1));
            waiting[parent] -= 1;
            if waiting[parent] == 0 {
                ready.push(parent);
            }
        }
    }

    for &[a, b] in &wiring.links {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let mut nearest: BinaryHeap<_> = (0..count)
        .filter_map(|switch| Some(Reverse((levels[switch]?, switch))))
        .collect();
    while let Some(Reverse((level, switch))) = nearest.pop() {
        for &next in &neighbours[switch] {
            if levels[next].is_none() {
                levels[next] = Some(level + 1);
                nearest.push(Reverse((level + 1, next)));
            }
        }
    }
    levels
}

/// Makes one draft of each connected part, from its children's anchors and its own switches.
fn gather(
    anchors: &[usize],
    switches: &[usize],
    names: &[String],
    partition: &mut Partition,
) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let mut positions = HashMap::default();
    for (child, &anchor) in anchors.iter().enumerate() {
        let position = *positions.entry(partition.find(anchor)).or_insert_with(|| {
            drafts.push(Draft {
                anchor,
                ..Draft::default()
            });
            drafts.len() - 1
        });
        drafts[position].children.push(child);
    }
    for &switch in switches {
        if let Some(&position) = positions.get(&partition.find(switch)) {
            drafts[position].switches.push(names[switch].clone());
        }
    }
    drafts
}

impl Draft {
    /// Drafts are made in the order of their least hosts, so a stable sort by name settles ties.
    fn sort(&mut self, below: Option<&Vec<Draft>>) {
        self.switches.sort_by(|a, b| natural::compare(a, b));
        if let Some(below) = below {
            self.children
                .sort_by(|&a, &b| natural::compare(&below[a].name, &below[b].name));
        }
        let inherited = below.map(|below| &below[self.children[0]].name);
        self.name = self
            .switches
            .first()
            .or(inherited)
            .cloned()
            .unwrap_or_default();
    }
}

/// Numbers the groups depth first.
fn lay_out(drafts: Vec<Vec<Draft>>, hosts: &[Host]) -> Fabric {
    let top = drafts.last().map_or(&[][..], Vec::as_slice);
    let mut order: Vec<(usize, Option<usize>)> =
        (0..top.len()).map(|draft| (draft, None)).collect();
    order.sort_by(|a, b| natural::compare(&top[a.0].name, &top[b.0].name));

    let mut levels: Vec<Vec<Group>> = Vec::new();
    for mut level in drafts.into_iter().rev() {
        let mut groups = Vec::new();
        for (draft, parent) in std::mem::take(&mut order) {
            let Draft {
                switches, children, ..
            } = std::mem::take(&mut level[draft]);
            let start = order.len();
            order.extend(
                children
                    .into_iter()
                    .map(|child| (child, Some(groups.len()))),
            );
            groups.push(Group {
                switches,
                hosts: 0..0,
                parent,
                children: start..order.len(),
            });
        }
        levels.insert(0, groups);
    }

    let mut below: Option<&[Group]> = None;
    for level in &mut levels {
        for group in level.iter_mut() {
            group.hosts = match below {
                Some(below) => {
                    below[group.children.start].hosts.start..below[group.children.end - 1].hosts.end
                }
                None => std::mem::take(&mut group.children),
            };
        }
        below = Some(level);
    }
    Fabric {
        hosts: order.iter().map(|&(host, _)| hosts[host].clone()).collect(),
        leaves: order.iter().filter_map(|&(_, leaf)| leaf).collect(),
        levels,
        ..Fabric::default()
    }
}
