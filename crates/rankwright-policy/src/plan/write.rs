//! Adds planned nodes to the text of an inventory.

use std::net::IpAddr;

use foldhash::HashSet;
use rankwright_inventory::{Document, HccnInventory, Netmask, Node, Value, Variable};

use super::PlanError;
use super::pool::Port;
use crate::{CommonNetworkRule, Product};

const PRODUCT_VARIABLE: &str = "rankwright_product";

pub(super) fn document<'a>(
    product: &Product,
    inventory: &HccnInventory,
    netmask: Netmask,
    nodes: impl Iterator<Item = (&'a String, &'a Vec<Port>)> + Clone,
) -> Result<Document, PlanError> {
    let mut document = Document::new(inventory.inventory().text());
    let model = inventory.nodes().last();
    let mut settings = vec![
        ("netmask", netmask.to_string()),
        (PRODUCT_VARIABLE, product.id().to_owned()),
    ];
    if product.common_network_rule() == CommonNetworkRule::Required {
        settings.push(("common_network", "0.0.0.0/0".to_owned()));
    }
    let on_each_line = match model {
        Some(model) => overrides(inventory, model, settings),
        None => {
            settings
                .into_iter()
                .try_for_each(|(name, value)| document.set_group_variable("hccn", name, value))?;
            Vec::new()
        }
    };

    let shared = shared_gateways(inventory);
    let mut gateways = shared.clone();
    let mut known: HashSet<IpAddr> = shared.iter().copied().collect();
    let all_ports = nodes.clone().flat_map(|(_, ports)| ports);
    gateways.extend(
        all_ports
            .map(|port| port.gateway)
            .filter(|&gateway| known.insert(gateway)),
    );
    if gateways != shared {
        document.set_group_variable("hccn", "gateways", listed(gateways))?;
    }

    for (host, ports) in nodes {
        // The deployer takes any host with a hyphen for a range of addresses.
        let alias = host.replace('-', "_");
        let login = (alias != *host).then(|| ("ansible_host", host.as_str().into()));
        let variables = login.into_iter().chain([
            (
                "ansible_ssh_user",
                model
                    .and_then(|model| model.user().value())
                    .unwrap_or("root")
                    .into(),
            ),
            ("deviceip", listed(ports.iter().map(|port| port.address))),
            ("detectip", listed(ports.iter().map(|port| port.gateway))),
        ]);
        document.append_host(
            "hccn",
            &alias,
            variables.chain(on_each_line.iter().cloned()),
        )?;
    }
    // The deployer refuses a file with neither [master] nor [worker].
    if inventory.inventory().group("master").is_none() {
        document.add_group("worker")?;
    }
    Ok(document)
}

/// What a new line has to say for itself: the `settings` that it would not inherit, and the flow
/// control that `model` has from its own line.
fn overrides(
    inventory: &HccnInventory,
    model: Node<'_>,
    settings: Vec<(&'static str, String)>,
) -> Vec<(&'static str, Value)> {
    let flow_control = [
        model
            .bitmap()
            .value()
            .filter(|_| !model.bitmap().is_inherited())
            .map(|bitmap| ("bitmap", bitmap.to_string())),
        model
            .dscp_tc()
            .value()
            .filter(|_| !model.dscp_tc().is_inherited())
            .map(|mapping| ("dscp_tc", mapping.to_string())),
    ];
    let is_needed = |(name, value): &(&'static str, String)| match inherited(inventory, name) {
        Some(variable) => variable.value().to_string() != *value,
        None => *name != PRODUCT_VARIABLE || model.product().value().is_some(),
    };
    let wanted = settings
        .into_iter()
        .filter(is_needed)
        .chain(flow_control.into_iter().flatten());
    wanted.map(|(name, value)| (name, value.into())).collect()
}

/// The gateways that nodes get from a `:vars` section.
fn shared_gateways(inventory: &HccnInventory) -> Vec<IpAddr> {
    let variable = inherited(inventory, "gateways");
    let inherits = |node: &Node<'_>| {
        variable.is_some_and(|variable| node.gateways().span() == variable.span())
    };
    inventory
        .nodes()
        .find(inherits)
        .map_or_else(Vec::new, |node| node.gateways().iter().collect())
}

fn inherited<'a>(inventory: &'a HccnInventory, name: &str) -> Option<Variable<'a>> {
    ["hccn", "all"]
        .into_iter()
        .find_map(|group| inventory.inventory().group(group)?.variable(name))
}

fn listed(addresses: impl IntoIterator<Item = IpAddr>) -> Value {
    addresses
        .into_iter()
        .map(|address| address.to_string())
        .collect::<Vec<_>>()
        .join(",")
        .into()
}
