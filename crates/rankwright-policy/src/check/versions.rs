//! One IP version for the whole device network.

use foldhash::HashSet;
use rankwright_diagnostic::Diagnostic;
use rankwright_inventory::{AddressList, Findings, IpVersion};

use super::Context;
use crate::rules;

pub(super) fn check(context: &Context<'_>, findings: &mut Findings) {
    let Some(version) = context.hccn().ip_version() else {
        return;
    };
    let mut check_list = |name: &'static str, list: AddressList<'_>| {
        let (index, address) = list
            .indexed()
            .find(|&(_, address)| IpVersion::from(address) != version)?;
        let message = format!(
            "{address} in {name} is {}, but the device network is {version}",
            IpVersion::from(address)
        );
        findings.push_alike(
            name,
            Diagnostic::new(&rules::MIXED_IP_VERSIONS, message)
                .with_span(list.span_of(index))
                .with_help("use one IP version in deviceip, detectip and gateways, on every node"),
        );
        Some(())
    };
    let mut gateway_lists = HashSet::default();
    for member in context.members() {
        let (devices, gateways) = (member.node.devices(), member.node.gateways());
        let are_all_usable = context.ports_of(member).len() == devices.len();
        // Where the devices have the wrong version, their detect addresses only follow suit.
        if are_all_usable || check_list("deviceip", devices).is_none() {
            check_list("detectip", member.node.detect_addresses());
        }
        if gateway_lists.insert(gateways.span()) {
            check_list("gateways", gateways);
        }
    }
}
