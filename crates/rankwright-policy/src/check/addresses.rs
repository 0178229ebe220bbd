//! Addresses that a device cannot have.

use rankwright_diagnostic::{Diagnostic, Label};
use rankwright_inventory::Findings;

use super::Context;
use super::context::{Member, unusable_kind};
use crate::rules;

pub(super) fn check(context: &Context<'_>, member: &Member<'_, '_>, findings: &mut Findings) {
    if !member.repeats_previous {
        check_usable(member, findings);
    }
    check_reserved(context, member, findings);
    check_host(context, member, findings);
}

fn check_usable(member: &Member<'_, '_>, findings: &mut Findings) {
    let devices = member.devices;
    if member.are_all_devices_usable() {
        return;
    }
    if let Some((device, address, kind)) = devices
        .indexed()
        .find_map(|(device, address)| Some((device, address, unusable_kind(address)?)))
    {
        findings.push_alike(
            kind,
            Diagnostic::new(
                &rules::UNUSABLE_ADDRESS,
                format!(
                    "device {device} of {} has {address}, which is {kind}",
                    member.node.host()
                ),
            )
            .with_span(devices.span_of(device))
            .with_help("use a unicast address of the device network"),
        );
    }
}

fn check_reserved(context: &Context<'_>, member: &Member<'_, '_>, findings: &mut Findings) {
    let Some(mask) = member.mask else { return };
    for &port in member.ports {
        let Some(kind) = mask.reserved_kind(port.bits) else {
            continue;
        };
        let message = format!(
            "{} has {}, the {kind} address of {}",
            context.name_of(port),
            port.address(),
            mask.show_subnet(port.address())
        );
        findings.push_alike(
            kind,
            Diagnostic::new(&rules::RESERVED_ADDRESS, message)
                .with_span(context.span_of(port))
                .with_help("give the device another address, or correct netmask"),
        );
    }
}

fn check_host(context: &Context<'_>, member: &Member<'_, '_>, findings: &mut Findings) {
    let Some(port) = member
        .login_address
        .and_then(|address| context.port_at(address))
    else {
        return;
    };
    findings.push_alike(
        (),
        Diagnostic::new(
            &rules::DEVICE_HAS_HOST_ADDRESS,
            format!(
                "{} has {}, which is a node's own address",
                context.name_of(port),
                port.address()
            ),
        )
        .with_span(context.span_of(port))
        .with_related(Label::new(member.node.span(), "the node"))
        .with_help("keep the device network apart from the one that nodes are reached on"),
    );
}
