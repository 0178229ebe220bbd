//! One module for each source of topology.

mod cloud;
mod columns;
mod document;
mod full_paths;
mod infiniband;
mod kubernetes;
mod lldp;
mod slurm;
mod slurm_yaml;
mod table;

use foldhash::HashSet;
use full_paths::FullPaths;
use rankwright_diagnostic::FileId;

use super::Format;
use super::expression::Budget;
use super::findings::{Findings, quoted};
use crate::{FabricBuilder, Host, rules};

pub(super) fn read(format: Format, context: &mut Context<'_>) {
    let text = context.findings.body();
    match format {
        Format::Table => table::read(text, context),
        Format::Slurm => slurm::read(text, context),
        Format::Ibnetdiscover => infiniband::read(text, context),
        Format::HccnTool => lldp::read_hccn_tool(text, context),
        Format::Json => document::read_json(text, context),
        Format::Yaml => document::read_yaml(text, context),
    }
}

/// What a format's reader works with while it reads one file.
pub(super) struct Context<'a> {
    pub(super) findings: Findings<'a>,
    pub(super) file: FileId,
    /// The host on which the file was taken.
    pub(super) host: Option<&'a Host>,
    pub(super) options: &'a Options,
    pub(super) collected: &'a mut Collected,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Options {
    pub(super) topology_name: Option<String>,
    pub(super) labels: Vec<String>,
    pub(super) interfaces: Vec<String>,
}

/// What all files so far have given.
#[derive(Debug, Clone, Default)]
pub(super) struct Collected {
    pub(super) builder: FabricBuilder,
    pub(super) unnamed: infiniband::Unnamed,
    pub(super) aliases: Budget,
    hosts: Budget,
    switches: Budget,
}

/// A node as a cloud or Kubernetes describes it.
struct Node<'a> {
    name: &'a str,
    aliases: Vec<&'a str>,
    /// The physical machine, which is a level of its own only where nodes share one.
    machine: Option<&'a str>,
    /// Leaf first.
    switches: Vec<&'a str>,
}

impl Context<'_> {
    fn syntax(&mut self, part: &str, message: impl Into<String>, help: &str) {
        self.findings
            .report(&rules::TOPOLOGY_SYNTAX, part, message, help);
    }

    fn incomplete(&mut self, part: &str, message: impl Into<String>, help: &str) {
        self.findings
            .report(&rules::TOPOLOGY_INCOMPLETE, part, message, help);
    }

    fn should_stop(&self) -> bool {
        self.findings.is_full()
            || self.collected.hosts.is_exceeded()
            || self.collected.switches.is_exceeded()
    }

    /// Reads a host and counts it against the limit.
    fn count_host(&mut self, name: &str) -> Option<Host> {
        self.collected
            .hosts
            .spend(1, name, &mut self.findings)
            .then(|| self.findings.host(name))?
    }

    /// Records the aliases that are hosts; a stopped instance has empty ones.
    fn add_aliases(&mut self, host: &Host, aliases: &[&str]) {
        for alias in aliases.iter().filter_map(|alias| alias.parse().ok()) {
            self.collected.builder.alias(host.clone(), alias);
        }
    }

    /// Attaches nodes, and reports with `help` those that have no switch.
    fn add_nodes(&mut self, nodes: &[Node<'_>], help: &str) {
        let mut machines = HashSet::default();
        let share_machines = nodes.iter().any(|node| {
            node.machine
                .is_some_and(|machine| !machines.insert((machine, &node.switches)))
        });
        let (lost, placed): (Vec<_>, Vec<_>) =
            nodes.iter().partition(|node| node.switches.is_empty());
        let full_paths = FullPaths::new(placed.iter().map(|node| node.switches.as_slice()));
        for node in placed {
            if let Some(host) = self.count_host(node.name) {
                self.add_aliases(&host, &node.aliases);
                let machine = share_machines.then(|| node.machine.unwrap_or(node.name));
                self.collected.builder.attach_path(
                    host,
                    machine
                        .into_iter()
                        .chain(full_paths.complete(&node.switches)),
                );
            }
        }
        if let Some((first, others)) = lost.split_first() {
            let others = if others.is_empty() {
                String::new()
            } else {
                format!(" and {} more", others.len())
            };
            self.incomplete(
                first.name,
                format!("no switch is given for {}{others}", quoted(first.name)),
                help,
            );
        }
    }
}
