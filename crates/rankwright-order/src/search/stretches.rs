//! What a group pays for filling a stretch of a path.
//!
//! It pays for the links that leave the stretch, whoever is at their other ends. So its cost depends
//! only on its size and its start, and can be read from a table.

use super::board::Board;
use super::tree::Label;

/// Tables for one path, in buffers that the next path reuses.
#[derive(Default)]
pub(super) struct Stretches {
    /// Tables end to end. Each has, for every start, half the weight of the links that leave.
    pub(super) tables: Vec<f64>,
    /// The size and the offset of each table that groups of one size share.
    shared: Vec<(usize, usize)>,
    /// Half the weight of all the links of the first so many steps.
    degrees: Vec<f64>,
    /// The links within the path: the earlier step, the later step and the weight.
    inner: Vec<(usize, usize, f64)>,
    /// The links out of the path: the step, the host outside and the weight.
    outer: Vec<(usize, Label, f64)>,
    /// Where each cell is on the path; none between calls.
    steps: Vec<Option<u32>>,
}

impl Stretches {
    /// Starts afresh on a path.
    pub(super) fn trace(&mut self, board: &Board<'_>, path: &[usize]) {
        self.tables.clear();
        self.shared.clear();
        self.inner.clear();
        self.outer.clear();
        self.degrees.clear();
        self.degrees.push(0.0);
        self.steps.resize(board.cell_count(), None);
        path.iter()
            .zip(0..)
            .for_each(|(&cell, step)| self.steps[cell] = Some(step));
        let mut total = 0.0;
        for (step, &cell) in path.iter().enumerate() {
            for &(next, weight) in board.graph.neighbours(cell) {
                total += weight / 2.0;
                match self.steps[next].map(|other| other as usize) {
                    Some(earlier) if earlier < step => self.inner.push((earlier, step, weight)),
                    Some(_) => {}
                    None => self.outer.push((step, board.label(next), weight)),
                }
            }
            self.degrees.push(total);
        }
        path.iter().for_each(|&cell| self.steps[cell] = None);
    }

    pub(super) fn outer_link_count(&self) -> usize {
        self.outer.len()
    }

    /// The offset of the table for a group of `size` hosts. Links to the group's hosts off the
    /// path, whom `is_member` knows, cost nothing.
    pub(super) fn table(&mut self, size: usize, is_member: impl Fn(Label) -> bool) -> usize {
        let known = self.shared.iter().find(|&&(shared, _)| shared == size);
        if !self.outer.iter().any(|&(_, label, _)| is_member(label)) {
            if let Some(&(_, offset)) = known {
                return offset;
            }
            self.shared.push((size, self.tables.len()));
        }

        let offset = self.tables.len();
        self.tables.resize(offset + self.degrees.len(), 0.0);
        let table = &mut self.tables[offset..];
        // A link is free for a run of starts: mark where the run begins and ends.
        let mut mark = |low: usize, high: usize, weight: f64| {
            table[(high + 1).saturating_sub(size)] += weight;
            table[low + 1] -= weight;
        };
        for &(low, high, weight) in self.inner.iter().filter(|(low, high, _)| high - low < size) {
            mark(low, high, weight);
        }
        for &(step, _, weight) in self.outer.iter().filter(|link| is_member(link.1)) {
            mark(step, step, weight);
        }
        let mut free = 0.0;
        for (entry, (before, after)) in table
            .iter_mut()
            .zip(self.degrees.iter().zip(&self.degrees[size..]))
        {
            free += *entry;
            *entry = after - before - free;
        }
        offset
    }
}
