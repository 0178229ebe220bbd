//! Why a pod cannot have a node.

use rankwright_alloc::{Host, Refusal};

use crate::objects::{AskError, HardwareError, ReportError};

/// The text of a `FailedScheduling` event, in which kube-scheduler counts the nodes that share it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Rejection {
    #[error(transparent)]
    Ask(#[from] AskError),
    #[error(transparent)]
    Hardware(#[from] HardwareError),
    #[error(transparent)]
    Report(#[from] ReportError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the API server has not shown the extender this node")]
    UnknownNode,
    #[error("the node has no {0}")]
    OtherResource(&'static str),
    #[error("a pod on the node holds devices that none of its annotations names")]
    UnnamedDevices,
    #[error("the pod already has devices on node {0}")]
    AlreadyPlaced(Host),
    #[error("the pod's job has a place for it on node {0}")]
    SeatedElsewhere(Host),
    #[error("the pods of job {0} differ in their pod count, devices or sp-block")]
    MixedJob(String),
    #[error("job {0} already has all of its pods")]
    JobFull(String),
    #[error("another pod of job {0} has rank {1}")]
    RankTaken(String, usize),
}

impl Rejection {
    /// Whether evicting other pods could clear it.
    pub(crate) fn may_yield_to_preemption(&self) -> bool {
        match self {
            Self::Refused(refusal) => refusal.is_temporary(),
            other => *other == Self::UnnamedDevices,
        }
    }
}
