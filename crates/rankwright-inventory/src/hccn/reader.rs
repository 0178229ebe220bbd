//! Finding each node's variables, and reading each once.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use rankwright_diagnostic::{Diagnostic, Span};

use super::values::ValueReader;
use super::{Content, HccnInventory, IpVersion, NodeData, Reading, UNSET, names};
use crate::key::Key;
use crate::{Findings, Host, Inventory, Variable, rules};

pub(super) fn read(inventory: Inventory, is_whole: bool, findings: &mut Findings) -> HccnInventory {
    let mut reader = Reader {
        values: ValueReader::new(findings),
        latest: [None; _],
        readings: vec![Reading::default()],
        contents: vec![Content::Empty],
        by_assignment: vec![UNSET; inventory.assignments.len()],
    };
    let nodes = if is_whole {
        reader.nodes(&inventory)
    } else {
        Vec::new()
    };

    let Reader {
        values,
        readings,
        contents,
        ..
    } = reader;
    let mut hccn = HccnInventory {
        inventory,
        nodes,
        readings,
        contents,
        addresses: values.addresses,
        gateways: HashMap::default(),
        ip_version: values.ip_version,
    };
    index_gateways(&mut hccn);
    if is_whole {
        names::check(&hccn, findings);
    }
    hccn
}

struct Reader<'a, 'f> {
    values: ValueReader<'f>,
    /// For each key, the last variable that was read without a finding, and its content.
    /// The next host's is often the same.
    latest: [Option<(Variable<'a>, u32)>; Key::ALL.len()],
    readings: Vec<Reading>,
    contents: Vec<Content>,
    /// Each assignment's reading, once it has one that holds for every host.
    by_assignment: Vec<u32>,
}

impl<'a> Reader<'a, '_> {
    fn nodes(&mut self, inventory: &'a Inventory) -> Vec<NodeData> {
        let Some(group) = inventory.group("hccn") else {
            return Vec::new();
        };
        let header = group.span();
        let line_of = group.line_finder();
        let inherited_by = inventory.inheritance(Key::ALL.map(Key::name));
        let mut nodes = Vec::with_capacity(group.direct_hosts().len());
        self.readings.reserve(inventory.assignments.len());
        let mut masks = Vec::new();
        for (host, line) in group
            .hosts()
            .filter_map(|host| Some((host, line_of(host)?)))
        {
            let inherited = inherited_by(host);
            let mut own = [None; Key::ALL.len()];
            for variable in host.own_variables() {
                if let Some(key) = variable.key() {
                    own[key as usize].get_or_insert(variable);
                }
            }
            let mut readings = [UNSET; Key::ALL.len()];
            for key in Key::ALL {
                match own[key as usize]
                    .or_else(|| inherited[key as usize].map(|index| inventory.variable_at(index)))
                {
                    Some(found) if key == Key::Netmask => {
                        extend_runs(&mut masks, nodes.len(), found);
                    }
                    Some(found) => readings[key as usize] = self.reading(key, found, host),
                    None if line.is_damaged || !key.is_required() => {}
                    None => self.missing(key, host, line.pattern, header),
                }
            }
            nodes.push(NodeData {
                host: host.index as u32,
                span: line.pattern,
                readings,
            });
        }

        // How a mask has to be written depends on the addresses, so masks come last.
        self.values.ip_version = self.commonest_version();
        for (node, mask) in masks
            .into_iter()
            .flat_map(|(run, mask)| run.map(move |node| (node, mask)))
        {
            let node = &mut nodes[node];
            node.readings[Key::Netmask as usize] =
                self.reading(Key::Netmask, mask, inventory.host_at(node.host as usize));
        }
        if !nodes.is_sorted_by_key(|node| node.span) {
            nodes.sort_by_key(|node| node.span);
        }
        nodes
    }

    fn reading(&mut self, key: Key, variable: Variable<'a>, host: Host<'_>) -> u32 {
        let known = &mut self.by_assignment[variable.index as usize];
        if *known != UNSET {
            return *known;
        }
        let index = self.readings.len() as u32;
        let finding_count = self.values.findings.pushed_count();
        let (content, depends_on_host) = match self.latest[key as usize] {
            Some((latest, content)) if latest.is_written_like(variable) => (content, false),
            _ => {
                let (content, depends_on_host) = self.values.read(key, variable, host);
                self.contents.push(content);
                (self.contents.len() as u32 - 1, depends_on_host)
            }
        };
        self.readings.push(Reading {
            assignment: variable.index,
            content,
        });
        if !depends_on_host {
            *known = index;
            let is_clean = finding_count == self.values.findings.pushed_count();
            self.latest[key as usize] = is_clean.then_some((variable, content));
        }
        index
    }

    /// Each list has one vote for its first address and one for its last.
    fn commonest_version(&self) -> Option<IpVersion> {
        if self.values.addresses.is_all_ipv4() {
            return Some(IpVersion::V4);
        }
        let lists = self.readings.iter().filter_map(|reading| {
            match &self.contents[reading.content as usize] {
                Content::Addresses(extent) => Some(self.values.addresses.get(extent)),
                _ => None,
            }
        });
        let ends = lists.flat_map(|list| [list.indexed().next(), list.indexed().next_back()]);
        let mut votes = ends.flatten().map(|(_, address)| IpVersion::from(address));
        let first = votes.clone().next()?;
        let lead: isize = votes
            .clone()
            .map(|vote| if vote == first { 1 } else { -1 })
            .sum();
        if lead >= 0 {
            Some(first)
        } else {
            votes.find(|&vote| vote != first)
        }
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

/// Notes that a node has a variable, in runs of nodes that share it.
fn extend_runs<'a>(
    runs: &mut Vec<(Range<usize>, Variable<'a>)>,
    node: usize,
    variable: Variable<'a>,
) {
    match runs.last_mut() {
        Some((run, shared))
            if run.end == node && shared.index == variable.index && !variable.has_expressions() =>
        {
            run.end += 1;
        }
        _ => runs.push((node..node + 1, variable)),
    }
}

fn index_gateways(hccn: &mut HccnInventory) {
    let mut indexed = HashSet::default();
    let mut gateways = HashMap::default();
    for node in hccn.nodes() {
        let Some(mask) = node.netmask().value() else {
            continue;
        };
        let list = node.content_index(Key::Gateways);
        if !indexed.insert((list, mask)) {
            continue;
        }
        for gateway in node.gateways().iter() {
            if let Some(subnet) = mask.subnet_of(gateway) {
                gateways.entry((list, subnet)).or_insert(gateway);
            }
        }
    }
    hccn.gateways = gateways;
}
