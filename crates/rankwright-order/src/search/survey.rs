//! Pouring the whole fabric along paths of different shapes.

use super::Search;
use super::grid::Shape;

/// Shapes kept from each ranking.
const SHAPES_PER_RANKING: usize = 2;
const SURVEY_HEAT: f64 = 0.6;
const FINAL_RUNS: usize = 2;

impl Search<'_> {
    /// Prices many shapes with the groups biggest first, and returns a varied few of the best.
    pub(super) fn promising_shapes(&mut self, steps: usize) -> Vec<Shape> {
        let plain = Shape {
            strips: 1,
            bands: self.grid.rows,
            zigzags: true,
            ..Shape::default()
        };
        let mut shapes: Vec<Shape> = series(self.grid.columns.div_ceil(2), 2)
            .flat_map(|strips| {
                series(self.grid.rows, 6).map(move |bands| Shape {
                    strips,
                    bands,
                    ..plain
                })
            })
            .collect();
        let mut path = self.board.cells().to_vec();
        shapes.truncate(steps / path.len());

        self.load_everything();
        let mut priced = Vec::new();
        for shape in shapes {
            self.grid.walk(&mut path, shape);
            self.pour.place(&mut self.board, &path);
            priced.push((shape, self.board.cost(), self.board.top_level_cost()));
        }

        let mut chosen = vec![plain];
        let mut choose = |priced: &[(Shape, f64, f64)], has_strips: bool| {
            let shapes = priced
                .iter()
                .map(|entry| entry.0)
                .filter(|shape| (shape.strips > 1) == has_strips);
            let fresh: Vec<Shape> = shapes
                .take(SHAPES_PER_RANKING)
                .filter(|shape| !chosen.contains(shape))
                .collect();
            chosen.extend(fresh);
        };
        priced.sort_by(|a, b| a.1.total_cmp(&b.1));
        choose(&priced, false);
        choose(&priced, true);
        // A shape may suit only the top level, since each group is later reshaped inside.
        priced.sort_by(|a, b| a.2.total_cmp(&b.2));
        choose(&priced, false);
        chosen
    }

    /// Tries every shape briefly and the best ones at length, and leaves the cheapest on the board.
    pub(super) fn survey(&mut self, shapes: &[Shape], steps: usize) {
        let mut trials: Vec<_> = shapes
            .iter()
            .map(|&shape| self.try_shape(shape, steps / 2 / shapes.len()))
            .collect();
        trials.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        trials.truncate(FINAL_RUNS);
        for index in 0..trials.len() {
            trials.push(self.try_shape(trials[index].shape, steps / 2 / FINAL_RUNS));
        }
        if let Some(best) = trials.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost)) {
            best.cells
                .into_iter()
                .enumerate()
                .for_each(|(slot, cell)| self.board.put(slot, cell));
        }
    }

    fn try_shape(&mut self, shape: Shape, steps: usize) -> Trial {
        let mut path = self.board.cells().to_vec();
        self.grid.walk(&mut path, shape);
        self.load_everything();
        self.pour
            .arrange(&self.board, &path, steps, SURVEY_HEAT, &mut self.rng);
        self.pour.place(&mut self.board, &path);
        self.reshape_groups();
        Trial {
            shape,
            cost: self.board.cost(),
            cells: self.board.cells().to_vec(),
        }
    }

    fn load_everything(&mut self) {
        let leaves = Vec::from_iter(0..self.board.tree.levels[0].len());
        self.pour.load(self.board.tree, &leaves);
    }
}

struct Trial {
    shape: Shape,
    cost: f64,
    cells: Vec<usize>,
}

/// Counts from 1 to `limit`, in strides that grow by one part in `density`.
fn series(limit: usize, density: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(1), move |&count| {
        (count < limit).then(|| (count + 1 + count / density).min(limit))
    })
}
