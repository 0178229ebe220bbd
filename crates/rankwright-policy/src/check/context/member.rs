//! One node at a time, as the rules see it.

use std::net::IpAddr;

use rankwright_inventory::{AddressList, HccnInventory, Node};

use super::Mask;
use super::port::{Port, device_lists};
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

impl Member<'_, '_> {
    pub(crate) fn are_all_devices_usable(&self) -> bool {
        self.ports.len() == self.devices.len()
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
