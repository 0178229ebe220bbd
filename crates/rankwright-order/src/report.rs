//! What an order costs in the model.

use std::fmt;

use crate::{Traffic, Weights};

/// The links that cross switches, before and after ordering.
///
/// This is a model of where traffic goes. It is not step time. `Display` writes it as a table.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Report {
    pub(crate) before: Crossings,
    pub(crate) sorted: Crossings,
    pub(crate) after: Crossings,
    pub(crate) lower_bound: Option<f64>,
    pub(crate) weights: Weights,
    pub(crate) level_costs: Vec<f64>,
}

impl Report {
    /// The hosts as they were given.
    pub fn before(&self) -> &Crossings {
        &self.before
    }

    /// The hosts sorted by switch, around any that are held in place.
    pub fn sorted(&self) -> &Crossings {
        &self.sorted
    }

    /// The hosts as they were ordered.
    pub fn after(&self) -> &Crossings {
        &self.after
    }

    /// A cost that no order goes below, though often none reaches it. It is known when the stages
    /// divide the nodes and each tensor-parallel group is inside a node.
    pub fn lower_bound(&self) -> Option<f64> {
        self.lower_bound
    }

    /// The weights behind the costs. Where the request had none, PP links weigh nothing.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }
}

/// The links of one order that cross each level.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Crossings {
    #[cfg_attr(
        feature = "serde",
        serde(rename = "levels", serialize_with = "serialize_counts")
    )]
    pub(crate) counts: Vec<[usize; Traffic::ALL.len()]>,
    pub(crate) cost: f64,
}

impl Crossings {
    /// The number of levels, from the leaf up to the highest that parts the job's hosts.
    pub fn level_count(&self) -> usize {
        self.counts.len()
    }

    /// The links of one kind whose ends are in different groups of a level.
    pub fn count(&self, traffic: Traffic, level: usize) -> usize {
        self.counts
            .get(level)
            .map_or(0, |counts| counts[traffic as usize])
    }

    /// The sum, over levels and the links that cross them, of level cost times weight.
    pub fn cost(&self) -> f64 {
        self.cost
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = [&self.before, &self.sorted, &self.after];
        let mut row = |label: &str, [before, sorted, after]: [String; 3]| {
            writeln!(f, "{label:<22}{before:>10}{sorted:>11}{after:>10}")
        };
        row(
            "links that cross",
            ["as given", "by switch", "ordered"].map(String::from),
        )?;
        let mut weights = Vec::new();
        for traffic in Traffic::ALL {
            if traffic > Traffic::Pipeline
                && columns.iter().all(|order| order.count(traffic, 0) == 0)
            {
                continue;
            }
            weights.push(format!(
                "{traffic} {}",
                rounded(self.weights.weight(traffic))
            ));
            for level in 0..self.after.level_count() {
                let label = format!(
                    "{traffic}, level {level}{}",
                    if level == 0 { " (leaf)" } else { "" }
                );
                row(
                    &label,
                    columns.map(|order| order.count(traffic, level).to_string()),
                )?;
            }
        }
        row("cost", columns.map(|order| rounded(order.cost).to_string()))?;
        if let Some(bound) = self.lower_bound {
            row(
                "lower bound",
                [String::new(), String::new(), rounded(bound).to_string()],
            )?;
        }
        let level_costs: Vec<String> = self.level_costs.iter().map(f64::to_string).collect();
        let (weights, level_costs) = (weights.join(", "), level_costs.join(", "));
        write!(
            f,
            "A model of traffic, not step time. Weights: {weights}. Level costs: {level_costs}."
        )
    }
}

fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

/// One value for each kind of traffic, under its usual abbreviation.
#[cfg(feature = "serde")]
#[derive(serde::Serialize)]
struct ByTraffic<T> {
    dp: T,
    pp: T,
    tp: T,
    cp: T,
}

#[cfg(feature = "serde")]
impl<T> From<[T; 4]> for ByTraffic<T> {
    fn from([dp, pp, tp, cp]: [T; 4]) -> Self {
        Self { dp, pp, tp, cp }
    }
}

#[cfg(feature = "serde")]
fn serialize_counts<S: serde::Serializer>(
    counts: &[[usize; 4]],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(counts.iter().copied().map(ByTraffic::from))
}

#[cfg(feature = "serde")]
impl serde::Serialize for Weights {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ByTraffic::from(self.0).serialize(serializer)
    }
}
