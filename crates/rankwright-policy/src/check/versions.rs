//! One IP version for the whole device network.

use foldhash::HashSet;
use rankwright_diagnostic::{Diagnostic, Span};
use rankwright_inventory::{AddressList, Findings, IpVersion};

use super::Context;
use super::context::Member;
use crate::rules;

#[derive(Default)]
pub(super) struct Versions {
    /// The lists of gateways that have been looked at, which many nodes may share.
    gateway_lists: HashSet<Span>,
}

impl Versions {
    pub(super) fn check(
        &mut self,
        context: &Context<'_>,
        member: &Member<'_, '_>,
        findings: &mut Findings,
    ) {
        let Some(version) = context.hccn().ip_version() else {
            return;
        };
        // Where the devices have the wrong version, their detect addresses only follow suit.
        if member.are_all_devices_usable()
            || check_list("deviceip", member.devices, version, findings)
        {
            check_list("detectip", member.detect, version, findings);
        }
        let gateways = member.gateways;
        if self.gateway_lists.insert(gateways.span()) {
            check_list("gateways", gateways, version, findings);
        }
    }
}

/// Returns whether every address of the list has the version.
fn check_list(
    name: &str,
    list: AddressList<'_>,
    version: IpVersion,
    findings: &mut Findings,
) -> bool {
    let is_foreign = |&(_, address): &_| IpVersion::from(address) != version;
    let Some((index, address)) = list.indexed().find(is_foreign) else {
        return true;
    };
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
    false
}
