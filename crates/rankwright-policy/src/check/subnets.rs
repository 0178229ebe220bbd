//! How a node's devices are spread over subnets.

use rankwright_diagnostic::{Diagnostic, Label, Rule};
use rankwright_inventory::Findings;

use super::Context;
use super::context::{Mask, Member, Port};
use crate::{SubnetRule, rules};

/// Two devices that are in one subnet and should not be, or the reverse.
struct Breach {
    rule: &'static Rule,
    culprit: Port,
    other: Port,
}

pub(super) fn check(
    context: &Context<'_>,
    member: &Member<'_, '_>,
    all_to_all: bool,
    findings: &mut Findings,
) {
    let (Some(product), Some(mask)) = (member.product, member.mask) else {
        return;
    };
    // With the wrong number of addresses, none is known to belong to a given device.
    if member.devices.len() != product.device_count() {
        return;
    }
    let (ports, rule) = (member.ports, product.subnet_rule());
    let breach = match rule {
        SubnetRule::Any => None,
        SubnetRule::One => outside_one(ports, mask),
        SubnetRule::FourPaired if all_to_all && outside_one(ports, mask).is_none() => None,
        SubnetRule::FourPaired => outside_four(ports, mask),
        SubnetRule::ChipsApart => chips_together(ports, mask),
    };
    let Some(Breach {
        rule: broken,
        culprit,
        other,
    }) = breach
    else {
        return;
    };

    let (own, theirs) = (
        mask.show_subnet(culprit.address()),
        mask.show_subnet(other.address()),
    );
    let relation = if own == theirs {
        "as is".to_owned()
    } else {
        format!("not in {theirs} with")
    };
    let message = format!(
        "{} is in {own}, {relation} device {}",
        context.name_of(culprit),
        other.device
    );
    let mut help = format!("the subnets of {} are {rule}", product.id());
    if rule == SubnetRule::FourPaired && outside_one(ports, mask).is_none() {
        help += "; if one subnet is meant, for all-to-all operators, give --all-to-all";
    }
    findings.push_alike(
        product.id(),
        Diagnostic::new(broken, message)
            .with_span(context.span_of(culprit))
            .with_related(Label::new(
                context.span_of(other),
                format!("device {}", other.device),
            ))
            .with_help(help),
    );
}

/// The first device outside the subnet that most are in.
fn outside_one(ports: &[Port], mask: Mask) -> Option<Breach> {
    let subnet = |port: &Port| mask.subnet(port.bits);
    let first = subnet(ports.first()?);
    if ports.iter().all(|port| subnet(port) == first) {
        return None;
    }
    let company = |port: &&Port| {
        ports
            .iter()
            .filter(|other| subnet(other) == subnet(port))
            .count()
    };
    let other = *ports.iter().rev().max_by_key(company)?;
    let culprit = *ports.iter().find(|port| subnet(port) != subnet(&other))?;
    Some(Breach {
        rule: &rules::NODE_IN_SEVERAL_SUBNETS,
        culprit,
        other,
    })
}

/// The first device that is apart from its partner, or with a device that is not its partner.
fn outside_four(ports: &[Port], mask: Mask) -> Option<Breach> {
    let mut leaders: [Option<Port>; 4] = [None; 4];
    for &culprit in ports {
        let is_together = |other: &Port| mask.subnet(other.bits) == mask.subnet(culprit.bits);
        let place = usize::from(culprit.device) % leaders.len();
        match (
            leaders[place],
            leaders.into_iter().flatten().find(is_together),
        ) {
            (Some(other), _) if !is_together(&other) => {
                return Some(Breach {
                    rule: &rules::DEVICE_PAIR_SPLIT,
                    culprit,
                    other,
                });
            }
            (None, Some(other)) => {
                return Some(Breach {
                    rule: &rules::TOO_FEW_SUBNETS,
                    culprit,
                    other,
                });
            }
            _ => leaders[place].get_or_insert(culprit),
        };
    }
    None
}

fn chips_together(ports: &[Port], mask: Mask) -> Option<Breach> {
    ports
        .array_windows()
        .find(|[first, second]| {
            first.device / 2 == second.device / 2
                && mask.subnet(first.bits) == mask.subnet(second.bits)
        })
        .map(|&[other, culprit]| Breach {
            rule: &rules::CHIPS_IN_ONE_SUBNET,
            culprit,
            other,
        })
}
