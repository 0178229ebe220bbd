//! One address on two devices, or on two nodes.

use std::net::{IpAddr, Ipv6Addr};

use foldhash::HashMap;
use rankwright_diagnostic::{Diagnostic, Label};
use rankwright_inventory::{Findings, Node};

use super::Context;
use super::context::{Member, Port};
use crate::{Family, rules};

const HELP: &str = "give each device an address of its own";

pub(super) struct Duplicates<'a> {
    /// For each address that several ports have, the first of them, once it has been met.
    first_holders: HashMap<u128, Option<Port>>,
    /// The latest node, unless it shares its list with the one before.
    unshared: Option<Node<'a>>,
    shared_lists: Vec<SharedList<'a>>,
    /// Whether any node is reached at a name or address that can be written in another way.
    may_have_aliases: bool,
}

/// The hosts of a range, or of a group that sets `deviceip`, which all get the same addresses.
struct SharedList<'a> {
    first: Node<'a>,
    second: Node<'a>,
    node_count: usize,
}

impl<'a> Duplicates<'a> {
    pub(super) fn new(context: &Context<'_>) -> Self {
        let repeated = context.repeated_addresses().into_iter();
        Self {
            first_holders: repeated.map(|address| (address, None)).collect(),
            unshared: None,
            shared_lists: Vec::new(),
            may_have_aliases: false,
        }
    }

    pub(super) fn check(
        &mut self,
        context: &Context<'_>,
        member: &Member<'a, '_>,
        findings: &mut Findings,
    ) {
        if !self.first_holders.is_empty() {
            report_clashes(context, self.clashes(member.ports), findings);
        }
        self.may_have_aliases |= member.login_host != member.node.host()
            || matches!(member.login_address, Some(IpAddr::V6(_)));
        if !member.repeats_previous {
            self.unshared = Some(member.node);
        } else if let Some(first) = self.unshared.take() {
            self.shared_lists.push(SharedList {
                first,
                second: member.node,
                node_count: 2,
            });
        } else if let Some(list) = self.shared_lists.last_mut() {
            list.node_count += 1;
        }
    }

    pub(super) fn finish(self, context: &Context<'_>, findings: &mut Findings) {
        for list in self.shared_lists {
            list.report(findings);
        }
        if self.may_have_aliases {
            check_hosts(context, findings);
        }
    }

    /// Each of the next node's ports whose address is taken, with the port that has it first.
    fn clashes(&mut self, ports: &[Port]) -> Vec<(Port, Port)> {
        let clash = |&port: &Port| {
            let holder = self.first_holders.get_mut(&port.bits)?;
            let earlier = *holder;
            holder.get_or_insert(port);
            Some((port, earlier?))
        };
        ports.iter().filter_map(clash).collect()
    }
}

fn report_clashes(context: &Context<'_>, mut clashes: Vec<(Port, Port)>, findings: &mut Findings) {
    let other_node = |(_, first): &(Port, Port)| first.node_index;
    clashes.sort_by_key(other_node);

    // A copied line is one slip, however many addresses it has.
    for between_two_nodes in clashes.chunk_by(|left, right| other_node(left) == other_node(right)) {
        let (later, first) = between_two_nodes[0];
        let more = match between_two_nodes.len() - 1 {
            0 => String::new(),
            1 => ", and one more of its devices clashes too".to_owned(),
            count => format!(", and {count} more of its devices clash too"),
        };
        let message = format!(
            "{} has {}, as does {}{more}",
            context.name_of(later),
            later.address(),
            context.name_of(first)
        );
        let is_a3 = |port| {
            context
                .product_of(port)
                .is_some_and(|product| product.family() == Family::A3)
        };
        let is_one_npu = |(later, first): &(Port, Port)| {
            later.node_index == first.node_index && later.device / 2 == first.device / 2
        };
        let is_tolerated =
            is_a3(later) && is_a3(first) && !between_two_nodes.iter().any(is_one_npu);
        findings.push_alike(
            (later.device, first.device, between_two_nodes.len()),
            Diagnostic::new(
                if is_tolerated {
                    &rules::SHARED_DEVICE_ADDRESS
                } else {
                    &rules::DUPLICATE_DEVICE_ADDRESS
                },
                message,
            )
            .with_span(context.span_of(later))
            .with_related(Label::new(context.span_of(first), "first used here"))
            .with_help(HELP),
        );
    }
}

impl SharedList<'_> {
    fn report(self, findings: &mut Findings) {
        let message = format!(
            "{} nodes get these same addresses, {} and {} among them",
            self.node_count,
            self.first.host(),
            self.second.host()
        );
        findings.push_alike(
            (),
            Diagnostic::new(&rules::DUPLICATE_DEVICE_ADDRESS, message)
                .with_span(self.first.devices().span())
                .with_related(Label::new(self.second.span(), "shared by these"))
                .with_help("give each node a line of its own, or use an address range with expressions such as `10.20.0.{index*8+2}`"),
        );
    }
}

/// Two entries that lead to one machine. Reading has dealt with those that are written alike.
fn check_hosts<'a>(context: &Context<'a>, findings: &mut Findings) {
    let identity = |node: Node<'a>| {
        node.login_host()
            .parse::<Ipv6Addr>()
            .map_err(|_| node.login_host())
    };
    let mut by_identity = HashMap::default();
    for (node, _) in context.nodes() {
        let Some(first) = by_identity.insert(identity(node), node) else {
            continue;
        };
        let login = node.login_host();
        // Nodes behind one forwarding host differ in their port.
        if first.inventory_host().port() == node.inventory_host().port() {
            findings.push_alike(
                (),
                Diagnostic::new(
                    &rules::DUPLICATE_NODE,
                    format!(
                        "{} and {} are both reached at {login}",
                        first.host(),
                        node.host()
                    ),
                )
                .with_span(node.span())
                .with_related(Label::new(first.span(), "the other"))
                .with_help("list each node once"),
            );
        }
    }
}
