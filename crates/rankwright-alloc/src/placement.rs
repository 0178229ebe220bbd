//! Where a job's pods are.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use rankwright_topology::Host;
use smallvec::SmallVec;

use crate::DeviceSet;

/// The pods of one job, in rank order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placement {
    pub(crate) pods: SmallVec<[Pod; 1]>,
    pub(crate) level: Option<usize>,
    pub(crate) start: Option<u64>,
    pub(crate) expected_duration: Option<u64>,
}

impl Placement {
    /// A placement made elsewhere, to [check](crate::Cluster::check) or
    /// [adopt](crate::Cluster::adopt).
    pub fn new(pods: impl IntoIterator<Item = Pod>) -> Self {
        Self {
            pods: pods.into_iter().collect(),
            level: None,
            start: None,
            expected_duration: None,
        }
    }

    /// Sets when the job started, as [`Request::with_start`](crate::Request::with_start) does.
    #[must_use]
    pub fn with_start(mut self, seconds: u64) -> Self {
        self.start = Some(seconds);
        self
    }

    /// Sets how long the job is expected to run from its start.
    #[must_use]
    pub fn with_expected_duration(mut self, seconds: u64) -> Self {
        self.expected_duration = Some(seconds);
        self
    }

    /// The pods. A pod's index is its rank.
    pub fn pods(&self) -> &[Pod] {
        &self.pods
    }

    /// The lowest fabric level at which each block was planned within one group. With no
    /// [`Affinity`](crate::Affinity), the job is one block.
    ///
    /// `None` if there is no such level, or the placement was made elsewhere.
    pub fn level(&self) -> Option<usize> {
        self.level
    }

    /// When the job started, in the caller's seconds.
    pub fn start(&self) -> Option<u64> {
        self.start
    }

    /// How long the job is expected to run, in seconds.
    pub fn expected_duration(&self) -> Option<u64> {
        self.expected_duration
    }

    /// Whether two pods are on one node. If so, the job cannot run collectives.
    pub fn shares_nodes(&self) -> bool {
        let mut seen = foldhash::HashSet::default();
        !self.pods.iter().all(|pod| seen.insert(&pod.host))
    }
}

/// The devices that one pod holds, and their node.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Pod {
    pub(crate) host: Host,
    pub(crate) devices: DeviceSet,
}

impl Pod {
    /// A pod that holds `devices` on `host`.
    pub fn new(host: Host, devices: DeviceSet) -> Self {
        Self { host, devices }
    }

    /// The pod's node.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The pod's devices.
    pub fn devices(&self) -> DeviceSet {
        self.devices
    }
}

/// The caller's name for a job: any text, or a number. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(Arc<str>);

impl JobId {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for JobId {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl From<String> for JobId {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl From<u64> for JobId {
    fn from(number: u64) -> Self {
        number.to_string().into()
    }
}

impl From<&Self> for JobId {
    fn from(job: &Self) -> Self {
        job.clone()
    }
}

impl AsRef<str> for JobId {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for JobId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for JobId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for JobId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}
