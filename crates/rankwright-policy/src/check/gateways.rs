//! A gateway for every subnet, and a subnet for every gateway.

use std::net::IpAddr;

use foldhash::{HashMap, HashSet};
use rankwright_diagnostic::{Diagnostic, Label, Span};
use rankwright_inventory::{AddressList, Findings, IpVersion, Netmask};

use super::context::{Mask, Member, bits, unusable_kind};
use super::{Context, settings};
use crate::rules;

pub(super) struct Gateways<'a> {
    usual_mask: Option<Netmask>,
    /// By a list's place and its first gateway, which an expression may vary: whether each entry can be a gateway.
    is_sound: HashMap<(Span, Option<IpAddr>), bool>,
    lists: Vec<(AddressList<'a>, Mask)>,
    /// The subnets that have been reported for having no gateway in the list at this place.
    lacking_subnets: HashSet<(Span, u128)>,
    knows_every_subnet: bool,
}

impl<'a> Gateways<'a> {
    pub(super) fn new(context: &Context<'_>) -> Self {
        let usual = settings::usual(context, |node| {
            let mask = node.netmask();
            Some((mask.value()?, mask.is_inherited()))
        });
        Self {
            usual_mask: usual.map(|(mask, _)| mask),
            is_sound: HashMap::default(),
            lists: Vec::new(),
            lacking_subnets: HashSet::default(),
            knows_every_subnet: true,
        }
    }

    pub(super) fn check(
        &mut self,
        context: &Context<'_>,
        member: &Member<'a, '_>,
        findings: &mut Findings,
    ) {
        let list = member.gateways;
        let is_sound = *self
            .is_sound
            .entry((list.span(), list.get(0)))
            .or_insert_with(|| {
                // Under a mask that is itself a slip, sound gateways would look wrong.
                let mask = member
                    .mask
                    .filter(|mask| self.usual_mask == Some(mask.netmask));
                self.lists.extend(mask.map(|mask| (list, mask)));
                check_entries(context, list, mask, findings)
            });
        if let Some(mask) = member.mask.filter(|_| is_sound) {
            check_reach(context, member, mask, &mut self.lacking_subnets, findings);
        }
        self.knows_every_subnet &= !member.devices.is_empty() && member.are_all_devices_usable();
    }

    pub(super) fn finish(self, context: &Context<'_>, findings: &mut Findings) {
        let knows_every_subnet = self.knows_every_subnet && self.lacking_subnets.is_empty();
        for (list, mask) in self.lists {
            check_use(context, list, mask, knows_every_subnet, findings);
        }
    }
}

/// Reports the entries that cannot be a gateway. Returns whether the list says which subnets have one.
fn check_entries(
    context: &Context<'_>,
    list: AddressList<'_>,
    mask: Option<Mask>,
    findings: &mut Findings,
) -> bool {
    let mut is_sound = list.is_whole();
    for (gateway, span) in entries(list) {
        let help = "write the address that the switch has in the subnet";
        if Some(IpVersion::from(gateway)) != context.hccn().ip_version() {
            is_sound = false;
        } else if let Some(kind) = unusable_kind(gateway) {
            is_sound = false;
            let message = format!("the gateway {gateway} is {kind}");
            findings.push_alike(
                ("gateway", kind),
                Diagnostic::new(&rules::UNUSABLE_ADDRESS, message)
                    .with_span(span)
                    .with_help(help),
            );
        } else if let Some((mask, kind)) =
            mask.and_then(|mask| Some((mask, mask.reserved_kind(bits(gateway))?)))
        {
            let message = format!(
                "the gateway {gateway} is the {kind} address of {}",
                mask.show_subnet(gateway)
            );
            findings.push_alike(
                ("gateway", kind),
                Diagnostic::new(&rules::RESERVED_ADDRESS, message)
                    .with_span(span)
                    .with_help(help),
            );
        } else if let Some(port) = context.port_at(gateway) {
            findings.push_alike(
                port.device,
                Diagnostic::new(
                    &rules::DEVICE_HAS_GATEWAY_ADDRESS,
                    format!(
                        "{} has {gateway}, which is a gateway",
                        context.name_of(port)
                    ),
                )
                .with_span(context.span_of(port))
                .with_related(Label::new(span, "the gateway"))
                .with_help("give the device another address"),
            );
        }
    }
    is_sound
}

/// Reports each subnet of the node that has no gateway, unless it is among those `reported`.
fn check_reach(
    context: &Context<'_>,
    member: &Member<'_, '_>,
    mask: Mask,
    reported: &mut HashSet<(Span, u128)>,
    findings: &mut Findings,
) {
    let list = member.gateways.span();
    for together in member
        .ports
        .chunk_by(|left, right| mask.subnet(left.bits) == mask.subnet(right.bits))
    {
        let port = together[0];
        if member.node.gateway_for(port.address()).is_none()
            && reported.insert((list, mask.subnet(port.bits)))
        {
            findings.push_alike(
                (),
                Diagnostic::new(
                    &rules::NO_GATEWAY,
                    format!(
                        "no gateway is in {}, the subnet of {}",
                        mask.show_subnet(port.address()),
                        context.name_of(port)
                    ),
                )
                .with_span(context.span_of(port))
                .with_related(Label::new(list, "the gateways"))
                .with_help(
                    "add the subnet's gateway to gateways, or correct the address or netmask",
                ),
            );
        }
    }
}

/// Reports the gateways that no device will get.
fn check_use(
    context: &Context<'_>,
    list: AddressList<'_>,
    mask: Mask,
    knows_every_subnet: bool,
    findings: &mut Findings,
) {
    let mut first_in_subnet = HashMap::default();
    let usable = entries(list).filter(|&(gateway, _)| {
        IpVersion::from(gateway) == mask.netmask.version() && unusable_kind(gateway).is_none()
    });
    for (gateway, span) in usable {
        let (first, first_span) = *first_in_subnet
            .entry(mask.subnet(bits(gateway)))
            .or_insert((gateway, span));
        let found = if (first, first_span) != (gateway, span) {
            Diagnostic::new(
                &rules::SHADOWED_GATEWAY,
                format!(
                    "no device gets the gateway {gateway}, since {first} comes first in {}",
                    mask.show_subnet(gateway)
                ),
            )
            .with_related(Label::new(first_span, "the one that is used"))
            .with_help("keep one gateway for each subnet, or correct netmask")
        } else if knows_every_subnet && !context.has_devices_near(gateway, mask) {
            Diagnostic::new(
                &rules::UNUSED_GATEWAY,
                format!(
                    "no device is in {}, the subnet of the gateway {gateway}",
                    mask.show_subnet(gateway)
                ),
            )
            .with_help("remove it, unless nodes are still to be added there")
        } else {
            continue;
        };
        findings.push_alike((), found.with_span(span));
    }
}

fn entries(list: AddressList<'_>) -> impl Iterator<Item = (IpAddr, Span)> {
    list.spans()
        .enumerate()
        .filter_map(move |(index, span)| Some((list.get(index)?, span)))
}
