//! Which pod sizes a layout takes.

use super::{LayoutError, Split};
use crate::{Demand, DeviceSet};

/// Pod sizes that are legal on a layout, and how they must lie across its domains.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct SizeRule {
    #[cfg_attr(
        feature = "serde",
        serde(deserialize_with = "crate::stored::at_most::<{ crate::MAX_DEVICES }, _, _>")
    )]
    sizes: Vec<usize>,
    split: Split,
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    jobs: Option<JobKind>,
}

impl SizeRule {
    /// A rule for every kind of job.
    pub fn new(sizes: impl IntoIterator<Item = usize>, split: Split) -> Self {
        Self {
            sizes: sizes.into_iter().collect(),
            split,
            jobs: None,
        }
    }

    /// Narrows the rule to one kind of job.
    #[must_use]
    pub fn with_jobs(self, kind: JobKind) -> Self {
        Self {
            jobs: Some(kind),
            ..self
        }
    }

    /// The sizes, in devices a pod.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// How those sizes must lie across the domains.
    pub fn split(&self) -> Split {
        self.split
    }

    /// Whether the rule holds for this kind of job.
    pub fn applies_to(&self, kind: JobKind) -> bool {
        self.jobs.is_none_or(|jobs| jobs == kind)
    }
}

/// Whether a job has one pod or several.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum JobKind {
    /// A job of one pod.
    SinglePod,
    /// A job of several pods.
    Distributed,
}

impl JobKind {
    pub(crate) fn of(demand: Demand) -> Self {
        if demand.is_distributed() {
            Self::Distributed
        } else {
            Self::SinglePod
        }
    }
}

/// The split of each size up to the node's, for each kind of job.
pub(super) fn tabulate(
    rules: &[SizeRule],
    domains: &[DeviceSet],
) -> Result<Vec<[Option<Split>; 2]>, LayoutError> {
    if rules.iter().all(|rule| rule.sizes.is_empty()) {
        return Err(LayoutError::NoSizes);
    }
    let device_count: usize = domains.iter().map(|domain| domain.len()).sum();
    let mut splits = vec![[None; 2]; device_count + 1];
    for rule in rules {
        for &size in &rule.sizes {
            check_size(size, rule.split, domains, device_count)?;
            for kind in [JobKind::SinglePod, JobKind::Distributed] {
                if rule.applies_to(kind) {
                    splits[size][kind as usize].get_or_insert(rule.split);
                }
            }
        }
    }
    Ok(splits)
}

fn check_size(
    size: usize,
    split: Split,
    domains: &[DeviceSet],
    device_count: usize,
) -> Result<(), LayoutError> {
    let are_equal = domains
        .iter()
        .all(|domain| domain.len() == domains[0].len());
    let is_possible = match split {
        Split::Even | Split::Mirrored | Split::WholeDomains if !are_equal => {
            return Err(LayoutError::UnequalDomains(split));
        }
        Split::OneDomain => domains.iter().any(|domain| size <= domain.len()),
        Split::Even | Split::Mirrored => size.is_multiple_of(domains.len()),
        Split::WholeDomains | Split::Any => true,
    };
    if is_possible && (1..=device_count).contains(&size) {
        Ok(())
    } else {
        Err(LayoutError::Size { size, split })
    }
}
