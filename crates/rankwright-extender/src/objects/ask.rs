//! What a pod asks for, and the annotations that answer it.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use rankwright_alloc::{Affinity, DeviceSet, Request};

use super::{Pod, Resource};

const JOB_LABEL: &str = "rankwright/job";
const POD_COUNT_LABEL: &str = "rankwright/pod-count";
const EXPECTED_SECONDS: &str = "rankwright/expected-seconds";
const RANK: &str = "hccl/rankIndex";
const SP_BLOCK: &str = "sp-block";
/// Where the device plugin records the devices that it really gave.
const REAL_DEVICES: &str = "huawei.com/AscendReal";
/// A job has a node for each pod, and a cluster no more nodes than this.
const MAX_PODS: usize = 1 << 20;

/// A pod's wish for devices.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Ask {
    pub(crate) resource: Resource,
    device_count: usize,
    sp_block: Option<usize>,
    is_soft: bool,
    pub(crate) expected_seconds: Option<u64>,
    pub(crate) job: Option<Job>,
    /// The rank that the pod must have, or has been given.
    pub(crate) rank: Option<usize>,
    /// The number that an indexed Job or a StatefulSet gave the pod: its rank, if that is free.
    pub(crate) index: Option<usize>,
}

/// Pods that are planned together.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Job {
    /// `namespace/name`.
    pub(crate) name: String,
    pub(crate) pod_count: usize,
}

impl Ask {
    /// `None` if the pod wants no devices.
    pub(crate) fn read(pod: &Pod) -> Result<Option<Self>, AskError> {
        let Some((resource, device_count)) = devices_wanted(pod)? else {
            return Ok(None);
        };
        let job = Job::read(pod)?;
        let pod_count = job.as_ref().map_or(1, |job| job.pod_count);
        let rank = job.as_ref().map_or(Ok(None), |_| annotated(pod, RANK))?;
        if let Some(rank) = rank.filter(|&rank| rank >= pod_count) {
            return Err(AskError::Rank { rank, pod_count });
        }
        let index = pod
            .annotation("batch.kubernetes.io/job-completion-index")
            .or_else(|| pod.label("apps.kubernetes.io/pod-index"));
        let wants_super_pod = pod
            .annotation("huawei.com/schedule_policy")
            .is_some_and(|policy| policy.ends_with("-sp"));
        let whole_job = wants_super_pod.then(|| pod_count.saturating_mul(device_count));
        Ok(Some(Self {
            resource,
            device_count,
            sp_block: annotated(pod, SP_BLOCK)?.or(whole_job),
            is_soft: pod.label("super-pod-affinity") == Some("soft"),
            expected_seconds: annotated(pod, EXPECTED_SECONDS)?,
            job,
            rank,
            index: index
                .and_then(|index| index.parse().ok())
                .filter(|&index| index < pod_count),
        }))
    }

    /// The allocator's request for the pod's whole job.
    pub(crate) fn request(&self, now: u64) -> Request {
        let pod_count = self.job.as_ref().map_or(1, |job| job.pod_count);
        let mut request = Request::new(pod_count, self.device_count).with_start(now);
        if let Some(sp_block) = self.sp_block {
            // Super pods are level 0 of the fabric.
            let affinity = if self.is_soft {
                Affinity::preferred(0)
            } else {
                Affinity::required(0)
            };
            request = request.with_affinity(affinity.with_sp_block(sp_block));
        }
        if let Some(seconds) = self.expected_seconds {
            request = request.with_expected_duration(seconds);
        }
        request
    }

