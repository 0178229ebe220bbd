use std::net::IpAddr;
use std::ops::Range;

use rankwright_diagnostic::Span;
use rankwright_inventory::{HccnInventory, IpVersion, Netmask, Node};

use crate::Product;

const MAX_RESERVED_PORTS: usize = 1 << 20;

/// What a [`Check`](crate::Check) looks at: an inventory, and the product of each of its nodes.
#[derive(Debug)]
pub struct Context<'a> {
    hccn: &'a HccnInventory,
    members: Vec<Member<'a>>,
    /// The devices that have a usable address of the cluster's IP version, node by node.
    /// The rest are reported once, and other rules leave them alone.
    ports: Vec<Port>,
    /// Indices into `ports`, by address and then in the order of the file.
    by_address: Vec<u32>,
}

/// A node, and what several rules need to know of it.
#[derive(Debug)]
pub(super) struct Member<'a> {
    pub(super) node: Node<'a>,
    pub(super) product: Option<&'a Product>,
    pub(super) mask: Option<Mask>,
    /// Whether it gets the very same `deviceip` as the node before, from a range or a group.
    /// It then has no ports, so that a million such nodes cost little.
    pub(super) repeats_previous: bool,
    ports: Range<u32>,
}

/// One device's place in the network.
#[derive(Debug, Clone, Copy)]
pub(super) struct Port {
    pub(super) address: IpAddr,
    pub(super) device: u8,
    member: u32,
}

/// A netmask as bits, to put many addresses in their subnets quickly.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mask {
    pub(super) netmask: Netmask,
    host_bits: u128,
}

impl<'a> Context<'a> {
    pub(super) fn new(hccn: &'a HccnInventory, products: Vec<Option<&'a Product>>) -> Self {
        let mut members: Vec<Member<'a>> = Vec::with_capacity(products.len());
        let usual_count = products
            .iter()
            .flatten()
            .map(|product| product.device_count())
            .sum::<usize>();
        let mut ports = Vec::with_capacity(usual_count.min(MAX_RESERVED_PORTS));
        for (node, product) in hccn.nodes().zip(products) {
            let devices = node.devices();
            let repeats_previous = members
                .last()
                .map(|previous| previous.node.devices())
                .is_some_and(|previous| {
                    previous.span() == devices.span()
                        && !devices.is_empty()
                        && previous.indexed().eq(devices.indexed())
                });
            let (start, member) = (ports.len() as u32, members.len() as u32);
            if !repeats_previous {
                let usable = devices.indexed().filter(|&(_, address)| {
                    hccn.ip_version() == Some(IpVersion::from(address))
                        && unusable_kind(address).is_none()
                });
                ports.extend(usable.map(|(device, address)| Port {
                    address,
                    device: device as u8,
                    member,
                }));
            }
            let mask = node.netmask().value().map(Mask::new);
            members.push(Member {
                node,
                product,
                mask,
                repeats_previous,
                ports: start..ports.len() as u32,
            });
        }
        let mut by_address: Vec<u32> = (0..ports.len() as u32).collect();
        by_address.sort_by_key(|&port| bits(ports[port as usize].address));
        Self {
            hccn,
            members,
            ports,
            by_address,
        }
    }

    /// The inventory.
    pub fn hccn(&self) -> &'a HccnInventory {
        self.hccn
    }

    /// Each node with its product, if it has one.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (Node<'a>, Option<&'a Product>)> {
        self.members
            .iter()
            .map(|member| (member.node, member.product))
    }

    pub(super) fn members(&self) -> &[Member<'a>] {
        &self.members
    }

    pub(super) fn ports_of(&self, member: &Member<'_>) -> &[Port] {
        &self.ports[member.ports.start as usize..member.ports.end as usize]
    }

    pub(super) fn member_of(&self, port: Port) -> &Member<'a> {
        &self.members[port.member as usize]
    }

    /// Every port, by address and then in the order of the file.
    pub(super) fn ports_by_address(&self) -> impl Iterator<Item = Port> {
        self.by_address
            .iter()
            .map(|&port| self.ports[port as usize])
    }

    /// The first port that has this address.
    pub(super) fn port_at(&self, address: IpAddr) -> Option<Port> {
        self.first_port_from(bits(address))
            .filter(|port| port.address == address)
    }

    /// Whether any device is in the subnet of this address.
    pub(super) fn has_devices_near(&self, address: IpAddr, mask: Mask) -> bool {
        let subnet = mask.subnet(address);
        self.first_port_from(subnet)
            .is_some_and(|port| mask.subnet(port.address) == subnet)
    }

    pub(super) fn span_of(&self, port: Port) -> Span {
        self.member_of(port)
            .node
            .devices()
            .span_of(port.device.into())
    }

    /// Such as "device 3 of 192.0.2.11".
    pub(super) fn name_of(&self, port: Port) -> String {
        format!(
            "device {} of {}",
            port.device,
            self.member_of(port).node.host()
        )
    }

    fn first_port_from(&self, lowest: u128) -> Option<Port> {
        // The nodes' own addresses, which are all looked up, usually lie outside the device network.
        let port_at = |end: Option<&u32>| end.map(|&port| self.ports[port as usize]);
        match (
            port_at(self.by_address.first())?,
            port_at(self.by_address.last())?,
        ) {
            (first, _) if lowest <= bits(first.address) => return Some(first),
            (_, last) if lowest > bits(last.address) => return None,
            _ => {}
        }
        let index = self
            .by_address
            .partition_point(|&port| bits(self.ports[port as usize].address) < lowest);
        self.by_address
            .get(index)
            .map(|&port| self.ports[port as usize])
    }
}

impl Port {
    /// Its node's position in the file.
    pub(super) fn node_index(self) -> u32 {
        self.member
    }
}

impl Mask {
    fn new(netmask: Netmask) -> Self {
        let all = if netmask.version() == IpVersion::V4 {
            u32::MAX.into()
        } else {
            u128::MAX
        };
        Self {
            netmask,
            host_bits: all.unbounded_shr(netmask.prefix_len().into()),
        }
    }

    /// A number that two addresses share if they are in one subnet.
    pub(super) fn subnet(self, address: IpAddr) -> u128 {
        bits(address) & !self.host_bits
    }

    /// The subnet as a message shows it, such as `10.20.0.0/24`.
    pub(super) fn show_subnet(self, address: IpAddr) -> String {
        self.netmask
            .subnet_of(address)
            .map(|subnet| subnet.to_string())
            .unwrap_or_default()
    }

    /// What the address is to its subnet, if no host can have it. A subnet of two addresses reserves neither.
    pub(super) fn reserved_kind(self, address: IpAddr) -> Option<&'static str> {
        match (bits(address) & self.host_bits, address) {
            _ if self.host_bits <= 1 => None,
            (0, IpAddr::V4(_)) => Some("network"),
            (0, IpAddr::V6(_)) => Some("subnet-router anycast"),
            (host, IpAddr::V4(_)) if host == self.host_bits => Some("broadcast"),
            _ => None,
        }
    }
}

/// What the address is, if no port on any network can have it.
pub(super) fn unusable_kind(address: IpAddr) -> Option<&'static str> {
    match address {
        _ if address.is_multicast() => Some("a multicast address"),
        _ if address.is_loopback() => Some("a loopback address"),
        _ if address.is_unspecified() => Some("the unspecified address"),
        IpAddr::V4(address) if address.is_broadcast() => Some("the broadcast address"),
        IpAddr::V6(address) if address.to_ipv4_mapped().is_some() => {
            Some("an IPv4 address in IPv6 form")
        }
        _ => None,
    }
}

fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}
