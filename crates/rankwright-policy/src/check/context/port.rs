//! The devices that have a usable address.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use rankwright_inventory::{AddressList, HccnInventory, IpVersion, Node};

use super::bits;

/// One device's place in the network.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Port {
    /// Its address as a number, which is much quicker to compare and mask.
    pub(crate) bits: u128,
    version: IpVersion,
    pub(crate) device: u8,
    /// Its node's index in [`HccnInventory::nodes`].
    pub(crate) node_index: u32,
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

/// The ports of every node.
pub(super) fn all(hccn: &HccnInventory) -> impl Iterator<Item = Port> {
    device_lists(hccn).flat_map(DeviceList::ports)
}

/// A node's `deviceip`, and what decides which of its entries are ports.
#[derive(Clone, Copy)]
pub(super) struct DeviceList<'a> {
    pub(super) node: Node<'a>,
    node_index: u32,
    pub(super) list: AddressList<'a>,
    pub(super) repeats_previous: bool,
    version: Option<IpVersion>,
}

pub(super) fn device_lists(hccn: &HccnInventory) -> impl Iterator<Item = DeviceList<'_>> {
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
    pub(super) fn ports(self) -> impl Iterator<Item = Port> {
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