    /// Whether two pods describe their job alike.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        let shape = |ask: &Self| (ask.resource, ask.device_count, ask.sp_block, ask.is_soft);
        self.job == other.job && shape(self) == shape(other)
    }

    /// The annotations that give `devices` to the pod, as the vendor's scheduler writes them.
    pub(crate) fn annotations(
        &self,
        pod: &Pod,
        devices: DeviceSet,
        super_pod: Option<&str>,
        now: Duration,
    ) -> BTreeMap<String, String> {
        let list = self.resource.write(devices);
        let is_distributed = self.job.as_ref().is_some_and(|job| job.pod_count > 1);
        let block = self.sp_block.zip(self.rank).and_then(|(sp_block, rank)| {
            rank.saturating_mul(self.device_count).checked_div(sp_block)
        });
        let entries = [
            (self.resource.name(), Some(list.clone())),
            // A manifest copied from a running pod would otherwise keep that pod's devices.
            (REAL_DEVICES, pod.annotation(REAL_DEVICES).map(|_| list)),
            ("predicate-time", Some(now.as_nanos().to_string())),
            ("distributed-job", Some(is_distributed.to_string())),
            (RANK, self.rank.map(|rank| rank.to_string())),
            ("super-pod-rank", block.map(|block| block.to_string())),
            (
                "super-pod-id",
                self.sp_block.and(super_pod).map(str::to_owned),
            ),
        ];
        let present = |(key, value): (&str, Option<String>)| Some((key.to_owned(), value?));
        entries.into_iter().filter_map(present).collect()
    }
}

impl Pod {
    /// Whether it wants any device, however badly it asks.
    pub(crate) fn uses_devices(&self) -> bool {
        !matches!(devices_wanted(self), Ok(None))
    }

    /// The devices that its annotations say it has.
    pub(crate) fn devices(&self) -> Option<DeviceSet> {
        let (resource, _) = devices_wanted(self).ok()??;
        let list = self
            .annotation(REAL_DEVICES)
            .or_else(|| self.annotation(resource.name()))?;
        resource
            .read(list)
            .ok()
            .filter(|devices| !devices.is_empty())
    }
}

impl Job {
    fn read(pod: &Pod) -> Result<Option<Self>, AskError> {
        let (name, pod_count) = match (pod.label(JOB_LABEL), pod.label(POD_COUNT_LABEL)) {
            (None, None) => return Ok(None),
            (Some(name), Some(pod_count)) => (name, number(POD_COUNT_LABEL, pod_count)?),
            _ => return Err(AskError::HalfLabelled),
        };
        if !(1..=MAX_PODS).contains(&pod_count) {
            return Err(AskError::PodCount(pod_count));
        }
        let namespace = pod.metadata.namespace.as_deref().unwrap_or_default();
        let name = format!("{namespace}/{name}");
        Ok(Some(Self { name, pod_count }))
    }
}

fn devices_wanted(pod: &Pod) -> Result<Option<(Resource, usize)>, AskError> {
    let mut wanted = None;
    for resource in Resource::ALL {
        let count = pod.device_count(resource)?;
        if count > 0
            && let Some((other, _)) = wanted.replace((resource, count))
        {
            return Err(AskError::TwoResources(other.name(), resource.name()));
        }
    }
    Ok(wanted)
}

fn annotated<T: FromStr>(pod: &Pod, key: &'static str) -> Result<Option<T>, AskError> {
    pod.annotation(key)
        .map(|value| number(key, value))
        .transpose()
}

pub(super) fn number<T: FromStr>(key: &'static str, value: &str) -> Result<T, AskError> {
    value.parse().map_err(|_| AskError::NotANumber {
        key,
        value: value.chars().take(64).collect(),
    })
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum AskError {
    #[error("{key} must be a whole number, not {value:?}")]
    NotANumber { key: &'static str, value: String },
    #[error("the pod asks for both {0} and {1}; use one")]
    TwoResources(&'static str, &'static str),
    #[error("the pod of a job needs both labels, {JOB_LABEL} and {POD_COUNT_LABEL}")]
    HalfLabelled,
    #[error("{POD_COUNT_LABEL} must be from 1 to {MAX_PODS}, not {0}")]
    PodCount(usize),
    #[error("{RANK} is {rank}, but must be below the job's pod count of {pod_count}")]
    Rank { rank: usize, pod_count: usize },
}
