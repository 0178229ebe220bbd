//! Hands out subnets, and the addresses in them.
//!
//! Device n of a node goes in the subnet n modulo the number that its product needs. Nodes share
//! one such set of subnets until it is full, so that equal devices are in equal subnets.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::net::IpAddr;

use foldhash::{HashMap, HashSet};
use ipnet::{IpAddrRange, IpNet, IpSubnets, Ipv4AddrRange, Ipv6AddrRange};
use rankwright_inventory::{HccnInventory, Netmask, Node};

#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    pub(super) device_count: usize,
    pub(super) subnet_count: usize,
}

impl Shape {
    /// That of the largest subnets of which `pool` has enough for one node.
    pub(super) fn shortest_prefix_len(self, pool: IpNet) -> u8 {
        pool.prefix_len() + self.subnet_count.next_power_of_two().ilog2() as u8
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Port {
    pub(super) address: IpAddr,
    pub(super) gateway: IpAddr,
}

pub(super) struct Pool {
    shape: Shape,
    /// The sets of subnets that may still have room, in the order in which they are filled.
    open: VecDeque<Vec<IpNet>>,
    subnets: HashMap<IpNet, Subnet>,
    untouched: IpSubnets,
    /// Subnets that no new set may take.
    occupied: HashSet<IpNet>,
    gateways: HashMap<IpNet, IpAddr>,
    taken: HashSet<IpAddr>,
}

struct Subnet {
    gateway: IpAddr,
    free: IpAddrRange,
}

impl Pool {
    /// `None` if a subnet is larger than the pool, or too small for its share of one node.
    pub(super) fn new(
        pool: IpNet,
        netmask: Netmask,
        shape: Shape,
        inventory: &HccnInventory,
        reserved: &[IpAddr],
    ) -> Option<Self> {
        let share = shape.device_count / shape.subnet_count;
        usable(netmask.subnet_of(pool.addr())?).nth(share)?;

        let mut this = Self {
            shape,
            open: VecDeque::new(),
            subnets: HashMap::default(),
            untouched: pool.subnets(netmask.prefix_len()).ok()?,
            occupied: reserved
                .iter()
                .filter_map(|&address| netmask.subnet_of(address))
                .collect(),
            gateways: HashMap::default(),
            taken: reserved.iter().copied().collect(),
        };
        let (mut seen_sets, mut seen_lists) = (HashSet::default(), HashSet::default());
        for node in inventory.nodes() {
            this.taken
                .extend(node.devices().iter().chain(node.detect_addresses().iter()));
            this.occupied.extend(
                node.devices()
                    .iter()
                    .filter_map(|address| netmask.subnet_of(address)),
            );
            if seen_lists.insert(node.gateways().span()) {
                for gateway in node.gateways().iter() {
                    this.taken.insert(gateway);
                    this.gateways
                        .entry(netmask.subnet_of(gateway)?)
                        .or_insert(gateway);
                }
            }
            let set = subnets_of(node, netmask, shape)
                .filter(|set| set.iter().all(|subnet| pool.contains(subnet)));
            this.open
                .extend(set.filter(|set| seen_sets.insert(set.clone())));
        }
        Some(this)
    }

    /// The ports of one more node, or `None` if the pool is used up.
    pub(super) fn next_node(&mut self) -> Option<Vec<Port>> {
        loop {
            let set = self.open.pop_front().or_else(|| self.new_set())?;
            let ports: Option<Vec<Port>> = set
                .iter()
                .cycle()
                .take(self.shape.device_count)
                .map(|&subnet| self.next_port(subnet))
                .collect();
            if ports.is_some() {
                self.open.push_front(set);
                return ports;
            }
        }
    }

    fn new_set(&mut self) -> Option<Vec<IpNet>> {
        let free = self
            .untouched
            .by_ref()
            .filter(|subnet| !self.occupied.contains(subnet));
        let set: Vec<IpNet> = free.take(self.shape.subnet_count).collect();
        (set.len() == self.shape.subnet_count).then_some(set)
    }

    fn next_port(&mut self, subnet: IpNet) -> Option<Port> {
        let is_free = |address: &IpAddr| !self.taken.contains(address);
        let Subnet { gateway, free } = match self.subnets.entry(subnet) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let mut free = usable(subnet);
                let gateway = self
                    .gateways
                    .get(&subnet)
                    .copied()
                    .or_else(|| free.find(is_free))?;
                new.insert(Subnet { gateway, free })
            }
        };
        Some(Port {
            address: free.find(is_free)?,
            gateway: *gateway,
        })
    }
}

/// The distinct subnets of a node's first devices, if it has as many as `shape` asks.
fn subnets_of(node: Node<'_>, netmask: Netmask, shape: Shape) -> Option<Vec<IpNet>> {
    let first_devices = node.devices().iter().take(shape.subnet_count);
    let set: Vec<IpNet> = first_devices
        .map(|address| netmask.subnet_of(address))
        .collect::<Option<_>>()?;
    (set.iter().collect::<HashSet<_>>().len() == shape.subnet_count).then_some(set)
}

/// All but a subnet's first and last address, which ipnet leaves out for IPv4 only.
fn usable(subnet: IpNet) -> IpAddrRange {
    let mut all: IpAddrRange = match subnet {
        IpNet::V4(subnet) => Ipv4AddrRange::new(subnet.network(), subnet.broadcast()).into(),
        IpNet::V6(subnet) => Ipv6AddrRange::new(subnet.network(), subnet.broadcast()).into(),
    };
    all.next();
    all.next_back();
    all
}
