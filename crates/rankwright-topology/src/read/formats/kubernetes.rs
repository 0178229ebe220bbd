//! Kubernetes node labels, and the ConfigMap of Ascend's ToR affinity.

use rankwright_diagnostic::limits::MAX_NESTING;
use serde_json::Value;

use super::document::{list, text};
use super::{Context, Node};

const GKE_MACHINE: &str = "cloud.google.com/gce-topology-host";

/// The label keys of each known scheme, leaf first.
fn schemes() -> Vec<Vec<String>> {
    let keys =
        |prefix: &str, names: &[&str]| names.iter().map(|name| format!("{prefix}{name}")).collect();
    vec![
        (0..MAX_NESTING)
            .map(|tier| format!("fabric.topograph.run/tier-{tier}"))
            .collect(),
        keys("network.topology.nvidia.com/", &["leaf", "spine", "core"]),
        keys(
            "topology.k8s.aws/network-node-layer-",
            &["4", "3", "2", "1"],
        ),
        keys("cloud.google.com/gce-topology-", &["subblock", "block"]),
        keys(
            "oci.oraclecloud.com/rdma.",
            &["local_block_id", "network_block_id", "hpc_island_id"],
        ),
    ]
}

/// Reads `kubectl get nodes`, by the labels asked for or else the first scheme that a node has.
pub(super) fn read_nodes<'a>(items: &[&'a Value], context: &mut Context<'_>) {
    let label = |item: &'a Value, key: &str| {
        item["metadata"]["labels"][key]
            .as_str()
            .filter(|value| !value.is_empty())
    };
    let is_used = |keys: &Vec<String>| {
        items
            .iter()
            .any(|item| keys.iter().any(|key| label(item, key).is_some()))
    };
    let keys = match context.options.labels.as_slice() {
        [] => schemes().into_iter().find(is_used).unwrap_or_default(),
        keys => keys.to_vec(),
    };
    let node = |&item: &&'a Value| {
        let addresses = list(item, "/status/addresses").iter();
        // Nodes behind one gateway can share an external address.
        let internal = addresses.filter(|address| {
            !text(address, "/type").is_some_and(|kind| kind.starts_with("External"))
        });
        Node {
            name: text(item, "/metadata/name").unwrap_or_default(),
            aliases: internal
                .filter_map(|address| text(address, "/address"))
                .collect(),
            machine: label(item, GKE_MACHINE).filter(|_| context.options.labels.is_empty()),
            switches: keys.iter().filter_map(|key| label(item, key)).collect(),
        }
    };
    let nodes: Vec<Node<'_>> = items.iter().map(node).collect();
    context.add_nodes(
        &nodes,
        "the labels of topograph, AWS, GKE and OCI are known; name any others, leaf first",
    );
}

/// Reads `basic-tor-node-cm`, or the JSON of its `tor_info` alone.
pub(super) fn read_tor_maps(items: &[&Value], context: &mut Context<'_>) {
    for item in items {
        match text(item, "/data/tor_info").map(serde_json::from_str) {
            None => read_tors(item, context),
            Some(Ok(info)) => read_tors(&info, context),
            Some(Err(error)) => {
                let help = "`tor_info` holds an object with a `server_list` of ToRs";
                context.syntax(
                    "tor_info",
                    format!("`tor_info` is not valid JSON: {error}"),
                    help,
                );
            }
        }
    }
}

fn read_tors(info: &Value, context: &mut Context<'_>) {
    for (index, tor) in list(info, "/server_list").iter().enumerate() {
        let id = tor["tor_id"].as_u64().unwrap_or(index as u64);
        let key = format!("tor{id} {}", text(tor, "/tor_ip").unwrap_or_default());
        let name = text(tor, "/tor_ip").unwrap_or(key.trim_end());
        context.collected.builder.label(&key, name);
        for server in list(tor, "/server") {
            if let Some(host) = context.count_host(text(server, "/server_ip").unwrap_or_default()) {
                context.add_aliases(&host, text(server, "/server_name").as_slice());
                context.collected.builder.attach(host, &key);
            }
        }
    }
}
