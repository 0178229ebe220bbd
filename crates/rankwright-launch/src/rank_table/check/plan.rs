//! A table against the addresses that were planned.

use std::collections::HashMap;
use std::net::IpAddr;

use rankwright_diagnostic::{Diagnostic, Label};

use crate::rank_table::findings::Findings;
use crate::rank_table::{Device, RankTable, Server};
use crate::rules;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub(super) host: String,
    pub(super) addresses: Vec<IpAddr>,
}

pub(super) fn check(table: &RankTable, nodes: &[Node], findings: &mut Findings) {
    let by_host: HashMap<String, &Node> = nodes
        .iter()
        .map(|node| (canonical(&node.host), node))
        .collect();
    let by_address: HashMap<IpAddr, &Node> = nodes
        .iter()
        .flat_map(|node| node.addresses.iter().map(move |&address| (address, node)))
        .collect();
    let mut first_server_of: HashMap<&str, &Server> = HashMap::new();
    for server in table.servers() {
        let node = by_host
            .get(&canonical(server.id()))
            .or_else(|| by_host.get(&server.host_address()?.to_string()))
            .or_else(|| {
                server
                    .devices()
                    .iter()
                    .find_map(|device| by_address.get(&device.address()?))
            });
        let Some(node) = node else {
            findings.add(
                &rules::RANK_TABLE_NOT_AS_PLANNED,
                server.id.span,
                format!(
                    "neither server {} nor any of its addresses is in the inventory",
                    server.id()
                ),
                "the table may be from another cluster; generate it again",
            );
            continue;
        };
        let first = *first_server_of.entry(&node.host).or_insert(server);
        if first.id() != server.id() {
            let message = format!(
                "servers {} and {} are both node {}",
                first.id(),
                server.id(),
                node.host
            );
            findings.push(
                Diagnostic::new(&rules::RANK_TABLE_SPLIT_NODE, message)
                    .with_span(server.id.span)
                    .with_related(Label::new(first.id.span, "the same node"))
                    .with_help("list a node's devices under one server_id, also when they are in different pods"),
            );
        }
        for device in server.devices() {
            check_device(device, node, findings);
        }
    }
}

fn check_device(device: &Device, node: &Node, findings: &mut Findings) {
    let (id, host, rule) = (device.id(), &node.host, &rules::RANK_TABLE_NOT_AS_PLANNED);
    let Some(&planned) = node.addresses.get(id as usize) else {
        let message = format!("the inventory has no device {id} on {host}");
        return findings.add(
            rule,
            device.span(),
            message,
            "write the physical id, counted from 0 on each server",
        );
    };
    if let Some(address) = device.addresses().next()
        && device.addresses().all(|address| address.value != planned)
    {
        let message = format!(
            "device {id} of {host} has {} here, but {planned} in the inventory",
            address.value
        );
        let help = format!("`hccn_tool -i {id} -ip -g` on that node says which is stale");
        findings.add(rule, address.span, message, help);
    }
}

/// One spelling for each host, since an IPv6 address has many.
fn canonical(host: &str) -> String {
    host.parse().map_or_else(
        |_| host.to_ascii_lowercase(),
        |address: IpAddr| address.to_string(),
    )
}
