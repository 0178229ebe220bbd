//! Checking any placement against the rules. It shares no code with what places.

use rankwright_topology::Host;

use crate::demand::Reach;
use crate::refusal::Count;
use crate::{
    Cluster, Demand, DeviceSet, HashMap, Layout, Node, Placement, Pod, Refusal, Request, Split,
};

/// A rule that a placement breaks.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// The request itself is malformed.
    #[error(transparent)]
    Request(Refusal),
    /// There are more or fewer pods than were asked for.
    #[error("the job has {}, not {expected}", Count(*found, "pod"))]
    PodCount {
        /// The pods asked for.
        expected: usize,
        /// The pods placed.
        found: usize,
    },
    /// A pod's node is not in the cluster.
    #[error("node {0} is not in the cluster")]
    UnknownNode(Host),
    /// A pod's node is not among the candidates, or not of the layout asked for.
    #[error("the request excludes node {0}")]
    ExcludedNode(Host),
    /// A pod's node is cordoned.
    #[error("node {0} is cordoned")]
    Cordoned(Host),
    /// Two pods share a node without leave.
    #[error("node {0} has more than one of the job's pods")]
    SharedNode(Host),
    /// A pod's devices are too few, too many, or not linked as the layout demands.
    #[error("[{}] of node {} is not a legal set of devices for this pod", .0.devices, .0.host)]
    IllegalDevices(Pod),
    /// These devices belong to another job, or to another of this job's pods.
    #[error("device {} of node {} is busy", .0.devices, .0.host)]
    Busy(Pod),
    /// These devices are unhealthy, or lack a network port that the job needs.
    #[error("device {} of node {} is faulty", .0.devices, .0.host)]
    Faulty(Pod),
    /// A block does not lie within one group of the required level.
    #[error("block {block} is not within one group of level {level}")]
    BrokenBlock {
        /// The block's number, from 0.
        block: usize,
        /// The required level.
        level: usize,
    },
}

impl Layout {
    /// Whether `devices` are a legal set for the pod, whoever picked them.
    pub fn is_legal(&self, devices: DeviceSet, demand: Demand) -> bool {
        let counts = || {
            self.domains()
                .iter()
                .map(|&domain| ((domain & devices).len(), domain.len()))
        };
        let positions = |domain: DeviceSet| domain.iter().map(move |id| devices.contains(id));
        let has_shape = |split| match split {
            Split::OneDomain => counts().filter(|&(taken, _)| taken > 0).count() == 1,
            Split::WholeDomains => {
                counts()
                    .filter(|&(taken, size)| 0 < taken && taken < size)
                    .count()
                    <= 1
            }
            Split::Even => counts().all(|(taken, _)| taken * self.domains().len() == devices.len()),
            Split::Mirrored => self
                .domains()
                .iter()
                .all(|&domain| positions(domain).eq(positions(self.domains()[0]))),
            Split::Any => true,
        };
        devices.len() == demand.device_count()
            && devices.is_subset(self.devices())
            && self.split(demand).is_some_and(has_shape)
    }
}

/// # Checking
impl Cluster {
    /// Every rule that `placement` would break if it were given for `request` now.
    ///
    /// Check before committing: afterwards its own devices are busy.
    pub fn check(&self, request: &Request, placement: &Placement) -> Vec<Violation> {
        let mut violations = Vec::new();
        let (expected, found) = (request.pod_count(), placement.pods().len());
        if found != expected {
            violations.push(Violation::PodCount { expected, found });
        }
        let candidates: Option<foldhash::HashSet<_>> = request
            .candidates
            .as_ref()
            .map(|hosts| hosts.iter().collect());
        let mut claimed = HashMap::<&Host, DeviceSet>::default();
        for pod in placement.pods() {
            let host = || pod.host.clone();
            let Some(node) = self.node(&pod.host) else {
                violations.push(Violation::UnknownNode(host()));
                continue;
            };
            if !request.allows(node.layout())
                || candidates
                    .as_ref()
                    .is_some_and(|hosts| !hosts.contains(&pod.host))
            {
                violations.push(Violation::ExcludedNode(host()));
            }
            if node.is_cordoned() {
                violations.push(Violation::Cordoned(host()));
            }
            if claimed.contains_key(&pod.host) && !request.node_sharing {
                violations.push(Violation::SharedNode(host()));
            }
            let own = claimed.entry(&pod.host).or_default();
            check_devices(request, pod, node, *own, &mut violations);
            *own |= pod.devices;
        }
        match request.block_size() {
            Ok(block_size) => violations.extend(self.broken_blocks(request, placement, block_size)),
            Err(refusal) => violations.push(Violation::Request(refusal)),
        }
        violations
    }

    fn broken_blocks(
        &self,
        request: &Request,
        placement: &Placement,
        block_size: usize,
    ) -> Vec<Violation> {
        let Some(level) = request
            .affinity
            .and_then(|affinity| affinity.required_level)
        else {
            return Vec::new();
        };
        // A group is known by its name together with the names above it.
        let group = |pod: &Pod| {
            let names = self.node(&pod.host)?.path().get(level..)?;
            names
                .first()
                .filter(|name| !name.is_empty())
                .and(Some(names))
        };
        let is_whole = |pods: &[Pod]| {
            pods.iter()
                .all(|pod| group(pod).is_some() && group(pod) == group(&pods[0]))
        };
        let blocks = placement.pods().chunks(block_size).enumerate();
        blocks
            .filter(|(_, pods)| !is_whole(pods))
            .map(|(block, _)| Violation::BrokenBlock { block, level })
            .collect()
    }
}

/// `own` are the node's devices that earlier pods of the job have.
fn check_devices(
    request: &Request,
    pod: &Pod,
    node: Node<'_>,
    own: DeviceSet,
    violations: &mut Vec<Violation>,
) {
    let (layout, demand) = (node.layout(), request.demand());
    if !layout.is_legal(pod.devices, demand)
        || (request.needs_whole_nodes() && pod.devices != layout.devices())
    {
        violations.push(Violation::IllegalDevices(pod.clone()));
    }
    let mut faulty = node.state().unhealthy();
    if demand.reach == Reach::Network && layout.has_network_ports() {
        faulty |= node.state().network_unhealthy();
    }
    let among = |devices: DeviceSet| {
        (!devices.is_disjoint(pod.devices))
            .then(|| Pod::new(pod.host.clone(), devices & pod.devices))
    };
    violations.extend(among(node.busy() | own).map(Violation::Busy));
    violations.extend(among(faulty).map(Violation::Faulty));
}
