//! The ports of the whole cluster, by address.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use rankwright_diagnostic::limits::{MAX_DEVICES, MAX_HOSTS};
use rankwright_inventory::IpVersion;

use super::Port;
use super::mask::bits;

/// Ports of one IP version, by address and then in the order of the file.
///
/// An entry is an address and a slot. A check's time follows its memory, so IPv4 gets the smaller ones.
#[derive(Debug)]
pub(super) enum PortIndex {
    V4(Vec<(u32, Slot)>),
    V6(Vec<(u128, Slot)>),
}

/// A node's index and a device in one number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot(u32);

const SLOTS_PER_NODE: u32 = MAX_DEVICES as u32;
const _: () = assert!(MAX_HOSTS * MAX_DEVICES <= u32::MAX as usize);

impl PortIndex {
    pub(super) fn new(version: Option<IpVersion>, ports: impl Iterator<Item = Port>) -> Self {
        match version {
            Some(IpVersion::V6) => Self::V6(sorted(ports, bits)),
            Some(IpVersion::V4) | None => Self::V4(sorted(ports, |address| bits(address) as u32)),
        }
    }

    /// The first port whose address, as a number, is `lowest` or more.
    pub(super) fn first_from(&self, lowest: u128) -> Option<Port> {
        match self {
            Self::V4(all) => first_from(all, lowest.try_into().ok()?).map(ipv4_port),
            Self::V6(all) => first_from(all, lowest).map(ipv6_port),
        }
    }

    /// Each later holder of an address, with the first.
    pub(super) fn clashes(&self) -> Vec<(Port, Port)> {
        match self {
            Self::V4(all) => clashes(all, ipv4_port),
            Self::V6(all) => clashes(all, ipv6_port),
        }
    }
}

fn sorted<A: Ord>(
    ports: impl Iterator<Item = Port>,
    number: impl Fn(IpAddr) -> A,
) -> Vec<(A, Slot)> {
    let mut all = Vec::new();
    ports.for_each(|port| all.push((number(port.address), Slot::of(port))));
    all.sort_unstable();
    all
}

fn first_from<A: Ord + Copy>(all: &[(A, Slot)], lowest: A) -> Option<(A, Slot)> {
    // The nodes' own addresses, which are all looked up, usually lie outside the device network.
    match (*all.first()?, *all.last()?) {
        (first, _) if lowest <= first.0 => Some(first),
        (_, last) if lowest > last.0 => None,
        _ => Some(all[all.partition_point(|entry| entry.0 < lowest)]),
    }
}

fn clashes<A: Eq + Copy>(all: &[(A, Slot)], port: fn((A, Slot)) -> Port) -> Vec<(Port, Port)> {
    let mut clashes = Vec::new();
    let mut first = 0;
    for (index, &entry) in all.iter().enumerate().skip(1) {
        if entry.0 == all[first].0 {
            clashes.push((port(entry), port(all[first])));
        } else {
            first = index;
        }
    }
    clashes
}

fn ipv4_port((address, slot): (u32, Slot)) -> Port {
    slot.port(Ipv4Addr::from_bits(address))
}

fn ipv6_port((address, slot): (u128, Slot)) -> Port {
    slot.port(Ipv6Addr::from_bits(address))
}

impl Slot {
    fn of(port: Port) -> Self {
        Self(port.node_index * SLOTS_PER_NODE + u32::from(port.device))
    }

    fn port(self, address: impl Into<IpAddr>) -> Port {
        Port {
            address: address.into(),
            device: (self.0 % SLOTS_PER_NODE) as u8,
            node_index: self.0 / SLOTS_PER_NODE,
        }
    }
}
