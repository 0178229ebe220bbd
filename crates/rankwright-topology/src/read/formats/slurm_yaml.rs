//! Slurm's `topology.yaml`.

use serde_json::Value;

use super::Context;
use super::document::{list, text};
use super::slurm::Topology;
use crate::read::findings::quoted;

/// Reads the entry that was asked for, else the cluster's default, else the first.
pub(super) fn read(entries: &[&Value], context: &mut Context<'_>) {
    let name = |entry| text(entry, "/topology").unwrap_or_default();
    let chosen = match context.options.topology_name.as_deref() {
        Some(wanted) => entries.iter().find(|entry| name(entry) == wanted),
        None => entries
            .iter()
            .find(|entry| entry["cluster_default"] == true)
            .or(entries.first()),
    };
    let known: Vec<String> = entries
        .iter()
        .take(10)
        .map(|entry| quoted(name(entry)))
        .collect();
    let help = format!("choose a tree or block topology among {}", known.join(", "));
    let Some(&entry) = chosen else {
        let wanted = quoted(context.options.topology_name.as_deref().unwrap_or_default());
        return context.syntax("topology", format!("no topology is named {wanted}"), &help);
    };
    if entry.get("tree").or(entry.get("block")).is_none() {
        let message = format!(
            "topology {} has neither switches nor blocks",
            quoted(name(entry))
        );
        return context.syntax(name(entry), message, &help);
    }

    let mut topology = Topology::default();
    let switches = list(entry, "/tree/switches")
        .iter()
        .map(|item| ("switch", item));
    for (kind, item) in switches.chain(
        list(entry, "/block/blocks")
            .iter()
            .map(|item| ("block", item)),
    ) {
        let field = |key: &str| {
            item.get(key)
                .filter(|value| !value.is_null())
                .map_or(Some(""), Value::as_str)
        };
        let is_known = |key: &String| [kind, "nodes", "children"].contains(&key.as_str());
        let stray = item
            .as_object()
            .and_then(|item| item.keys().find(|key| !is_known(key)));
        match (
            item[kind].as_str(),
            field("nodes"),
            field("children"),
            stray,
        ) {
            (Some(name), Some(nodes), _, None) if kind == "block" => {
                topology.add_block(name, nodes, context);
            }
            (Some(name), Some(nodes), Some(children), None) => {
                topology.add_switch(name, nodes, children, context);
            }
            (name, ..) => {
                let message = format!(
                    "{} is not a {kind} with its name and its `nodes` or `children` as text",
                    quoted(&item.to_string())
                );
                let help = format!(
                    "write `{kind}: NAME` and `nodes: \"gpu[01-04]\"`; put a name that is a number in quotes"
                );
                context.syntax(
                    stray.map(String::as_str).or(name).unwrap_or(kind),
                    message,
                    &help,
                );
            }
        }
    }
    let sizes = list(entry, "/block/block_sizes")
        .iter()
        .filter_map(Value::as_u64);
    topology.block_sizes = sizes
        .filter_map(|size| size.try_into().ok())
        .filter(|&size| size > 0)
        .collect();
    topology.finish(context);
}
