//! The groups of the hosts that the search may move.

use std::ops::Range;

use crate::job::{Job, Level};

/// A host's place in the fabric: one bit field for each level, the leaf's lowest.
pub(super) type Label = u64;

/// The movable hosts, depth first. A host's index here is its *slot*.
pub(super) struct Tree {
    /// The host in each slot.
    pub(super) hosts: Vec<usize>,
    /// The groups of each level, leaves first, up to a root that holds every slot.
    pub(super) levels: Vec<Vec<Group>>,
    /// The group of each slot, for each level.
    pub(super) owners: Vec<Vec<usize>>,
    /// What crossing each level costs.
    pub(super) costs: Vec<f64>,
    /// The label of every host, movable or not.
    pub(super) labels: Vec<Label>,
    /// Where each level's field starts in a label.
    shifts: Vec<u32>,
    /// The cost between two labels, by the leading zeros of their difference.
    distances: [f64; 65],
}

#[derive(Debug, Clone)]
pub(super) struct Group {
    pub(super) slots: Range<usize>,
}

impl Tree {
    pub(super) fn new(job: &Job, mut hosts: Vec<usize>) -> Self {
        let mut known: Vec<usize> = (0..job.host_count())
            .filter(|&host| job.is_known(host))
            .collect();
        known.sort_by_key(|&host| job.levels[0].groups[host]);
        hosts.sort_by_key(|&host| job.levels[0].groups[host]);

        let mut levels = telling_levels(job, &known);
        let (labels, shifts) = loop {
            match label(&levels, &known, job.host_count()) {
                Some(labelling) => break labelling,
                // Only a freakishly deep fabric overflows a label. Its top goes unsearched.
                None => levels.pop(),
            };
        };

        let mut distances = [0.0; 65];
        for (level, &shift) in levels.iter().zip(&shifts) {
            distances[..(Label::BITS - shift) as usize]
                .iter_mut()
                .for_each(|distance| *distance += level.cost);
        }

        let costs = levels.iter().map(|level| level.cost).chain([0.0]).collect();
        let mut tree = Self {
            hosts,
            levels: Vec::new(),
            owners: Vec::new(),
            costs,
            labels,
            shifts,
            distances,
        };
        levels
            .iter()
            .for_each(|level| tree.add_level(|a, b| level.groups[a] == level.groups[b]));
        tree.add_level(|_, _| true);
        tree
    }

    fn add_level(&mut self, is_together: impl Fn(usize, usize) -> bool) {
        let (mut groups, mut owners) = (Vec::new(), Vec::new());
        for members in self.hosts.chunk_by(|&a, &b| is_together(a, b)) {
            let slots = owners.len()..owners.len() + members.len();
            owners.resize(slots.end, groups.len());
            groups.push(Group { slots });
        }
        self.levels.push(groups);
        self.owners.push(owners);
    }

    /// The number of levels below the root.
    pub(super) fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    pub(super) fn group_of(&self, slot: usize, level: usize) -> &Group {
        &self.levels[level][self.owners[level][slot]]
    }

    pub(super) fn leaves_of(&self, group: &Group) -> Range<usize> {
        let slots = &group.slots;
        self.owners[0][slots.start]..self.owners[0][slots.end - 1] + 1
    }

    /// Tells the labels that are in the same group of a level as a slot.
    pub(super) fn membership(&self, slot: usize, level: usize) -> impl Fn(Label) -> bool + use<> {
        let (own, shift) = (self.labels[self.hosts[slot]], self.shifts[level]);
        move |label| (own ^ label) >> shift == 0
    }

    /// Whether two labels differ at the highest level.
    pub(super) fn is_top_crossing(&self, a: Label, b: Label) -> bool {
        (a ^ b) >> self.shifts[self.depth() - 1] != 0
    }

    /// What a link of weight 1 between two hosts costs.
    pub(super) fn distance(&self, a: Label, b: Label) -> f64 {
        self.distances[(a ^ b).leading_zeros() as usize]
    }
}

/// Drops the levels that cost the same in every order, and merges those that group alike.
fn telling_levels(job: &Job, known: &[usize]) -> Vec<Level> {
    let mut levels: Vec<Level> = Vec::new();
    let mut count_below = known.len();
    for level in job.levels.iter().filter(|level| level.cost > 0.0) {
        let count = known
            .chunk_by(|&a, &b| level.groups[a] == level.groups[b])
            .count();
        if count < count_below && count > 1 {
            levels.push(level.clone());
        } else if let Some(below) = levels.last_mut().filter(|_| count == count_below) {
            below.cost += level.cost;
        }
        count_below = count;
    }
    levels
}

/// Numbers each group among its siblings and packs the numbers, if they fit.
/// Returns the labels, and where each level's field starts and the last one ends.
fn label(levels: &[Level], known: &[usize], host_count: usize) -> Option<(Vec<Label>, Vec<u32>)> {
    let (mut labels, mut shifts) = (vec![0; host_count], vec![0]);
    for (index, level) in levels.iter().enumerate() {
        let parents = levels.get(index + 1).map(|above| &above.groups);
        let mut highest: Label = 0;
        for family in known.chunk_by(|&a, &b| parents.is_none_or(|groups| groups[a] == groups[b])) {
            for (members, number) in family
                .chunk_by(|&a, &b| level.groups[a] == level.groups[b])
                .zip(0..)
            {
                members
                    .iter()
                    .for_each(|&host| labels[host] |= number << shifts[index]);
                highest = highest.max(number);
            }
        }
        let end = shifts[index] + Label::BITS - highest.leading_zeros();
        shifts.push(Some(end).filter(|&end| end < Label::BITS)?);
    }
    Some((labels, shifts))
}
