//! Pours groups along a path, one after another, and seeks the best sequence of siblings.

use std::cmp::Reverse;
use std::ops::Range;

use fastrand::Rng;

use super::board::Board;
use super::heat::{below, cooled, tolerance};
use super::stretches::Stretches;
use super::tree::Tree;

/// The most table entries to work out. A pour that needs more keeps its first sequence.
const MAX_TABLE_ENTRIES: usize = 1 << 23;
/// The furthest that one move takes a group among its siblings.
const REACH: usize = 16;
const STEPS_PER_CELL: usize = 6;
const STEPS_PER_MOVE: usize = 3;

/// One pour, in buffers that the next one reuses.
#[derive(Default)]
pub(super) struct Pour {
    /// Leaves, then each level above them. Siblings are side by side, in pouring order.
    items: Vec<Item>,
    top: Range<usize>,
    stretches: Stretches,
    /// The effort of all pours so far.
    pub(super) steps: usize,
}

/// A group, or as much of it as is being poured.
#[derive(Clone, Copy)]
struct Item {
    level: u32,
    /// The first slot.
    slot: u32,
    size: u32,
    table: u32,
    children: [u32; 2],
    level_cost: f64,
}

impl Item {
    fn children(&self) -> Range<usize> {
        self.children[0] as usize..self.children[1] as usize
    }
}

impl Pour {
    /// Takes up leaves, given in rising order, and puts the biggest of any siblings first.
    pub(super) fn load(&mut self, tree: &Tree, leaves: &[usize]) {
        self.items.clear();
        self.items.extend(leaves.iter().map(|&leaf| {
            let slots = &tree.levels[0][leaf].slots;
            Item {
                level: 0,
                slot: slots.start as u32,
                size: slots.len() as u32,
                table: 0,
                children: [0; 2],
                level_cost: tree.costs[0],
            }
        }));
        self.top = 0..leaves.len();
        for level in 1..=tree.depth() {
            let parent = |item: &Item| tree.owners[level][item.slot as usize];
            let mut parents = Vec::new();
            let mut start = self.top.start as u32;
            for siblings in self.items[self.top.clone()].chunk_by_mut(|a, b| parent(a) == parent(b))
            {
                siblings.sort_by_key(|item| Reverse(item.size));
                let size = siblings.iter().map(|item| item.size).sum();
                let children = [start, start + siblings.len() as u32];
                parents.push(Item {
                    level: level as u32,
                    size,
                    children,
                    level_cost: tree.costs[level],
                    ..siblings[0]
                });
                start = children[1];
            }
            if parents.len() == 1 {
                break;
            }
            self.top = self.items.len()..self.items.len() + parents.len();
            self.items.extend(parents);
        }
    }

    /// Anneals the sequence of every set of siblings for a path.
    pub(super) fn arrange(
        &mut self,
        board: &Board<'_>,
        path: &[usize],
        steps: usize,
        heat: f64,
        rng: &mut Rng,
    ) {
        self.steps += STEPS_PER_CELL * path.len();
        if !self.tabulate(board, path) {
            return;
        }
        let span = self.steps..self.steps + steps;
        while self.steps < span.end {
            let heat = cooled(heat * board.graph.heaviest, &span, self.steps);
            self.sweep(self.top.clone(), 0, heat, rng);
        }
    }

    /// Puts the hosts on the path.
    pub(super) fn place(&self, board: &mut Board<'_>, path: &[usize]) {
        self.place_items(self.top.clone(), board, path);
    }

    fn place_items(&self, items: Range<usize>, board: &mut Board<'_>, mut path: &[usize]) {
        for item in &self.items[items] {
            let (stretch, rest) = path.split_at(item.size as usize);
            if item.level == 0 {
                stretch
                    .iter()
                    .zip(item.slot as usize..)
                    .for_each(|(&cell, slot)| board.put(slot, cell));
            } else {
                self.place_items(item.children(), board, stretch);
            }
            path = rest;
        }
    }

    /// Gives each item its table, unless that would take too much.
    fn tabulate(&mut self, board: &Board<'_>, path: &[usize]) -> bool {
        self.stretches.trace(board, path);
        let searched = self
            .items
            .len()
            .saturating_mul(self.stretches.outer_link_count());
        let is_done = self.items.iter_mut().all(|item| {
            let has_room = searched.saturating_add(self.stretches.tables.len()) < MAX_TABLE_ENTRIES;
            if has_room {
                let is_member = board
                    .tree
                    .membership(item.slot as usize, item.level as usize);
                item.table = self.stretches.table(item.size as usize, is_member) as u32;
            }
            has_room
        });
        self.steps += self.stretches.tables.len() / 3;
        is_done
    }

    /// Tries one move from each sibling, then does the same inside it.
    fn sweep(&mut self, siblings: Range<usize>, mut start: usize, heat: f64, rng: &mut Rng) {
        self.steps += 1;
        for first in siblings.clone() {
            if let later @ 1.. = siblings.end - first - 1 {
                let reach = later.min(REACH >> below(rng, 4));
                self.try_move(first..first + 2 + below(rng, reach), start, heat, rng);
            }
            let item = self.items[first];
            if item.level > 0 {
                self.sweep(item.children(), start, heat, rng);
            }
            start += item.size as usize;
        }
    }

    /// Swaps the ends of a run of siblings, or takes one end to the other.
    fn try_move(&mut self, run: Range<usize>, start: usize, heat: f64, rng: &mut Rng) {
        let old = &self.items[run.clone()];
        let (first, middle, last) = (&old[..1], &old[1..old.len() - 1], &old[old.len() - 1..]);
        let kind = below(rng, 4);
        let parts = match kind {
            0 => [middle, last, first],
            1 => [last, first, middle],
            _ => [last, middle, first],
        };
        let (mut at_old, mut at_new) = (start, start);
        let change = parts
            .map(|part| self.cost(part, &mut at_new))
            .iter()
            .sum::<f64>()
            - self.cost(old, &mut at_old);
        self.steps += STEPS_PER_MOVE + old.len() * (1 + old[0].children().len()) / 2;
        if change <= tolerance(rng, heat * old[0].level_cost) {
            let run = &mut self.items[run];
            match kind {
                0 => run.rotate_left(1),
                1 => run.rotate_right(1),
                _ => run.swap(0, run.len() - 1),
            }
        }
    }

    /// The cost of items and all within them from `start`, which moves on past them.
    #[inline]
    fn cost(&self, items: &[Item], start: &mut usize) -> f64 {
        let mut cost = 0.0;
        for item in items {
            cost += item.level_cost * self.stretches.tables[item.table as usize + *start];
            if item.level > 0 {
                cost += self.cost(&self.items[item.children()], start);
            } else {
                *start += item.size as usize;
            }
        }
        cost
    }
}
