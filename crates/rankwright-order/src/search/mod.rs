//! The search for a cheap order.
//!
//! It minimises the job's cost in rounds of three phases, and keeps the cheapest order seen,
//! starting with the sort by switch:
//!
//! 1. [`survey`] pours the whole fabric along paths of many shapes, so that each group fills a tile;
//! 2. [`regroup`] pours a few neighbouring leaves again, along a path that suits just them;
//! 3. [`exchange`] swaps single hosts.
//!
//! Effort is counted in steps and the random numbers have a fixed seed, so results repeat.

mod board;
mod exchange;
mod graph;
mod grid;
mod heat;
mod pour;
mod regroup;
mod stretches;
mod survey;
mod tree;

use fastrand::Rng;

use self::board::Board;
use self::graph::Graph;
use self::grid::Grid;
use self::pour::Pour;
use self::tree::Tree;
use crate::Traffic;
use crate::job::Job;

/// The effort for a job of middling size.
const USUAL_STEPS: usize = 2_100_000;
/// A small job gets no more than this for each host.
const MOST_STEPS_PER_HOST: usize = 30_000;
/// A large job gets this for each host, up to `MOST_SEARCHED_HOSTS`.
const FEWEST_STEPS_PER_HOST: usize = 550;
const MOST_SEARCHED_HOSTS: usize = 65_536;
/// More for each host in one round does less good than a fresh round.
const ROUND_STEPS_PER_HOST: usize = 10_000;
/// How the steps of a round are shared among its phases.
const SURVEY_PERCENT: usize = 40;
const REGROUP_PERCENT: usize = 55;
const EXCHANGE_PERCENT: usize = 5;
/// How often a search that raised DP crossings is tried again.
const CAUTIOUS_RETRIES: usize = 2;

/// As [`cheapest`], but no level gets more crossings than `sorted` has, except of PP links.
pub(crate) fn cautious(job: &Job, sorted: &[usize], is_free: &[bool]) -> Vec<usize> {
    let baseline = job.crossings(sorted);
    let mut steered = job.clone();
    // So light that all PP links together only settle ties.
    steered.weights.0[Traffic::Pipeline as usize] =
        1.0 / (4 * sorted.len()).next_power_of_two() as f64;
    for _ in 0..=CAUTIOUS_RETRIES {
        let order = cheapest(&steered, sorted, is_free);
        let found = job.crossings(&order);
        let mut is_acceptable = found.cost() <= baseline.cost();
        for (index, level) in steered.levels.iter_mut().enumerate() {
            let rose =
                |&traffic: &Traffic| found.count(traffic, index) > baseline.count(traffic, index);
            if Traffic::ALL
                .iter()
                .filter(|&&traffic| traffic != Traffic::Pipeline)
                .any(rose)
            {
                level.cost = 8.0
                    * job
                        .levels
                        .iter()
                        .map(|level| level.cost)
                        .fold(level.cost, f64::max);
                is_acceptable = false;
            }
        }
        if is_acceptable {
            return order;
        }
    }
    sorted.to_vec()
}

/// The cheapest order found. Only the positions that are free change.
pub(crate) fn cheapest(job: &Job, sorted: &[usize], is_free: &[bool]) -> Vec<usize> {
    let movable: Vec<usize> = (0..sorted.len())
        .filter(|&cell| is_free[cell])
        .map(|cell| sorted[cell])
        .collect();
    let (steps, round_steps) = (
        total_steps(movable.len()),
        movable.len().saturating_mul(ROUND_STEPS_PER_HOST),
    );
    let tree = Tree::new(job, movable);
    let graph = Graph::new(job, sorted);
    if tree.levels[0].len() < 2 || graph.heaviest == 0.0 {
        return sorted.to_vec();
    }
    let mut search = Search {
        board: Board::new(&graph, &tree, sorted),
        grid: Grid::new(&job.parallelism, sorted.len()),
        pour: Pour::default(),
        rng: Rng::with_seed(0),
    };

    let mut best = (job.crossings(sorted).cost(), sorted.to_vec());
    let bound = job.lower_bound();
    let rounds = (steps / round_steps).max(1);
    let shapes = search.promising_shapes(steps / 10);
    let percent = steps / rounds / 100;
    let phases: [&dyn Fn(&mut Search<'_>); 3] = [
        &|search| search.survey(&shapes, SURVEY_PERCENT * percent),
        &|search| search.regroup(REGROUP_PERCENT * percent),
        &|search| search.exchange(EXCHANGE_PERCENT * percent),
    ];
    for phase in phases.iter().cycle().take(rounds * phases.len()) {
        if bound.is_some_and(|bound| best.0 <= bound) {
            break;
        }
        phase(&mut search);
        let order = search.board.apply_to(sorted);
        let cost = job.crossings(&order).cost();
        if cost < best.0 {
            best = (cost, order);
        }
    }
    best.1
}

fn total_steps(host_count: usize) -> usize {
    let counted = host_count.min(MOST_SEARCHED_HOSTS);
    USUAL_STEPS.clamp(
        counted * FEWEST_STEPS_PER_HOST,
        counted * MOST_STEPS_PER_HOST,
    )
}

struct Search<'a> {
    board: Board<'a>,
    grid: Grid,
    pour: Pour,
    rng: Rng,
}

impl Search<'_> {
    /// The cost of cutting the heaviest link between two leaves, which is the scale of every heat.
    fn unit_cost(&self) -> f64 {
        self.board.graph.heaviest * self.board.tree.costs[0]
    }

    /// The slot of a host that talks to the one in `slot`, if that host can move.
    fn random_neighbour(&mut self, slot: usize) -> Option<usize> {
        let neighbours = self.board.graph.neighbours(self.board.cells()[slot]);
        let &(cell, _) = neighbours.get(heat::below(&mut self.rng, neighbours.len()))?;
        self.board.slot(cell)
    }
}
