//! Taking a few neighbouring groups off the board and pouring them back in another way.

use super::Search;
use super::grid::Shape;
use super::heat::{below, cooled, tolerance, within};

const HEAT: f64 = 0.1;
const POUR_HEAT: f64 = 0.3;
const POUR_STEPS_PER_LEAF: usize = 30;
const MOST_LEAVES: usize = 7;
const MOST_UPPER_GROUPS: usize = 3;
/// One move in so many takes whole groups of the next level up.
const CLIMB_ODDS: usize = 12;
/// One group in so many comes from anywhere, so that distant rings can trade leaves.
const JUMP_ODDS: usize = 50;
const RESHAPE_TRIES: usize = 3;

impl Search<'_> {
    pub(super) fn regroup(&mut self, steps: usize) {
        let tree = self.board.tree;
        let span = self.pour.steps..self.pour.steps + steps;
        while self.pour.steps < span.end {
            let heat = cooled(HEAT * self.unit_cost(), &span, self.pour.steps);
            let level = (1..tree.depth())
                .take_while(|_| below(&mut self.rng, CLIMB_ODDS) == 0)
                .count();
            let groups = self.random_cluster(level);
            let allowance = tolerance(&mut self.rng, heat);
            self.repour(level, &groups, allowance, true);
        }
    }

    /// Seeks a better path for the children of a group within the group's own cells, and so on down.
    pub(super) fn reshape_inside(&mut self, level: usize, group: usize) {
        let children = Vec::from_iter(self.board.tree.levels[level][group].children.clone());
        if children.len() > 1 {
            (0..RESHAPE_TRIES).for_each(|_| self.repour(level - 1, &children, 0.0, false));
        }
        children
            .into_iter()
            .for_each(|child| self.reshape_inside(level - 1, child));
    }

    /// Groups of one level that mostly touch each other, in rising order.
    fn random_cluster(&mut self, level: usize) -> Vec<usize> {
        let tree = self.board.tree;
        let most = if level == 0 {
            MOST_LEAVES
        } else {
            MOST_UPPER_GROUPS
        };
        let wanted = within(&mut self.rng, &(2..most + 1));
        let mut groups = vec![tree.owners[level][below(&mut self.rng, tree.hosts.len())]];
        for _ in 0..8 * wanted {
            let from = &tree.levels[level][groups[below(&mut self.rng, groups.len())]];
            let from = within(&mut self.rng, &from.slots);
            let next = self
                .random_neighbour(from)
                .filter(|_| below(&mut self.rng, JUMP_ODDS) > 0);
            let group =
                tree.owners[level][next.unwrap_or_else(|| below(&mut self.rng, tree.hosts.len()))];
            if !groups.contains(&group) {
                groups.push(group);
            }
            if groups.len() == wanted {
                break;
            }
        }
        groups.sort_unstable();
        groups
    }

    /// Pours groups back into their own cells, and undoes it if the cost rises beyond `allowance`.
    fn repour(&mut self, level: usize, groups: &[usize], allowance: f64, reshapes: bool) {
        let tree = self.board.tree;
        let slots = || {
            groups
                .iter()
                .flat_map(|&group| tree.levels[level][group].slots.clone())
        };
        let cells: Vec<usize> = slots().map(|slot| self.board.cells()[slot]).collect();
        let cost = self.board.cost_around(&cells);

        let mut path = cells.clone();
        let shape = self.random_shape(&cells);
        self.grid.walk(&mut path, shape);
        let leaves: Vec<usize> = groups
            .iter()
            .flat_map(|&group| tree.leaves_of(level, group))
            .collect();
        self.pour.load(tree, &leaves);
        self.pour.arrange(
            &self.board,
            &path,
            POUR_STEPS_PER_LEAF * leaves.len(),
            POUR_HEAT,
            &mut self.rng,
        );
        self.pour.place(&mut self.board, &path);
        if reshapes {
            groups
                .iter()
                .for_each(|&group| self.reshape_inside(level, group));
        }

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
