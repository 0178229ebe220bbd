//! Swapping single hosts, which finds the shapes that no path has.

use super::Search;
use super::heat::{below, cooled, tolerance, within};

const STEPS_PER_SWAP: usize = 4;
const HEAT: f64 = 0.15;

impl Search<'_> {
    pub(super) fn exchange(&mut self, steps: usize) {
        let tree = self.board.tree;
        let swaps = 0..steps / STEPS_PER_SWAP;
        for swap in swaps.clone() {
            let slot = below(&mut self.rng, tree.hosts.len());
            // Mostly bring in a host from the leaf next door, to join its fellows.
            let other = match self.random_neighbour(slot) {
                Some(next) if swap % 4 > 0 => within(&mut self.rng, &tree.group_of(next, 0).slots),
                _ => below(&mut self.rng, tree.hosts.len()),
            };
            if tree.owners[0][slot] != tree.owners[0][other] {
                let [a, b] = [slot, other].map(|slot| self.board.cells()[slot]);
                let heat = cooled(HEAT * self.unit_cost(), &swaps, swap);
                if self.board.swap_cost(a, b) <= tolerance(&mut self.rng, heat) {
                    self.board.swap(a, b);
                }
            }
        }
    }
}
