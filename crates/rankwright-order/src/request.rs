//! What to order for.

use rankwright_topology::Host;

use crate::error::check_weight;
use crate::{OrderError, Parallelism, Weights};

/// The job to order hosts for. The default is one ring, with no host held in place.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub(crate) parallelism: Parallelism,
    pub(crate) weights: Option<Weights>,
    level_costs: Vec<f64>,
    pub(crate) first: Option<Host>,
    pub(crate) previous: Vec<Host>,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            parallelism: Parallelism::new(),
            weights: None,
            level_costs: vec![1.0, 3.0],
            first: None,
            previous: Vec::new(),
        }
    }
}

impl Request {
    /// A request for one ring.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the job's parallel layout.
    #[must_use]
    pub fn with_parallelism(self, parallelism: Parallelism) -> Self {
        Self {
            parallelism,
            ..self
        }
    }

    /// Lets crossings of one kind be traded for another at these rates.
    ///
    /// Without weights, no level gets more DP or TP crossings than the sort by switch has, and PP
    /// crossings only settle ties.
    #[must_use]
    pub fn with_weights(self, weights: Weights) -> Self {
        Self {
            weights: Some(weights),
            ..self
        }
    }

    /// Sets what crossing each level costs, from the leaf up; the last cost also serves the levels
    /// above it. A link pays for every level that it crosses. The default is 1, 3.
    ///
    /// # Errors
    ///
    /// If there is no cost, or one is negative, over 10³⁰ or not a number.
    pub fn with_level_costs(
        self,
        costs: impl IntoIterator<Item = f64>,
    ) -> Result<Self, OrderError> {
        let level_costs: Vec<f64> = costs
            .into_iter()
            .map(check_weight)
            .collect::<Result<_, _>>()?;
        if level_costs.is_empty() {
            return Err(OrderError::Zero("number of level costs"));
        }
        Ok(Self {
            level_costs,
            ..self
        })
    }

    /// Keeps a host first, so that it holds rank 0.
    #[must_use]
    pub fn with_first(self, host: Host) -> Self {
        Self {
            first: Some(host),
            ..self
        }
    }

    /// Keeps every host of an earlier order at its position. New hosts fill the gaps and the end,
    /// and so do hosts whose position a smaller job no longer has.
    #[must_use]
    pub fn with_previous(self, order: impl IntoIterator<Item = Host>) -> Self {
        Self {
            previous: order.into_iter().collect(),
            ..self
        }
    }

    /// The host to keep first.
    pub fn first(&self) -> Option<&Host> {
        self.first.as_ref()
    }

    /// The earlier order; empty if there is none.
    pub fn previous(&self) -> &[Host] {
        &self.previous
    }

    pub(crate) fn level_cost(&self, level: usize) -> f64 {
        self.level_costs[level.min(self.level_costs.len() - 1)]
    }
}
