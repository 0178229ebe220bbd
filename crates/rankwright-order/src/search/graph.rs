//! The job's traffic as a weighted graph over positions.

use crate::job::Job;

/// Each position's neighbours, with all kinds of traffic summed.
pub(super) struct Graph {
    starts: Vec<usize>,
    edges: Vec<(usize, f64)>,
    /// The weight of the heaviest edge.
    pub(super) heaviest: f64,
}

impl Graph {
    /// Leaves out the links of hosts that the fabric lacks, which cost the same in every order.
    pub(super) fn new(job: &Job, order: &[usize]) -> Self {
        let links = job
            .links
            .iter()
            .filter(|link| link.ends.iter().all(|&end| job.is_known(order[end])));
        let mut arcs: Vec<(usize, usize, f64)> = links
            .flat_map(|link| {
                let ([a, b], weight) = (link.ends, link.share * job.weights.weight(link.traffic));
                [(a, b, weight), (b, a, weight)]
            })
            .filter(|&(_, _, weight)| weight > 0.0)
            .collect();
        arcs.sort_by_key(|&(from, to, _)| (from, to));

        let mut graph = Self {
            starts: vec![0; order.len() + 1],
            edges: Vec::new(),
            heaviest: 0.0,
        };
        for parallel in arcs.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (from, to, _) = parallel[0];
            let weight = parallel.iter().map(|arc| arc.2).sum();
            graph.edges.push((to, weight));
            graph.starts[from + 1] += 1;
            graph.heaviest = graph.heaviest.max(weight);
        }
        for cell in 0..order.len() {
            graph.starts[cell + 1] += graph.starts[cell];
        }
        graph
    }

    pub(super) fn neighbours(&self, cell: usize) -> &[(usize, f64)] {
        &self.edges[self.starts[cell]..self.starts[cell + 1]]
    }
}
