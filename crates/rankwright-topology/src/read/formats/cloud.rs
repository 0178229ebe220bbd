//! The instance topologies of EC2 and GCP.

use serde_json::Value;

use super::document::{list, text};
use super::{Context, Node};

/// Reads `describe-instance-topology`, and the names and addresses of `describe-instances`.
pub(super) fn read_ec2(pages: &[&Value], context: &mut Context<'_>) {
    let nodes: Vec<Node<'_>> = (pages.iter().flat_map(|page| list(page, "/Instances")))
        .map(|instance| Node {
            name: text(instance, "/InstanceId").unwrap_or_default(),
            aliases: Vec::new(),
            machine: None,
            switches: list(instance, "/NetworkNodes")
                .iter()
                .rev()
                .filter_map(Value::as_str)
                .collect(),
        })
        .collect();
    context.add_nodes(
        &nodes,
        "EC2 gives `NetworkNodes` only for running instances of some types",
    );

    let reservations = pages.iter().flat_map(|page| list(page, "/Reservations"));
    for instance in reservations.flat_map(|reservation| list(reservation, "/Instances")) {
        let names = ["/PrivateIpAddress", "/PrivateDnsName", "/Ipv6Address"]
            .map(|key| text(instance, key).unwrap_or_default());
        if let Some(id) = text(instance, "/InstanceId").and_then(|id| context.findings.host(id)) {
            context.add_aliases(&id, &names);
        }
    }
    if let Some(token) = pages.last().and_then(|page| text(page, "/NextToken")) {
        context.incomplete(
            token,
            "`NextToken` says that this is only one page of the instances",
            "give the other pages too",
        );
    }
}

/// Reads `gcloud compute instances list --format=json`.
pub(super) fn read_gcp(instances: &[&Value], context: &mut Context<'_>) {
    let nodes: Vec<Node<'_>> = instances
        .iter()
        .map(|instance| gcp_node(instance))
        .collect();
    context.add_nodes(&nodes, "GCP gives `resourceStatus.physicalHost` only for instances with a placement policy or reservation");
}

fn gcp_node(instance: &Value) -> Node<'_> {
    let part = |key: &str| {
        text(
            instance,
            &format!("/resourceStatus/physicalHostTopology/{key}"),
        )
    };
    let mut switches: Vec<&str> = ["subblock", "block", "cluster"]
        .into_iter()
        .filter_map(part)
        .collect();
    let mut machine = part("host");
    if let Some(path) =
        text(instance, "/resourceStatus/physicalHost").filter(|_| switches.is_empty())
    {
        let mut parts = path.rsplit('/').filter(|part| !part.is_empty());
        machine = parts.next();
        switches.extend(parts);
        // A short path is unique only within its zone, which may be given as a URL.
        if (1..3).contains(&switches.len()) {
            switches.extend(text(instance, "/zone").and_then(|zone| zone.rsplit('/').next()));
        }
    }
    let addresses = list(instance, "/networkInterfaces")
        .iter()
        .filter_map(|nic| text(nic, "/networkIP"));
    Node {
        name: text(instance, "/name").unwrap_or_default(),
        // Only the first network is sure to be the same one for every instance.
        aliases: addresses
            .take(1)
            .chain(text(instance, "/hostname"))
            .collect(),
        machine,
        switches,
    }
}
