use std::collections::BTreeMap;
use std::net::IpAddr;

use super::PrepareError;
use super::layouts::Layouts;
use crate::alloc::{Cluster, DeviceSet, Layout, MAX_DEVICES};
use crate::inventory::HccnInventory;
use crate::launch::{Accelerator, Launcher, Node};
use crate::order;
use crate::policy::Checker;
use crate::topology::{Fabric, Host, HostList};

/// The nodes that a job may use: what they are, how they are wired, and what is busy.
#[derive(Clone, Debug)]
pub struct Pool {
    /// In address and name order, so that a choice does not depend on the order of the input.
    members: BTreeMap<Host, Member>,
    pub(super) accelerator: Accelerator,
    pub(super) fabric: Option<Fabric>,
    snapshot: Option<Cluster>,
}

#[derive(Clone, Debug)]
struct Member {
    /// Where the node is in the user's list.
    position: usize,
    listed_as: Host,
    /// Where to log in. Other files may know the node by this or by its name in the list.
    login: Host,
    /// `None` if nothing is known of the devices, so that the node has as many as a job asks.
    layout: Option<Layout>,
    device_addresses: Vec<IpAddr>,
}

impl Pool {
    /// The nodes of a checked inventory, each of the product that `checker` takes it for.
    ///
    /// # Errors
    ///
    /// If a host is no name or address, or a product's layout is unknown.
    pub fn from_inventory(
        inventory: &HccnInventory,
        checker: &Checker,
    ) -> Result<Self, PrepareError> {
        let mut layouts = Layouts::default();
        let mut members = BTreeMap::new();
        for (position, node) in inventory.nodes().enumerate() {
            let devices = node.devices();
            let layout = match checker.product_of(node) {
                Some(product) => Some(layouts.of_product(product)?),
                None if devices.is_empty() => None,
                None => Some(layouts.flat(devices.len())?),
            };
            let device_addresses = if devices.is_whole() {
                devices.iter().collect()
            } else {
                Vec::new()
            };
            let (listed_as, login): (Host, Host) =
                (node.host().parse()?, node.login_host().parse()?);
            members.insert(
                listed_as.clone(),
                Member {
                    position,
                    listed_as,
                    login,
                    layout,
                    device_addresses,
                },
            );
        }
        Ok(Self {
            members,
            accelerator: Accelerator::Ascend,
            fabric: None,
            snapshot: None,
        })
    }

    /// GPU nodes with no affinity between their devices. A host's slots are its number of devices.
    ///
    /// # Errors
    ///
    /// If a layout cannot be made for a host's slots.
    pub fn from_hosts(list: &HostList) -> Result<Self, PrepareError> {
        let mut layouts = Layouts::default();
        let mut members = BTreeMap::new();
        for (index, host) in list.hosts().iter().enumerate() {
            let layout = match list.slots(index) {
                Some(0) => continue,
                // An MPI hostfile may count cores.
                slots => slots
                    .map(|slots| layouts.flat(slots.min(MAX_DEVICES)))
                    .transpose()?,
            };
            members.entry(host.clone()).or_insert_with(|| Member {
                position: index,
                listed_as: host.clone(),
                login: host.clone(),
                layout,
                device_addresses: Vec::new(),
            });
        }
        Ok(Self {
            members,
            accelerator: Accelerator::Cuda,
            fabric: None,
            snapshot: None,
        })
    }

    /// Says how the devices of every node are linked.
    #[must_use]
    pub fn with_layout(mut self, layout: &Layout) -> Self {
        self.members
            .values_mut()
            .for_each(|member| member.layout = Some(layout.clone()));
        self
    }

    /// Says what kind the devices are.
    #[must_use]
    pub fn with_accelerator(mut self, accelerator: Accelerator) -> Self {
        self.accelerator = accelerator;
        self
    }

    /// Gives the switch fabric, which serves both to choose nodes and to order them.
    #[must_use]
    pub fn with_fabric(mut self, fabric: Fabric) -> Self {
        self.fabric = Some(fabric);
        self.renamed()
    }

    /// Gives the nodes' layouts, faults and running jobs. Nodes that `cluster` lacks are not used.
    #[must_use]
    pub fn with_cluster(mut self, cluster: Cluster) -> Self {
        self.snapshot = Some(cluster);
        self.renamed()
    }

