//! Devices that are spoken for.

use std::fmt;

use rankwright_alloc::{DeviceSet, Host};

use crate::objects::{Ask, Pod};

/// The devices that one pod has, or that are kept for one. Times are Unix seconds.
///
/// To the allocator each hold is a job, since Kubernetes starts and ends pods one at a time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Hold {
    pub(super) host: Host,
    /// `None` if something else placed the pod, and the device plugin has yet to say where.
    pub(super) devices: Option<DeviceSet>,
    /// `None` if the pod's labels or annotations are malformed.
    pub(super) ask: Option<Ask>,
    pub(super) start: u64,
    pub(super) stage: Stage,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Stage {
    /// A seat: kept for a pod of a job, which has been chosen once `offered_to` has its UID.
    Reserved {
        until: u64,
        offered_to: Option<String>,
    },
    /// The API server has not confirmed the binding.
    Binding {
        until: u64,
    },
    Bound,
}

/// Pods sort before seats, and so win a device that both name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum HoldId {
    Pod { uid: String },
    Seat { job: String, rank: usize },
}

impl Hold {
    /// The name of its job.
    pub(super) fn job(&self) -> Option<&str> {
        Some(&self.ask.as_ref()?.job.as_ref()?.name)
    }

    pub(super) fn rank(&self) -> Option<usize> {
        self.ask.as_ref()?.rank
    }

    pub(super) fn is_seat(&self) -> bool {
        matches!(self.stage, Stage::Reserved { .. })
    }

    /// The UID of the pod that this seat has been offered to.
    pub(super) fn offered_to(&self) -> Option<&str> {
        match &self.stage {
            Stage::Reserved { offered_to, .. } => offered_to.as_deref(),
            _ => None,
        }
    }

    /// Whether it is a seat that no pod has been offered.
    pub(super) fn is_vacant(&self) -> bool {
        self.is_seat() && self.offered_to().is_none()
    }

    pub(super) fn has_expired(&self, now: u64) -> bool {
        matches!(self.stage, Stage::Reserved { until, .. } | Stage::Binding { until } if until < now)
    }
}

impl HoldId {
    pub(super) fn of(pod: &Pod) -> Self {
        let uid = pod.uid().to_owned();
        Self::Pod { uid }
    }

    pub(super) fn seat(job: &str, rank: usize) -> Self {
        let job = job.to_owned();
        Self::Seat { job, rank }
    }
}

impl fmt::Display for HoldId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pod { uid } => write!(f, "pod {uid}"),
            Self::Seat { job, rank } => write!(f, "rank {rank} of job {job}"),
        }
    }
}
