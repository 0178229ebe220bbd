//! One node at a time, as the rules see it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use rankwright_inventory::{AddressList, HccnInventory, IpVersion, Node};

use super::{Mask, bits};
use crate::Product;

/// A node, and what several rules need to know of it.
#[derive(Debug)]
pub(crate) struct Member<'a, 'p> {
    pub(crate) node: Node<'a>,
    pub(crate) product: Option<&'a Product>,
    pub(crate) mask: Option<Mask>,
    pub(crate) login_host: &'a str,
    pub(crate) login_address: Option<IpAddr>,
    pub(crate) devices: AddressList<'a>,
    pub(crate) detect: AddressList<'a>,
    pub(crate) gateways: AddressList<'a>,
    /// Whether it gets the very same `deviceip` as the node before, from a range or a group.
    /// It then has no ports, so that a million such nodes cost little.
    pub(crate) repeats_previous: bool,
    /// The devices that have a usable address of the cluster's IP version.
    /// The rest are reported once, and other rules leave them alone.
    pub(crate) ports: &'p [Port],
}

/// One device's place in the network.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Port {
    /// Its address as a number, which is much quicker to compare and mask.
    pub(crate) bits: u128,
    version: IpVersion,
    pub(crate) device: u8,
    /// Its node's position in the file.
    pub(crate) node_index: u32,
}

impl Member<'_, '_> {
    pub(crate) fn are_all_devices_usable(&self) -> bool {
        self.ports.len() == self.devices.len()
    }
}

impl Port {
    pub(crate) fn address(self) -> IpAddr {
        match self.version {
            IpVersion::V4 => Ipv4Addr::from_bits(self.bits as u32).into(),
            IpVersion::V6 => Ipv6Addr::from_bits(self.bits).into(),
        }
    }

    pub(crate) fn has(self, address: IpAddr) -> bool {
        bits(address) == self.bits && IpVersion::from(address) == self.version
    }
}

/// Visits the nodes in the order of the file. Making each afresh is quicker than keeping them all.
pub(super) fn for_each<'a>(
    hccn: &'a HccnInventory,
    products: &[Option<&'a Product>],
    mut visit: impl FnMut(&Member<'a, '_>),
) {
    let mut ports = Vec::new();
    for (devices, &product) in device_lists(hccn).zip(products) {
        ports.clear();
        devices.ports().for_each(|port| ports.push(port));
        let login_host = devices.node.login_host();
        visit(&Member {
            node: devices.node,
            product,
            mask: devices.node.netmask().value().map(Mask::new),
            login_host,
            login_address: login_host.parse().ok(),
            devices: devices.list,
            detect: devices.node.detect_addresses(),
            gateways: devices.node.gateways(),
            repeats_previous: devices.repeats_previous,
            ports: &ports,
        });
    }
}

/// The ports of every member.
pub(super) fn ports(hccn: &HccnInventory) -> impl Iterator<Item = Port> {
    device_lists(hccn).flat_map(DeviceList::ports)
}

#[derive(Clone, Copy)]
struct DeviceList<'a> {
    node: Node<'a>,
    node_index: u32,
    list: AddressList<'a>,
    repeats_previous: bool,
    version: Option<IpVersion>,
}

fn device_lists(hccn: &HccnInventory) -> impl Iterator<Item = DeviceList<'_>> {
    let mut previous: Option<AddressList<'_>> = None;
    hccn.nodes().zip(0..).map(move |(node, node_index)| {
        let list = node.devices();
        let repeats_previous = previous.replace(list).is_some_and(|previous| {
            previous.span() == list.span()
                && !list.is_empty()
                && previous.indexed().eq(list.indexed())
        });
        DeviceList {
            node,
            node_index,
            list,
            repeats_previous,
            version: hccn.ip_version(),
        }
    })
}

impl DeviceList<'_> {
    fn ports(self) -> impl Iterator<Item = Port> {
        let wanted = self.version.filter(|_| !self.repeats_previous);
        self.list
            .indexed()
            .filter(move |&(_, address)| {
                wanted == Some(IpVersion::from(address)) && unusable_kind(address).is_none()
            })
            .map(move |(device, address)| Port {
                bits: bits(address),
                version: address.into(),
                device: device as u8,
                node_index: self.node_index,
            })
    }
}

/// What the address is, if no port on any network can have it.
pub(crate) fn unusable_kind(address: IpAddr) -> Option<&'static str> {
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
