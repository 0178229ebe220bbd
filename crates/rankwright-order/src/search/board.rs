//! An order in the making.

use super::graph::Graph;
use super::tree::{Label, Tree};

/// Which host is in which *cell*, a position of the job.
pub(super) struct Board<'a> {
    pub(super) graph: &'a Graph,
    pub(super) tree: &'a Tree,
    /// The cell of each slot.
    cells: Vec<usize>,
    /// The slot in each cell; none where the host is held in place.
    slots: Vec<Option<u32>>,
    labels: Vec<Label>,
    /// Scratch for [`Self::cost_around`]; all false between calls.
    is_marked: Vec<bool>,
}

impl<'a> Board<'a> {
    pub(super) fn new(graph: &'a Graph, tree: &'a Tree, order: &[usize]) -> Self {
        let mut positions = vec![0; order.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(cell, &host)| positions[host] = cell);
        let mut board = Self {
            graph,
            tree,
            cells: vec![0; tree.hosts.len()],
            slots: vec![None; order.len()],
            labels: order.iter().map(|&host| tree.labels[host]).collect(),
            is_marked: vec![false; order.len()],
        };
        tree.hosts
            .iter()
            .enumerate()
            .for_each(|(slot, &host)| board.put(slot, positions[host]));
        board
    }

    /// `order` with the movable hosts where they now are. Within a leaf, hosts keep their order.
    pub(super) fn apply_to(&self, order: &[usize]) -> Vec<usize> {
        let (mut order, mut cells) = (order.to_vec(), self.cells.clone());
        self.tree.levels[0]
            .iter()
            .for_each(|leaf| cells[leaf.slots.clone()].sort_unstable());
        cells
            .iter()
            .zip(&self.tree.hosts)
            .for_each(|(&cell, &host)| order[cell] = host);
        order
    }

    pub(super) fn cell_count(&self) -> usize {
        self.slots.len()
    }

    /// The cell of each slot.
    pub(super) fn cells(&self) -> &[usize] {
        &self.cells
    }

    pub(super) fn slot(&self, cell: usize) -> Option<usize> {
        self.slots[cell].map(|slot| slot as usize)
    }

    pub(super) fn label(&self, cell: usize) -> Label {
        self.labels[cell]
    }

    /// The caller must go on to find a cell for the host that this displaces.
    pub(super) fn put(&mut self, slot: usize, cell: usize) {
        self.cells[slot] = cell;
        self.slots[cell] = Some(slot as u32);
        self.labels[cell] = self.tree.labels[self.tree.hosts[slot]];
    }

    /// Exchanges the hosts of two cells, both movable.
    pub(super) fn swap(&mut self, a: usize, b: usize) {
        self.slots.swap(a, b);
        self.labels.swap(a, b);
        if let (Some(first), Some(second)) = (self.slot(a), self.slot(b)) {
            self.cells.swap(first, second);
        }
    }

    /// What [`Self::swap`] would add to the cost.
    pub(super) fn swap_cost(&self, a: usize, b: usize) -> f64 {
        let change = |cell: usize, other: usize| {
            let (old, new) = (self.labels[cell], self.labels[other]);
            let edges = self
                .graph
                .neighbours(cell)
                .iter()
                .filter(|&&(next, _)| next != other);
            let change = |label| self.tree.distance(new, label) - self.tree.distance(old, label);
            edges
                .map(|&(next, weight)| weight * change(self.labels[next]))
                .sum::<f64>()
        };
        change(a, b) + change(b, a)
    }

    pub(super) fn cost(&self) -> f64 {
        (0..self.cell_count())
            .map(|cell| self.cost_at(cell, |_| 0.5))
            .sum()
    }

    /// The weight of the links that cross the highest level, counted from both ends.
    pub(super) fn top_level_cost(&self) -> f64 {
        let crossing = |cell: usize| {
            let edges = self.graph.neighbours(cell).iter();
            edges.filter(move |edge| {
                self.tree
                    .is_top_crossing(self.labels[cell], self.labels[edge.0])
            })
        };
        (0..self.cell_count())
            .flat_map(crossing)
            .map(|edge| edge.1)
            .sum()
    }

    /// The cost of the links that touch any of some cells.
    pub(super) fn cost_around(&mut self, cells: &[usize]) -> f64 {
        cells.iter().for_each(|&cell| self.is_marked[cell] = true);
        let share = |next: usize| if self.is_marked[next] { 0.5 } else { 1.0 };
        let cost = cells.iter().map(|&cell| self.cost_at(cell, share)).sum();
        cells.iter().for_each(|&cell| self.is_marked[cell] = false);
        cost
    }

    fn cost_at(&self, cell: usize, share: impl Fn(usize) -> f64) -> f64 {
        let distance = |next: usize| self.tree.distance(self.labels[cell], self.labels[next]);
        self.graph
            .neighbours(cell)
            .iter()
            .map(|&(next, weight)| weight * share(next) * distance(next))
            .sum()
    }
}
