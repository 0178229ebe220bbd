use std::collections::BTreeMap;
use std::net::IpAddr;

use super::PrepareError;
use crate::alloc::{Cluster, DeviceSet, Layout, MAX_DEVICES};
use crate::inventory::HccnInventory;
use crate::launch::{Accelerator, Launcher, Node};
use crate::policy::{Checker, Product};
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
    /// `None` if nothing is known of the devices, so that the node has as many as a job asks.
    layout: Option<Layout>,
    login: Host,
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
        for node in inventory.nodes() {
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
            members.insert(
                node.host().parse()?,
                Member {
                    layout,
                    login: node.login_host().parse()?,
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
                layout,
                login: host.clone(),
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
        // The fabric may know a node by the address to log in at, and not by the inventory's name.
        let known_name = |(host, member): (Host, Member)| match fabric.find(&host) {
            None if fabric.find(&member.login).is_some() => (member.login.clone(), member),
            _ => (host, member),
        };
        self.members = self.members.into_iter().map(known_name).collect();
        self.fabric = Some(fabric);
        self
    }

    /// Gives the nodes' layouts, faults and running jobs. Nodes that `cluster` lacks are not used.
    #[must_use]
    pub fn with_cluster(mut self, cluster: Cluster) -> Self {
        self.snapshot = Some(cluster);
        self
    }

    /// The hosts, in address and name order.
    pub fn hosts(&self) -> impl ExactSizeIterator<Item = &Host> {
        self.members.keys()
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.members.len()
    }

    /// The allocator's view of the nodes, for a job of so many devices on each.
    pub(super) fn cluster(&self, devices_per_node: usize) -> Result<Cluster, PrepareError> {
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

    /// One of the pool's nodes as `launcher` is to be given it.
    pub(super) fn node(&self, host: &Host, devices: DeviceSet, launcher: Launcher) -> Node {
        let member = &self.members[host];
        // Slurm knows its nodes by name. The others log in.
        let reached_at = if launcher == Launcher::Slurm {
            host
        } else {
            &member.login
        };
        let node = Node::new(reached_at.clone(), devices)
            .with_device_addresses(member.device_addresses.iter().copied());
        member
            .login
            .address()
            .or(host.address())
            .into_iter()
            .fold(node, Node::with_address)
    }
}

/// The built-in layout that a product names, for its number of devices.
///
/// # Errors
///
/// If there is none.
pub fn layout_of(product: &Product) -> Result<Layout, PrepareError> {
    let (name, device_count) = (product.layout(), product.device_count());
    Layout::builtin(name)
        .filter(|layout| layout.device_count() == device_count)
        .or_else(|| Layout::builtin(&format!("{name}/{device_count}")))
        .ok_or_else(|| PrepareError::UnknownLayout {
            product: product.id().to_owned(),
            layout: name.to_owned(),
            device_count,
        })
}

/// Layouts already built, since thousands of nodes share a few.
#[derive(Default)]
struct Layouts(BTreeMap<String, Layout>);

impl Layouts {
    fn of_product(&mut self, product: &Product) -> Result<Layout, PrepareError> {
        self.get_or_build(product.id().to_owned(), || layout_of(product))
    }

    fn flat(&mut self, device_count: usize) -> Result<Layout, PrepareError> {
        self.get_or_build(format!("flat/{device_count}"), || {
            Ok(Layout::flat(device_count)?)
        })
    }

    fn get_or_build(
        &mut self,
        key: String,
        build: impl FnOnce() -> Result<Layout, PrepareError>,
    ) -> Result<Layout, PrepareError> {
        if !self.0.contains_key(&key) {
            self.0.insert(key.clone(), build()?);
        }
        Ok(self.0[&key].clone())
    }
}
