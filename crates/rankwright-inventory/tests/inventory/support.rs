use rankwright_diagnostic::{Diagnostic, Source, apply_fixes};
use rankwright_inventory::HccnInventory;

/// A sound inventory of two nodes, for a test to spoil.
pub(crate) const SOUND: &str = "\
[hccn]
192.0.2.11 ansible_ssh_user=\"root\" deviceip=10.40.0.2,10.40.0.3 detectip=10.40.0.1,10.40.0.1
192.0.2.12 ansible_ssh_user=\"root\" deviceip=10.40.0.4,10.40.0.5 detectip=10.40.0.1,10.40.0.1
[hccn:vars]
gateways=\"10.40.0.1,10.40.1.1\"
netmask=\"255.255.255.0\"
bitmap=\"0,0,0,1,0,0,0,0\"
dscp_tc=\"25:2,\"
common_network=\"\"
[worker]
";

/// [`SOUND`] with the first `old` replaced.
#[track_caller]
pub(crate) fn spoilt(old: &str, new: &str) -> String {
    assert!(SOUND.contains(old), "{old}");
    SOUND.replacen(old, new, 1)
}

/// Each finding as `line:column code`.
pub(crate) fn places(text: &str, diagnostics: &[Diagnostic]) -> Vec<String> {
    let source = Source::new("", text);
    let place = |found: &Diagnostic| {
        let position = source.position(found.span().unwrap_or_default().start());
        format!("{}:{} {}", position.line(), position.column(), found.code())
    };
    diagnostics.iter().map(place).collect()
}

pub(crate) fn findings(text: &str) -> Vec<String> {
    places(text, &HccnInventory::parse(text).diagnostics)
}

/// The text after rounds of fixes, which have to settle.
pub(crate) fn fixed(text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..32 {
        let next = apply_fixes(&text, &HccnInventory::parse(&text).diagnostics);
        if next == text {
            return text;
        }
        text = next;
    }
    panic!("the fixes do not settle: {text:?}");
}

/// Every typed value of every node.
pub(crate) fn meaning(hccn: &HccnInventory) -> Vec<String> {
    hccn.nodes()
        .map(|node| {
            let lists = [node.devices(), node.detect_addresses(), node.gateways()];
            let settings = (
                node.netmask().value(),
                node.bitmap().value(),
                node.dscp_tc().value(),
                node.common_network().value(),
            );
            format!(
                "{} {:?} {lists:?} {settings:?}",
                node.host(),
                node.user().value()
            )
        })
        .collect()
}
