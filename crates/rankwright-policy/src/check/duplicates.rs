//! One address on two devices, or on two nodes.

use std::net::Ipv6Addr;

use foldhash::HashMap;
use rankwright_diagnostic::{Diagnostic, Label};
use rankwright_inventory::{Findings, Node};

use super::Context;
use super::context::Port;
use crate::{Family, rules};

const HELP: &str = "give each device an address of its own";

pub(super) fn check(context: &Context<'_>, findings: &mut Findings) {
    check_devices(context, findings);
    check_shared_lists(context, findings);
    check_hosts(context, findings);
}

fn check_devices(context: &Context<'_>, findings: &mut Findings) {
    // Each later holder of an address, with the first.
    let mut clashes: Vec<(Port, Port)> = Vec::new();
    let mut first: Option<Port> = None;
    for port in context.ports_by_address() {
        match first.filter(|first| first.address == port.address) {
            Some(first) => clashes.push((port, first)),
            None => first = Some(port),
        }
    }
    let nodes = |(later, first): &(Port, Port)| (later.node_index(), first.node_index());
    clashes.sort_unstable_by_key(|clash| (nodes(clash), clash.0.device));

    // A copied line is one slip, however many addresses it has.
    for between_two_nodes in clashes.chunk_by(|left, right| nodes(left) == nodes(right)) {
        let (later, first) = between_two_nodes[0];
        let more = match between_two_nodes.len() - 1 {
            0 => String::new(),
            1 => ", and one more of its devices clashes too".to_owned(),
            count => format!(", and {count} more of its devices clash too"),
        };
        let message = format!(
            "{} has {}, as does {}{more}",
            context.name_of(later),
            later.address,
            context.name_of(first)
        );
        let is_a3 = |port| {
            context
                .member_of(port)
                .product
                .is_some_and(|product| product.family() == Family::A3)
        };
        let is_one_npu = |(later, first): &(Port, Port)| {
            later.node_index() == first.node_index() && later.device / 2 == first.device / 2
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

/// The hosts of a range, or of a group that sets `deviceip`, which all get the same addresses.
fn check_shared_lists(context: &Context<'_>, findings: &mut Findings) {
    for sharers in context.members().chunk_by(|_, next| next.repeats_previous) {
        let [first, second, ..] = sharers else {
            continue;
        };
        let message = format!(
            "{} nodes get these same addresses, {} and {} among them",
            sharers.len(),
            first.node.host(),
            second.node.host()
        );
        findings.push_alike(
            (),
            Diagnostic::new(&rules::DUPLICATE_DEVICE_ADDRESS, message)
                .with_span(first.node.devices().span())
                .with_related(Label::new(second.node.span(), "shared by these"))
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
    let may_be_alias = |node: Node<'_>| {
        let host = node.host();
        node.login_host() != host || host.as_bytes().contains(&b':')
    };
    if !context.nodes().any(|(node, _)| may_be_alias(node)) {
        return;
    }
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
