//! What the rules look at.

mod mask;
mod member;
mod port;
mod sorted_addresses;

use std::net::IpAddr;
use std::sync::OnceLock;

use rankwright_diagnostic::Span;
use rankwright_inventory::{HccnInventory, Node};

use crate::Product;
pub(super) use mask::{Mask, bits};
pub(super) use member::Member;
pub(super) use port::{Port, unusable_kind};
use sorted_addresses::SortedAddresses;

const USUAL_DEVICE_COUNT: usize = 8;
const MAX_RESERVED_PORTS: usize = 1 << 20;

/// What a [`Check`](crate::Check) looks at: an inventory, and the product of each of its nodes.
#[derive(Debug)]
pub struct Context<'a> {
    hccn: &'a HccnInventory,
    products: Vec<Option<&'a Product>>,
    addresses: SortedAddresses,
    /// Every port, by address and then in the order of the file. Only findings need it.
    ports: OnceLock<Vec<Port>>,
}

impl<'a> Context<'a> {
    pub(super) fn new(hccn: &'a HccnInventory, products: Vec<Option<&'a Product>>) -> Self {
        let addresses = port::all(hccn).map(|port| port.bits);
        let likely_count = (hccn.nodes().len() * USUAL_DEVICE_COUNT).min(MAX_RESERVED_PORTS);
        Self {
            hccn,
            products,
            addresses: SortedAddresses::new(hccn.ip_version(), addresses, likely_count),
            ports: OnceLock::new(),
        }
    }

    /// The inventory.
    pub fn hccn(&self) -> &'a HccnInventory {
        self.hccn
    }

    /// Each node with its product, if it has one.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (Node<'a>, Option<&'a Product>)> {
        self.hccn.nodes().zip(self.products.iter().copied())
    }

    pub(super) fn for_each_member(&self, visit: impl FnMut(&Member<'a, '_>)) {
        member::for_each(self.hccn, &self.products, visit);
    }

    /// The addresses that several ports have, as numbers.
    pub(super) fn repeated_addresses(&self) -> Vec<u128> {
        self.addresses.repeated()
    }

    /// The first port that has this address.
    pub(super) fn port_at(&self, address: IpAddr) -> Option<Port> {
        let number = bits(address);
        if self.addresses.first_from(number) != Some(number) {
            return None;
        }
        let ports = self.ports();
        let first = ports.get(ports.partition_point(|port| port.bits < number))?;
        first.has(address).then_some(*first)
    }

    /// Whether any device is in the subnet of this address.
    pub(super) fn has_devices_near(&self, address: IpAddr, mask: Mask) -> bool {
        let subnet = mask.subnet(bits(address));
        self.addresses
            .first_from(subnet)
            .is_some_and(|number| mask.subnet(number) == subnet)
    }

    pub(super) fn product_of(&self, port: Port) -> Option<&'a Product> {
        self.products[port.node_index as usize]
    }

    pub(super) fn span_of(&self, port: Port) -> Span {
        self.node_of(port).map_or_else(Span::default, |node| {
            node.devices().span_of(port.device.into())
        })
    }

    /// Such as "device 3 of 192.0.2.11".
    pub(super) fn name_of(&self, port: Port) -> String {
        let host = self.node_of(port).map_or("", Node::host);
        format!("device {} of {host}", port.device)
    }

    fn ports(&self) -> &[Port] {
        self.ports.get_or_init(|| {
            let mut ports: Vec<Port> = port::all(self.hccn).collect();
            ports.sort_by_key(|port| port.bits);
            ports
        })
    }

    fn node_of(&self, port: Port) -> Option<Node<'a>> {
        self.hccn.node(port.node_index as usize)
    }
}
