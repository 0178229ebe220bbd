//! What a job asks of a cluster.

use rankwright_topology::Host;

use crate::demand::Reach;
use crate::{Demand, Layout, Refusal};

/// A job to place: so many pods of so many devices each, all or none.
///
/// ```
/// use rankwright_alloc::{Affinity, Request};
///
/// // Eight whole nodes, each run of four ranks under one leaf switch.
/// let request = Request::new(8, 8).with_affinity(Affinity::required(0).with_block_pods(4));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    pod_count: usize,
    devices_per_pod: usize,
    pub(crate) candidates: Option<Vec<Host>>,
    pub(crate) layout: Option<String>,
    pub(crate) affinity: Option<Affinity>,
    pub(crate) node_sharing: bool,
    peers_elsewhere: bool,
    pub(crate) start: Option<u64>,
    pub(crate) expected_duration: Option<u64>,
}

impl Request {
    /// `pod_count` pods on distinct nodes, anywhere in the cluster.
    pub fn new(pod_count: usize, devices_per_pod: usize) -> Self {
        Self {
            pod_count,
            devices_per_pod,
            candidates: None,
            layout: None,
            affinity: None,
            node_sharing: false,
            peers_elsewhere: false,
            start: None,
            expected_duration: None,
        }
    }

    /// Keeps the job to these nodes. Order, repeats and hosts that the cluster lacks do not matter.
    #[must_use]
    pub fn with_candidates(mut self, hosts: impl IntoIterator<Item = Host>) -> Self {
        self.candidates = Some(hosts.into_iter().collect());
        self
    }

    /// Keeps the job to nodes of the layout with this name. Otherwise its pods may land on any
    /// layouts that take their size.
    #[must_use]
    pub fn with_layout(mut self, name: impl Into<String>) -> Self {
        self.layout = Some(name.into());
        self
    }

    /// Keeps the pods together in the fabric.
    #[must_use]
    pub fn with_affinity(mut self, affinity: Affinity) -> Self {
        self.affinity = Some(affinity);
        self
    }

    /// Lets pods share a node, where they [cannot run collectives](crate::Placement::shares_nodes).
    #[must_use]
    pub fn with_node_sharing(mut self, node_sharing: bool) -> Self {
        self.node_sharing = node_sharing;
        self
    }

    /// Says that the job has further pods outside this request, so that even a lone pod follows
    /// the rules for distributed jobs. To keep it near them, use
    /// [`plan_rest`](crate::Cluster::plan_rest).
    #[must_use]
    pub fn with_peers_elsewhere(mut self, peers_elsewhere: bool) -> Self {
        self.peers_elsewhere = peers_elsewhere;
        self
    }

    /// Sets the time now, in seconds from any origin that the caller keeps to.
    ///
    /// Without it, a job starts one second after the latest that the cluster has seen.
    #[must_use]
    pub fn with_start(mut self, seconds: u64) -> Self {
        self.start = Some(seconds);
        self
    }

    /// Sets how long the job is expected to run, for [`Strategy::Lifetime`](crate::Strategy).
    /// It is only a hint: nothing ends when it is up.
    #[must_use]
    pub fn with_expected_duration(mut self, seconds: u64) -> Self {
        self.expected_duration = Some(seconds);
        self
    }

    /// The number of pods.
    pub fn pod_count(&self) -> usize {
        self.pod_count
    }

    /// The number of devices in each pod.
    pub fn devices_per_pod(&self) -> usize {
        self.devices_per_pod
    }

    /// What each pod asks of its node.
    pub fn demand(&self) -> Demand {
        let is_one_super_pod = |affinity: Affinity| {
            affinity.block == Block::SuperPod(self.device_count())
                && affinity.required_level.is_some()
        };
        let reach = match self.pod_count {
            _ if self.peers_elsewhere => Reach::Network,
            0 | 1 => Reach::Node,
            _ if self.affinity.is_some_and(is_one_super_pod) => Reach::SuperPod,
            _ => Reach::Network,
        };
        Demand {
            device_count: self.devices_per_pod,
            reach,
        }
    }

    pub(crate) fn device_count(&self) -> usize {
        self.pod_count.saturating_mul(self.devices_per_pod)
    }

