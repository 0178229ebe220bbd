use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;
use rankwright_diagnostic::Span;

use super::address_table::Entries;
use super::{AddressList, Content, DscpTc, HccnInventory, Netmask, PfcBitmap, UNSET};
use crate::inventory::{Assignment, Place};
use crate::key::Key;
use crate::{Host, Variable};

/// One host of `[hccn]`, with the values that it gets from its line and its groups.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) hccn: &'a HccnInventory,
    pub(super) index: usize,
}

impl<'a> Node<'a> {
    /// The name or address that the inventory lists.
    #[inline]
    pub fn host(self) -> &'a str {
        self.inventory_host().name()
    }

    /// Where the host, or the range that it belongs to, is written.
    pub fn span(self) -> Span {
        self.hccn.nodes[self.index].span
    }

    /// The name or address to connect to: `ansible_host` if it is set, else the host.
    #[inline]
    pub fn login_host(self) -> &'a str {
        self.login().value().unwrap_or_else(|| self.host())
    }

    /// The account to log in with: `ansible_ssh_user`, else `ansible_user`.
    #[inline]
    pub fn user(self) -> Setting<&'a str> {
        self.name_of(Key::SshUser).or(self.name_of(Key::User))
    }

    /// `rankwright_product`, the name of the node's product.
    pub fn product(self) -> Setting<&'a str> {
        self.name_of(Key::Product)
    }

    /// `deviceip`: the address of each device, in the order of their ids.
    #[inline]
    pub fn devices(self) -> AddressList<'a> {
        self.list(Key::Devices)
    }

    /// `detectip`: the address that each device probes to learn that its link is up.
    #[inline]
    pub fn detect_addresses(self) -> AddressList<'a> {
        self.list(Key::Detect)
    }

    /// `gateways`.
    #[inline]
    pub fn gateways(self) -> AddressList<'a> {
        self.list(Key::Gateways)
    }

    /// The gateway that a device with this address gets: the first that is in its subnet.
    pub fn gateway_for(self, address: IpAddr) -> Option<IpAddr> {
        let subnet = self.netmask().value()?.subnet_of(address)?;
        self.hccn
            .gateways
            .get(&(self.content_index(Key::Gateways), subnet))
            .copied()
    }

    /// `netmask`.
    #[inline]
    pub fn netmask(self) -> Setting<Netmask> {
        self.setting(Key::Netmask, |content| {
            if let Content::Netmask(mask) = content {
                Some(*mask)
            } else {
                None
            }
        })
    }

    /// `bitmap`: the queues that have priority flow control.
    #[inline]
    pub fn bitmap(self) -> Setting<PfcBitmap> {
        self.setting(Key::Bitmap, |content| {
            if let Content::Bitmap(bitmap) = content {
                Some(*bitmap)
            } else {
                None
            }
        })
    }

    /// `dscp_tc`: the traffic class of RoCE's packets.
    #[inline]
    pub fn dscp_tc(self) -> Setting<DscpTc> {
        self.setting(Key::DscpTc, |content| {
            if let Content::DscpTc(mapping) = content {
                Some(*mapping)
            } else {
                None
            }
        })
    }

    /// `common_network`: the destinations that are routed through the gateway.
    #[inline]
    pub fn common_network(self) -> Setting<IpNet> {
        self.setting(Key::CommonNetwork, |content| {
            if let Content::Network(network) = content {
                Some(*network)
            } else {
                None
            }
        })
    }

    /// `roce_port`.
    #[inline]
    pub fn roce_port(self) -> Setting<u16> {
        self.setting(Key::RocePort, |content| {
            if let Content::Port(port) = content {
                Some(*port)
            } else {
                None
            }
        })
    }

    /// Any variable, as it is for this node.
    pub fn variable(self, name: &str) -> Option<Variable<'a>> {
        self.inventory_host().variable(name)
    }

    /// The same host in the whole inventory, for its groups and its port.
    pub fn inventory_host(self) -> Host<'a> {
        self.hccn
            .inventory
            .host_at(self.hccn.nodes[self.index].host as usize)
    }

    #[inline]
    pub(super) fn login(self) -> Setting<&'a str> {
        self.name_of(Key::SshHost).or(self.name_of(Key::Host))
    }

    #[inline]
    fn name_of(self, key: Key) -> Setting<&'a str> {
        self.setting(key, |content| {
            if let Content::Name(name) = content {
                Some(&**name)
            } else {
                None
            }
        })
    }

    #[inline]
    fn setting<T>(self, key: Key, extract: impl FnOnce(&'a Content) -> Option<T>) -> Setting<T> {
        let (content, assignment) = self.reading(key);
        Setting {
            value: extract(content),
            span: assignment.map(|assignment| assignment.value),
            is_unreadable: matches!(content, Content::Unreadable),
            is_inherited: assignment.is_some_and(|assignment| assignment.place == Place::OwnLine),
        }
    }

    #[inline]
    fn list(self, key: Key) -> AddressList<'a> {
        let (content, assignment) = self.reading(key);
        let entries = match content {
            Content::Addresses(extent) => self.hccn.addresses.get(extent),
            _ => Entries::NONE,
        };
        AddressList {
            text: self.hccn.inventory.text(),
            span: assignment.map_or_else(|| self.span(), |assignment| assignment.value),
            entries,
        }
    }

    #[inline]
    fn reading(self, key: Key) -> (&'a Content, Option<&'a Assignment>) {
        let index = self.hccn.columns[key as usize].get(self.index);
        let reading = self.hccn.readings[index as usize];
        let assignments = &self.hccn.inventory.assignments;
        (
            &self.hccn.contents[reading.content as usize],
            assignments
                .get(reading.assignment as usize)
                .filter(|_| index != UNSET),
        )
    }

    /// Nodes that have the same number have the same value. The reverse need not hold.
    pub(super) fn content_index(self, key: Key) -> u32 {
        self.hccn.readings[self.hccn.columns[key as usize].get(self.index) as usize].content
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node")
            .field("host", &self.host())
            .field("devices", &self.devices())
            .finish_non_exhaustive()
    }
}

/// A variable of a [`Node`], which may be absent, empty or unreadable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Setting<T> {
    value: Option<T>,
    span: Option<Span>,
    is_unreadable: bool,
    is_inherited: bool,
}

impl<T> Setting<T> {
    /// The value, if one is written and can be read.
    pub fn value(self) -> Option<T> {
        self.value
    }

    /// The value that the device ends up with: the default if none is written, and `None` if it cannot be read.
    pub fn effective(self) -> Option<T>
    where
        T: Default,
    {
        (!self.is_unreadable).then(|| self.value.unwrap_or_default())
    }

    /// Where the value is written, even if it is empty.
    pub fn span(&self) -> Option<Span> {
        self.span
    }

    /// Whether something is written that is not a value of this kind.
    pub fn is_unreadable(&self) -> bool {
        self.is_unreadable
    }

    /// Whether it comes from a group's `:vars` section, not from the host's line.
    pub fn is_inherited(&self) -> bool {
        self.is_inherited
    }

    fn or(self, other: Self) -> Self {
        if self.span.is_some() { self } else { other }
    }
}
