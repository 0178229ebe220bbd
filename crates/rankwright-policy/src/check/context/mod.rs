//! What the rules look at.

mod index;
mod mask;
mod member;

use std::net::IpAddr;

use rankwright_diagnostic::Span;
use rankwright_inventory::{HccnInventory, Node};

use crate::Product;
use index::PortIndex;
pub(super) use mask::Mask;
use mask::bits;
pub(super) use member::{Member, Port, unusable_kind};

/// What a [`Check`](crate::Check) looks at: an inventory, and the product of each of its nodes.
#[derive(Debug)]
pub struct Context<'a> {
    hccn: &'a HccnInventory,
    products: Vec<Option<&'a Product>>,
    ports: PortIndex,
}

impl<'a> Context<'a> {
    pub(super) fn new(hccn: &'a HccnInventory, products: Vec<Option<&'a Product>>) -> Self {
        let ports = PortIndex::new(hccn.ip_version(), member::ports(hccn));
        Self {
            hccn,
            products,
            ports,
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

    /// Each later holder of an address, with the first.
    pub(super) fn clashes(&self) -> Vec<(Port, Port)> {
        self.ports.clashes()
    }

    /// The first port that has this address.
    pub(super) fn port_at(&self, address: IpAddr) -> Option<Port> {
        self.ports
            .first_from(bits(address))
            .filter(|port| port.address == address)
    }

    /// Whether any device is in the subnet of this address.
    pub(super) fn has_devices_near(&self, address: IpAddr, mask: Mask) -> bool {
        let subnet = mask.subnet(address);
        self.ports
            .first_from(subnet)
            .is_some_and(|port| mask.subnet(port.address) == subnet)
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

    fn node_of(&self, port: Port) -> Option<Node<'a>> {
        self.hccn.node(port.node_index as usize)
    }
}
