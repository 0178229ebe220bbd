//! Taking a few neighbouring leaves off the board and pouring them back in another way.

use super::Search;
use super::grid::Shape;
use super::heat::{below, cooled, tolerance, within};

const HEAT: f64 = 0.1;
const POUR_HEAT: f64 = 0.2;
const POUR_STEPS_PER_LEAF: usize = 30;
const MOST_LEAVES: usize = 8;
/// One leaf in so many comes from anywhere, so that distant rings can trade leaves.
const JUMP_ODDS: usize = 30;
const RESHAPE_TRIES: usize = 4;

impl Search<'_> {
    pub(super) fn regroup(&mut self, steps: usize) {
        let span = self.pour.steps..self.pour.steps + steps;
        while self.pour.steps < span.end {
            let heat = cooled(HEAT * self.unit_cost(), &span, self.pour.steps);
            let allowance = tolerance(&mut self.rng, heat);
            let leaves = self.random_cluster();
            self.repour(&leaves, allowance);
        }
    }

    /// Seeks a better path for the leaves of each upper group, within the group's own cells.
    pub(super) fn reshape_groups(&mut self) {
        let tree = self.board.tree;
        for group in tree.levels[1..tree.depth()].iter().rev().flatten() {
            let leaves = Vec::from_iter(tree.leaves_of(group));
            if leaves.len() > 1 {
                (0..RESHAPE_TRIES).for_each(|_| self.repour(&leaves, 0.0));
            }
        }
    }

    /// Leaves that mostly touch each other, in rising order.
    fn random_cluster(&mut self) -> Vec<usize> {
        let tree = self.board.tree;
        let wanted = within(&mut self.rng, &(2..MOST_LEAVES + 1)).min(tree.levels[0].len());
        let mut leaves = vec![tree.owners[0][below(&mut self.rng, tree.hosts.len())]];
        for _ in 0..8 * wanted {
            let from = &tree.levels[0][leaves[below(&mut self.rng, leaves.len())]];
            let from = within(&mut self.rng, &from.slots);
            let next = self
                .random_neighbour(from)
                .filter(|_| below(&mut self.rng, JUMP_ODDS) > 0);
            let leaf =
                tree.owners[0][next.unwrap_or_else(|| below(&mut self.rng, tree.hosts.len()))];
            if !leaves.contains(&leaf) {
                leaves.push(leaf);
            }
            if leaves.len() == wanted {
                break;
            }
        }
        leaves.sort_unstable();
        leaves
    }

    /// Pours leaves back into their own cells, and undoes it if the cost rises beyond `allowance`.
    fn repour(&mut self, leaves: &[usize], allowance: f64) {
        let tree = self.board.tree;
        let slots = || {
            leaves
                .iter()
                .flat_map(|&leaf| tree.levels[0][leaf].slots.clone())
        };
        let cells: Vec<usize> = slots().map(|slot| self.board.cells()[slot]).collect();
        let cost = self.board.cost_around(&cells);

        let mut path = cells.clone();
        let shape = self.random_shape(&cells);
        self.grid.walk(&mut path, shape);
        self.pour.load(tree, leaves);
        self.pour.arrange(
            &self.board,
            &path,
            POUR_STEPS_PER_LEAF * leaves.len(),
            POUR_HEAT,
            &mut self.rng,
        );
        self.pour.place(&mut self.board, &path);

        if self.board.cost_around(&cells) - cost > allowance {
            slots()
                .zip(cells)
                .for_each(|(slot, cell)| self.board.put(slot, cell));
        }
    }

    fn random_shape(&mut self, cells: &[usize]) -> Shape {
        let (_, height) = self.grid.extent(cells);
        let rng = &mut self.rng;
        // Low bands are the likelier, since ring links are usually the heavier.
        let tallest = 1 + below(rng, height);
        let band_height = 1 + below(rng, tallest);
        Shape {
            strips: 1,
            bands: if rng.bool() {
                height.div_ceil(band_height)
            } else {
                height / band_height
            },
            skew: below(rng, height),
            origin: self.grid.column(cells[below(rng, cells.len())]),
            starts_leftwards: rng.bool(),
            starts_upwards: rng.bool(),
            zigzags: rng.bool(),
        }
    }
}
