//! What the addresses of any product have to obey.

use rankwright_diagnostic::{Rule, Severity};

use super::GUIDE;

const ADDRESSING: &str = "IP addressing: RFC 1122 and RFC 4291";
const APPLIER: &str = "Ascend Deployer 26.0.0, `--hccn`";

/// The device network mixes IPv4 and IPv6.
pub static MIXED_IP_VERSIONS: Rule = Rule::new(
    "mixed-ip-versions",
    Severity::Error,
    "The device network mixes IPv4 and IPv6",
)
.with_harm(
    "A device cannot reach a peer, a gateway or a detect address of the other version. The \
     nodes themselves may be reached by either.",
)
.with_examples(
    "[hccn]\n192.0.2.11 deviceip=10.0.0.2 detectip=2001:db8::1",
    "[hccn]\n192.0.2.11 deviceip=10.0.0.2 detectip=10.0.0.1",
)
.with_source(GUIDE);

/// Two devices have one address.
pub static DUPLICATE_DEVICE_ADDRESS: Rule = Rule::new(
    "duplicate-device-address",
    Severity::Error,
    "Two devices have one address",
)
.with_harm(
    "Packets reach one or the other, and HCCL refuses a rank table that repeats an address. The \
     deployer's check sees one node at a time, and never compares addresses.",
)
.with_examples(
    "[hccn]\n192.0.2.11 deviceip=10.0.0.2\n192.0.2.12 deviceip=10.0.0.2",
    "[hccn]\n192.0.2.11 deviceip=10.0.0.2\n192.0.2.12 deviceip=10.0.0.3",
)
.with_source(ADDRESSING);

/// Two NPUs of an A3 cluster have one address.
pub static SHARED_DEVICE_ADDRESS: Rule = Rule::new(
    "shared-device-address",
    Severity::Warning,
    "Two NPUs of an A3 cluster have one address",
)
.with_harm(
    "The vendor allows it, but sending fails once a switch is connected, and HCCL refuses a \
     rank table that repeats an address.",
)
.with_examples(
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2\n\
     192.0.2.12 deviceip=10.0.0.2\n\
     [hccn:vars]\n\
     rankwright_product=a3",
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2\n\
     192.0.2.12 deviceip=10.0.0.3\n\
     [hccn:vars]\n\
     rankwright_product=a3",
)
.with_source(GUIDE);

/// Two entries lead to one machine.
pub static DUPLICATE_NODE: Rule = Rule::new(
    "duplicate-node",
    Severity::Error,
    "Two entries lead to one machine",
)
.with_harm("It is configured twice, and one entry's addresses exist nowhere.")
.with_examples(
    "[hccn]\n2001:db8::11\n2001:0db8::11",
    "[hccn]\n2001:db8::11\n2001:db8::12",
)
.with_source(ADDRESSING);

/// A device or a gateway has a multicast, loopback or unspecified address.
pub static UNUSABLE_ADDRESS: Rule = Rule::new(
    "unusable-address",
    Severity::Error,
    "A device or a gateway has a multicast, loopback or unspecified address",
)
.with_harm("No port can be reached at such an address.")
.with_examples(
    "[hccn]\n192.0.2.11 deviceip=224.0.0.2",
    "[hccn]\n192.0.2.11 deviceip=10.0.0.2",
)
.with_source(ADDRESSING);

/// A device or a gateway has its subnet's network or broadcast address.
pub static RESERVED_ADDRESS: Rule = Rule::new(
    "reserved-address",
    Severity::Error,
    "A device or a gateway has its subnet's network or broadcast address",
)
.with_harm(
    "Peers do not send unicast packets to it. Which addresses these are depends on the mask: \
     inside a /23, .255 and .0 may be ordinary.",
)
.with_examples(
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.255\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.254\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
)
.with_source(ADDRESSING);

/// A device has a node's own address.
pub static DEVICE_HAS_HOST_ADDRESS: Rule = Rule::new(
    "device-has-host-address",
    Severity::Error,
    "A device has a node's own address",
)
.with_harm("Wherever the two networks meet, packets for the node may reach the device.")
.with_examples(
    "[hccn]\n192.0.2.11 deviceip=192.0.2.11",
    "[hccn]\n192.0.2.11 deviceip=10.0.0.2",
)
.with_source(ADDRESSING);

/// A device has a gateway's address.
pub static DEVICE_HAS_GATEWAY_ADDRESS: Rule = Rule::new(
    "device-has-gateway-address",
    Severity::Error,
    "A device has a gateway's address",
)
.with_harm("It answers for the gateway, and takes the whole subnet's routed traffic.")
.with_examples(
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.1\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
)
.with_source(ADDRESSING);

/// A device's subnet has no gateway.
pub static NO_GATEWAY: Rule = Rule::new(
    "no-gateway",
    Severity::Error,
    "A device's subnet has no gateway",
)
.with_harm(
    "The deployer rejects the node. Each device gets the first entry of gateways that is in its \
     subnet.",
)
.with_examples(
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.1.2\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.1.2\n\
     [hccn:vars]\n\
     gateways=10.0.1.1\n\
     netmask=255.255.255.0",
)
.with_source(APPLIER);

/// A subnet has two gateways.
pub static SHADOWED_GATEWAY: Rule = Rule::new(
    "shadowed-gateway",
    Severity::Warning,
    "A subnet has two gateways",
)
.with_harm(
    "Every device gets the first. If the two belong to different switches, the mask is too \
     wide.",
)
.with_examples(
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2\n\
     [hccn:vars]\n\
     gateways=10.0.0.1,10.0.0.254\n\
     netmask=255.255.255.0",
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
)
.with_source(APPLIER);

/// No device is in a gateway's subnet.
pub static UNUSED_GATEWAY: Rule = Rule::new(
    "unused-gateway",
    Severity::Warning,
    "No device is in a gateway's subnet",
)
.with_harm(
    "It does no harm itself, but devices that were meant for that switch may be in the wrong \
     subnet.",
)
.with_examples(
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2\n\
     [hccn:vars]\n\
     gateways=10.0.0.1,10.0.1.1\n\
     netmask=255.255.255.0",
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
)
.with_source(APPLIER);

/// A device probes its own address.
pub static DETECT_SELF: Rule = Rule::new(
    "detect-self",
    Severity::Warning,
    "A device probes its own address",
)
.with_harm(
    "The probe says nothing about the link, so the device's health does not show a fault on it.",
)
.with_examples(
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2 detectip=10.0.0.2\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2 detectip=10.0.0.1\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
)
.with_source(GUIDE);

/// A device probes an address that nothing in the plan can have.
pub static DETECT_UNPLANNED: Rule = Rule::new(
    "detect-unplanned",
    Severity::Warning,
    "A device probes an address that nothing in the plan can have",
)
.with_harm("If nothing answers, a sound device reports its network as unhealthy.")
.with_examples(
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2 detectip=10.9.0.1\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
    "[hccn]\n\
     192.0.2.11 deviceip=10.0.0.2 detectip=10.0.0.1\n\
     [hccn:vars]\n\
     gateways=10.0.0.1\n\
     netmask=255.255.255.0",
)
.with_source(GUIDE);
