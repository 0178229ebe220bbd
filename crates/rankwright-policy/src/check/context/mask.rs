//! Addresses as numbers, and their subnets.

use std::net::IpAddr;

use rankwright_inventory::{IpVersion, Netmask};

/// A netmask as bits, to put many addresses in their subnets quickly.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mask {
    pub(crate) netmask: Netmask,
    host_bits: u128,
}

impl Mask {
    pub(super) fn new(netmask: Netmask) -> Self {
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
    pub(crate) fn subnet(self, address: u128) -> u128 {
        address & !self.host_bits
    }

    /// The subnet as a message shows it, such as `10.20.0.0/24`.
    pub(crate) fn show_subnet(self, address: IpAddr) -> String {
        self.netmask
            .subnet_of(address)
            .map(|subnet| subnet.to_string())
            .unwrap_or_default()
    }

    /// What the address is to its subnet, if no host can have it. A subnet of two addresses reserves neither.
    pub(crate) fn reserved_kind(self, address: u128) -> Option<&'static str> {
        match (address & self.host_bits, self.netmask.version()) {
            _ if self.host_bits <= 1 => None,
            (0, IpVersion::V4) => Some("network"),
            (0, IpVersion::V6) => Some("subnet-router anycast"),
            (host, IpVersion::V4) if host == self.host_bits => Some("broadcast"),
            _ => None,
        }
    }
}

pub(crate) fn bits(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}
