//! The switches that one host sees by LLDP. That is one hop, so the fabric has only leaves.

use foldhash::HashSet;
use rankwright_diagnostic::Diagnostic;
use serde_json::Value;

use super::Context;
use super::document::{each, list};
use crate::rules;

/// A switch at the other end of a cable.
#[derive(Default)]
struct Neighbour<'a> {
    name: Option<&'a str>,
    chassis_id: Option<&'a str>,
}

/// Reads `lldpctl -f json` and `-f json0`.
pub(super) fn read_lldpctl(documents: &[&Value], context: &mut Context<'_>) {
    let wanted = &context.options.interfaces;
    let is_wanted =
        |name: &str| wanted.is_empty() || wanted.iter().any(|prefix| name.starts_with(prefix));
    let neighbours: Vec<Neighbour<'_>> = (documents
        .iter()
        .flat_map(|document| list(document, "/lldp")))
    .flat_map(|lldp| list(lldp, "/interface"))
    .flat_map(|entry| named(entry, "chassis"))
    .filter(|(interface, _)| is_wanted(interface.unwrap_or_default()))
    .flat_map(|(_, interface)| list(interface, "/chassis"))
    .flat_map(|entry| named(entry, "id"))
    .map(|(name, chassis)| Neighbour {
        name,
        chassis_id: scalar(&chassis["id"]),
    })
    .collect();
    attach(&neighbours, context);
}

/// An object that has the field `marker` is a thing itself. Any other holds things by their names.
fn named<'a>(entry: &'a Value, marker: &str) -> Vec<(Option<&'a str>, &'a Value)> {
    if entry.get(marker).is_some() {
        return vec![(scalar(&entry["name"]), entry)];
    }
    entry
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, thing)| (Some(name.as_str()), thing))
        .collect()
}

/// A string that may be wrapped as `{"value": …}`, and that in a list.
fn scalar(value: &Value) -> Option<&str> {
    let value = each(value).first()?;
    value.get("value").unwrap_or(value).as_str()
}

/// Reads headings that end in `TLV`, each with its value on the next line.
pub(super) fn read_hccn_tool(text: &str, context: &mut Context<'_>) {
    let mut neighbours: Vec<Neighbour<'_>> = Vec::new();
    let lines = text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty());
    for (heading, value) in lines
        .clone()
        .zip(lines.skip(1))
        .filter(|(_, value)| !value.ends_with(" TLV"))
    {
        match (heading, neighbours.last_mut()) {
            ("Chassis ID TLV", _) => {
                let id = value.split_once(": ").map_or(value, |(_, id)| id);
                neighbours.push(Neighbour {
                    name: None,
                    chassis_id: Some(id),
                });
            }
            (
                "System Name TLV",
                Some(Neighbour {
                    name: name @ None, ..
                }),
            ) => *name = Some(value),
            ("System Name TLV", _) => neighbours.push(Neighbour {
                name: Some(value),
                chassis_id: None,
            }),
            _ => {}
        }
    }
    attach(&neighbours, context);
}

/// Name and chassis together tell a switch, since new switches all have their maker's name.
fn attach(neighbours: &[Neighbour<'_>], context: &mut Context<'_>) {
    let Some(host) = context.count_host(context.host.map_or("localhost", |host| host.as_str()))
    else {
        return;
    };
    let named: HashSet<_> = neighbours
        .iter()
        .filter(|seen| seen.name.is_some())
        .map(|seen| seen.chassis_id)
        .collect();
    let mut is_cabled = false;
    for Neighbour { name, chassis_id } in neighbours {
        if let Some(label) = name.or(chassis_id.filter(|_| !named.contains(chassis_id))) {
            let key = format!(
                "{label} {}",
                chassis_id.unwrap_or_default().to_ascii_lowercase()
            );
            context.collected.builder.label(&key, label);
            context.collected.builder.attach(host.clone(), &key);
            is_cabled = true;
        }
    }
    if !is_cabled {
        let lost = Diagnostic::new(
            &rules::TOPOLOGY_INCOMPLETE,
            format!("`{host}` sees no LLDP neighbour"),
        );
        context
            .findings
            .push(lost.with_help("check that its links are up and that the switches send LLDP"));
    }
}
