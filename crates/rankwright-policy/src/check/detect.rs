//! What each device probes to learn that its link is up.

use rankwright_diagnostic::Diagnostic;
use rankwright_inventory::{Findings, IpVersion};

use super::Context;
use super::context::{Member, bits};
use crate::rules;

const HELP: &str = "probe the gateway of the device's subnet, or a device of another node";

pub(super) fn check(context: &Context<'_>, member: &Member<'_, '_>, findings: &mut Findings) {
    check_self(context, member, findings);
    check_planned(context, member, findings);
}

fn check_self(context: &Context<'_>, member: &Member<'_, '_>, findings: &mut Findings) {
    let (node, targets) = (member.node, member.detect);
    let mut probing_themselves = member.ports.iter().filter(|port| {
        targets
            .get(port.device.into())
            .is_some_and(|target| port.has(target))
    });
    // A device that has its gateway's address is reported as that.
    if let Some(&port) =
        probing_themselves.find(|port| node.gateway_for(port.address()) != Some(port.address()))
    {
        findings.push_alike(
            port.device,
            Diagnostic::new(
                &rules::DETECT_SELF,
                format!("{} probes its own address", context.name_of(port)),
            )
            .with_span(targets.span_of(port.device.into()))
            .with_help(HELP),
        );
    }
}

fn check_planned(context: &Context<'_>, member: &Member<'_, '_>, findings: &mut Findings) {
    let Some(mask) = member.mask else { return };
    let (node, targets) = (member.node, member.detect);
    let mut reported_subnets = Vec::new();
    let mut previous = None;
    for &port in member.ports {
        let Some(target) = targets
            .get(port.device.into())
            .filter(|&target| IpVersion::from(target) == mask.netmask.version())
        else {
            continue;
        };
        if previous.replace(bits(target)) == Some(bits(target)) {
            continue;
        }
        let subnet = mask.subnet(bits(target));
        let is_planned = subnet == mask.subnet(port.bits)
            || context.has_devices_near(target, mask)
            || node.gateway_for(target).is_some();
        let problem = match mask.reserved_kind(bits(target)) {
            _ if !is_planned => "which is in no subnet of this inventory".to_owned(),
            Some(kind)
                if node.gateway_for(target) != Some(target)
                    && context.port_at(target).is_none() =>
            {
                format!("the {kind} address of {}", mask.show_subnet(target))
            }
            _ => continue,
        };
        if !reported_subnets.contains(&subnet) {
            reported_subnets.push(subnet);
            findings.push_alike(
                port.device,
                Diagnostic::new(
                    &rules::DETECT_UNPLANNED,
                    format!("{} probes {target}, {problem}", context.name_of(port)),
                )
                .with_span(targets.span_of(port.device.into()))
                .with_help(HELP),
            );
        }
    }
}