    /// The number of pods in a block, which is all of them unless the affinity says otherwise.
    pub(crate) fn block_size(&self) -> Result<usize, Refusal> {
        if self.pod_count == 0 {
            return Err(Refusal::NoPods);
        }
        let (pod_count, devices_per_pod) = (self.pod_count, self.devices_per_pod);
        match self
            .affinity
            .map_or(Block::WholeJob, |affinity| affinity.block)
        {
            Block::WholeJob => Ok(pod_count),
            Block::Pods(size) if pod_count.is_multiple_of(size) => Ok(size),
            Block::Pods(block_pods) => Err(Refusal::UnevenBlocks {
                pod_count,
                block_pods,
            }),
            Block::SuperPod(sp_block) => sp_block
                .checked_div(devices_per_pod)
                .filter(|&size| {
                    sp_block.is_multiple_of(devices_per_pod) && pod_count.is_multiple_of(size)
                })
                .ok_or(Refusal::UnevenSpBlock {
                    pod_count,
                    devices_per_pod,
                    sp_block,
                }),
        }
    }

    /// Whether the job may use nodes of this layout, whatever its size.
    pub(crate) fn allows(&self, layout: &Layout) -> bool {
        self.layout
            .as_ref()
            .is_none_or(|name| name == layout.name())
    }

    /// Whether pods must fill their nodes, as those of a distributed super pod job must.
    pub(crate) fn needs_whole_nodes(&self) -> bool {
        (self.pod_count > 1 || self.peers_elsewhere)
            && self
                .affinity
                .is_some_and(|affinity| matches!(affinity.block, Block::SuperPod(_)))
    }
}

/// How a job's pods are kept together above the node.
///
/// The job is cut into blocks of consecutive ranks, and each block is put within one group of a
/// fabric level: a leaf switch, a super pod, an NVL rack. Level 0 is the leaf. By default the
/// whole job is one block.
///
/// | To get | Write |
/// |---|---|
/// | the job under one leaf switch | `Affinity::required(0)` |
/// | the lowest level that holds the job | `Affinity::preferred(0)` |
/// | one leaf if possible, one spine at worst | `Affinity::preferred(0).with_required_level(1)` |
/// | every 16 pods in one NVL rack | `Affinity::required(0).with_block_pods(16)` |
/// | the vendor's `sp-block: 64` | `Affinity::required(0).with_sp_block(64)` |
/// | the same with `super-pod-affinity: soft` | `Affinity::preferred(0).with_sp_block(64)` |
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Affinity {
    pub(crate) preferred_level: usize,
    pub(crate) required_level: Option<usize>,
    block: Block,
    reserve: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Block {
    WholeJob,
    Pods(usize),
    /// In devices.
    SuperPod(usize),
}

impl Affinity {
    /// The vendor's default for `reserve-nodes`.
    const SUPER_POD_RESERVE: usize = 2;

    /// Each block lies within one group of `level`, or the job is refused.
    pub fn required(level: usize) -> Self {
        Self::preferred(level).with_required_level(level)
    }

    /// Blocks lie within groups of the lowest level from `level` up that holds them all. If none
    /// does, as few as can be are broken. The job is never refused for it.
    pub fn preferred(level: usize) -> Self {
        Self {
            preferred_level: level,
            required_level: None,
            block: Block::WholeJob,
            reserve: None,
        }
    }

    /// Refuses the job if its blocks do not fit within groups of `level`. Nodes in no such group are
    /// not used.
    #[must_use]
    pub fn with_required_level(self, level: usize) -> Self {
        Self {
            preferred_level: self.preferred_level.min(level),
            required_level: Some(level),
            ..self
        }
    }

    /// Cuts the job into blocks of `pod_count` pods, which must divide the job's.
    #[must_use]
    pub fn with_block_pods(self, pod_count: usize) -> Self {
        Self {
            block: Block::Pods(pod_count),
            ..self
        }
    }

    /// Cuts the job into logical super pods of `device_count` devices, as the vendor's `sp-block`
    /// does.
    ///
    /// The pods of a distributed job must then be whole nodes, and the reserve is 2 unless it is
    /// set. A job that is one required block needs no network ports.
    #[must_use]
    pub fn with_sp_block(self, device_count: usize) -> Self {
        Self {
            block: Block::SuperPod(device_count),
            ..self
        }
    }

    /// Prefers to leave room for `pod_count` more pods in each group, as spares for one that
    /// fails. The reserve is spent before a job is refused.
    #[must_use]
    pub fn with_reserve(self, pod_count: usize) -> Self {
        Self {
            reserve: Some(pod_count),
            ..self
        }
    }

    pub(crate) fn reserve(self) -> usize {
        self.reserve.unwrap_or(match self.block {
            Block::SuperPod(_) => Self::SUPER_POD_RESERVE,
            _ => 0,
        })
    }
}