    /// The hosts, in address and name order.
    pub fn hosts(&self) -> impl ExactSizeIterator<Item = &Host> {
        self.members.keys()
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.members.len()
    }

    /// Calls each node by whichever of its two names the snapshot knows, or else the fabric.
    fn renamed(mut self) -> Self {
        let in_snapshot = |host: &&Host| {
            self.snapshot
                .as_ref()
                .is_some_and(|cluster| cluster.node(host).is_some())
        };
        let in_fabric = |host: &&Host| {
            self.fabric
                .as_ref()
                .is_some_and(|fabric| fabric.find(host).is_some())
        };
        let mut members = BTreeMap::new();
        for member in std::mem::take(&mut self.members).into_values() {
            let names = || {
                [&member.listed_as, &member.login]
                    .into_iter()
                    .filter(|name| !members.contains_key(*name))
            };
            let name = names()
                .find(in_snapshot)
                .or_else(|| names().find(in_fabric));
            members.insert(name.unwrap_or(&member.listed_as).clone(), member);
        }
        Self { members, ..self }
    }

    /// The same request, with the hosts whose ranks it keeps called as the pool calls them.
    pub(super) fn in_own_names(&self, request: &order::Request) -> order::Request {
        let own_names: BTreeMap<&Host, &Host> = (self.members.iter())
            .flat_map(|(name, member)| [(&member.login, name), (&member.listed_as, name)])
            .collect();
        let own_name = |host: &Host| own_names.get(host).copied().unwrap_or(host).clone();
        let renamed = request
            .clone()
            .with_previous(request.previous().iter().map(own_name));
        request
            .first()
            .map(own_name)
            .into_iter()
            .fold(renamed, order::Request::with_first)
    }

    /// Where a node is in the user's list.
    pub(super) fn position(&self, host: &Host) -> usize {
        self.members[host].position
    }

    /// The allocator's view of the nodes, for a job of so many devices on each.
    pub(super) fn cluster(&self, devices_per_node: usize) -> Result<Cluster, PrepareError> {
        self.check_names()?;
        self.check_layouts()?;
        let mut cluster = self.snapshot.clone().unwrap_or_default();
        if self.snapshot.is_none() {
            let just_enough = Layout::flat(devices_per_node)?;
            for (host, member) in &self.members {
                cluster.add_node(host.clone(), member.layout.as_ref().unwrap_or(&just_enough))?;
            }
        }
        if let Some(fabric) = &self.fabric {
            cluster.set_fabric(fabric);
        }
        Ok(cluster)
    }

    fn check_names(&self) -> Result<(), PrepareError> {
        let mut first_names = BTreeMap::new();
        for host in self.hosts() {
            let node = self
                .fabric
                .as_ref()
                .and_then(|fabric| fabric.find(host))
                .unwrap_or(host);
            if let Some(first) = first_names.insert(node.as_str().to_ascii_lowercase(), host) {
                return Err(PrepareError::SameNode(first.clone(), host.clone()));
            }
        }
        Ok(())
    }

    /// A snapshot may refine a layout, as `atlas-300i-card` does `atlas-300i`. A flat one says nothing.
    fn check_layouts(&self) -> Result<(), PrepareError> {
        let mismatch = self.members.iter().find_map(|(host, member)| {
            let expected = member.layout.as_ref()?.name();
            let found = self.snapshot.as_ref()?.node(host)?.layout().name();
            (!expected.starts_with("flat/") && !found.starts_with(expected)).then(|| {
                PrepareError::LayoutMismatch {
                    host: host.clone(),
                    expected: expected.to_owned(),
                    found: found.to_owned(),
                }
            })
        });
        mismatch.map_or(Ok(()), Err)
    }

    /// One of the pool's nodes as `launcher` is to be given it.
    pub(super) fn node(&self, host: &Host, devices: DeviceSet, launcher: Launcher) -> Node {
        let member = &self.members[host];
        // Slurm knows its nodes only by name.
        let needs_name = launcher == Launcher::Slurm && member.login.address().is_some();
        let reached_at = if needs_name {
            &member.listed_as
        } else {
            &member.login
        };
        let node = Node::new(reached_at.clone(), devices)
            .with_device_addresses(member.device_addresses.iter().copied());
        member
            .login
            .address()
            .or(member.listed_as.address())
            .into_iter()
            .fold(node, Node::with_address)
    }
}
