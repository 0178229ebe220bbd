//! Finding each node's variables, and reading each once.

use foldhash::{HashMap, HashSet};
use rankwright_diagnostic::{Diagnostic, Span};

use super::values::ValueReader;
use super::{Content, HccnInventory, IpVersion, NodeData, Reading, names};
use crate::key::Key;
use crate::{Findings, Host, Inventory, Variable, rules};

/// The index of the reading that stands for a variable that is not set.
const UNSET: u32 = 0;

pub(super) fn read(inventory: Inventory, is_whole: bool, findings: &mut Findings) -> HccnInventory {
    let mut reader = Reader {
        values: ValueReader::new(findings),
        readings: vec![Reading {
            assignment: None,
            content: Content::Empty,
        }],
        by_assignment: vec![UNSET; inventory.assignments.len()],
    };
    let nodes = if is_whole {
        reader.nodes(&inventory)
    } else {
        Vec::new()
    };
    let Reader {
        values:
            ValueReader {
                addresses,
                ip_version,
                ..
            },
        readings,
        ..
    } = reader;
    let mut hccn = HccnInventory {
        inventory,
        nodes,
        readings,
        addresses,
        gateways: HashMap::default(),
        ip_version,
    };
    index_gateways(&mut hccn);
    if is_whole {
        names::check(&hccn, findings);
    }
    hccn
}

struct Reader<'f> {
    values: ValueReader<'f>,
    readings: Vec<Reading>,
    /// Each assignment's reading, once it has one that holds for every host.
    by_assignment: Vec<u32>,
}

impl Reader<'_> {
    fn nodes(&mut self, inventory: &Inventory) -> Vec<NodeData> {
        let Some(group) = inventory.group("hccn") else {
            return Vec::new();
        };
        let (line_of, inherited) = (
            group.line_finder(),
            &inventory.inheritance(Key::ALL.map(Key::name)),
        );
        let variables_of = |host| {
            let mut own = [None; Key::ALL.len()];
            for variable in Host::own_variables(host) {
                if let Some(key) = Key::named(variable.name()) {
                    own[key as usize].get_or_insert(variable);
                }
            }
            move |key: Key| own[key as usize].or_else(|| inherited(host, key as usize))
        };

        let mut nodes = Vec::with_capacity(group.direct_hosts().len());
        let mut masks = Vec::with_capacity(nodes.capacity());
        for (host, line) in group
            .hosts()
            .filter_map(|host| Some((host, line_of(host)?)))
        {
            let variable = variables_of(host);
            let mut readings = [UNSET; Key::ALL.len()];
            for key in Key::ALL {
                match variable(key) {
                    Some(found) if key == Key::Netmask => masks.push((nodes.len(), found)),
                    Some(found) => readings[key as usize] = self.reading(key, found, host),
                    None if line.is_damaged => {}
                    None => self.missing(key, host, line.pattern, group.span()),
                }
            }
            nodes.push(NodeData {
                host: host.index as u32,
                span: line.pattern,
                readings,
            });
        }

        // How a mask has to be written depends on the addresses, so masks come last.
        self.values.ip_version = commonest_version(&self.values.addresses);
        for (node, mask) in masks {
            let node = &mut nodes[node];
            node.readings[Key::Netmask as usize] =
                self.reading(Key::Netmask, mask, inventory.host_at(node.host as usize));
        }
        if !nodes.is_sorted_by_key(|node| node.span) {
            nodes.sort_by_key(|node| node.span);
        }
        nodes
    }

    fn reading(&mut self, key: Key, variable: Variable<'_>, host: Host<'_>) -> u32 {
        let known = &mut self.by_assignment[variable.index as usize];
        if *known != UNSET {
            return *known;
        }
        let (content, depends_on_host) = self.values.read(key, variable, host);
        let index = self.readings.len() as u32;
        self.readings.push(Reading {
            assignment: Some(variable.index),
            content,
        });
        if !depends_on_host {
            *known = index;
        }
        index
    }

    fn missing(&mut self, key: Key, host: Host<'_>, line: Span, header: Option<Span>) {
        let Some(help) = super::values::required_form(key) else {
            return;
        };
        let name = key.name();
        let found = if matches!(key, Key::Devices | Key::Detect) {
            Diagnostic::new(
                &rules::MISSING_VARIABLE,
                format!("{} has no {name}", host.name()),
            )
            .with_span(line)
        } else {
            Diagnostic::new(
                &rules::MISSING_VARIABLE,
                format!("[hccn:vars] does not set {name}"),
            )
            .with_span(header.unwrap_or(line))
        };
        self.values.findings.push_alike(key, found.with_help(help));
    }
}

fn commonest_version(addresses: &[Option<std::net::IpAddr>]) -> Option<IpVersion> {
    let versions = || {
        addresses
            .iter()
            .flatten()
            .map(|&address| IpVersion::of(address))
    };
    let first = versions().next()?;
    let lead: isize = versions()
        .map(|version| if version == first { 1 } else { -1 })
        .sum();
    if lead >= 0 {
        Some(first)
    } else {
        versions().find(|&version| version != first)
    }
}

fn index_gateways(hccn: &mut HccnInventory) {
    let mut indexed = HashSet::default();
    let mut gateways = HashMap::default();
    for node in hccn.nodes() {
        let list = node.data.readings[Key::Gateways as usize];
        if let Some(mask) = node
            .netmask()
            .value()
            .filter(|&mask| indexed.insert((list, mask)))
        {
            for (subnet, gateway) in node
                .gateways()
                .iter()
                .filter_map(|gateway| Some((mask.subnet_of(gateway)?, gateway)))
            {
                gateways.entry((list, subnet)).or_insert(gateway);
            }
        }
    }
    hccn.gateways = gateways;
}
