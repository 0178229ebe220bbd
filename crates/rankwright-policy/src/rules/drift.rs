//! The rules for exporting a plan, and for holding nodes to it.

use rankwright_diagnostic::{Rule, Severity};

const AS_PLANNED: &str = "address_0=10.20.0.2\n\
     netmask_0=255.255.255.0\n\
     netdetect_0=10.20.0.1\n\
     gateway_0=10.20.0.1";

/// A node's `hccn.conf` has another value than the plan.
pub static DRIFT_WRONG_VALUE: Rule = Rule::new(
    "drift-wrong-value",
    Severity::Error,
    "A node's `hccn.conf` has another value than the plan",
)
.with_harm(
    "Programs believe the file. With one stale address, that device is unreachable by RDMA \
     and transfers slow down with no error. In the examples, the plan has 10.20.0.2/24 for \
     device 0, and the gateway 10.20.0.1.",
)
.with_examples(
    "address_0=10.20.0.9\n\
     netmask_0=255.255.255.0\n\
     netdetect_0=10.20.0.1\n\
     gateway_0=10.20.0.1",
    AS_PLANNED,
)
.with_source("https://github.com/vllm-project/vllm-ascend/pull/16847");

/// A node's `hccn.conf` lacks a key that the plan has.
pub static DRIFT_MISSING_KEY: Rule = Rule::new(
    "drift-missing-key",
    Severity::Error,
    "A node's `hccn.conf` lacks a key that the plan has",
)
.with_harm(
    "The setting is lost at the next boot, and rank table generators fail on a missing \
     address. In the examples, the plan has 10.20.0.2/24 for device 0, and the gateway \
     10.20.0.1.",
)
.with_examples(
    "netmask_0=255.255.255.0\n\
     netdetect_0=10.20.0.1\n\
     gateway_0=10.20.0.1",
    AS_PLANNED,
)
.with_source("https://github.com/mindspore-ai/mindspore/issues/252");

/// A node's `hccn.conf` has a network setting that the plan does not.
pub static DRIFT_UNPLANNED_KEY: Rule = Rule::new(
    "drift-unplanned-key",
    Severity::Warning,
    "A node's `hccn.conf` has a network setting that the plan does not",
)
.with_harm(
    "A route or address left from an earlier plan comes back at every boot. In the examples, \
     the plan has 10.20.0.2/24 for device 0, and the gateway 10.20.0.1.",
)
.with_examples(
    "address_0=10.20.0.2\n\
     netmask_0=255.255.255.0\n\
     netdetect_0=10.20.0.1\n\
     gateway_0=10.20.0.1\n\
     address_9=10.20.0.9",
    AS_PLANNED,
)
.with_source("What Ascend Deployer 26.0.0 writes");

/// No `hccn.conf` was collected from a node.
pub static DRIFT_MISSING_FILE: Rule = Rule::new(
    "drift-missing-file",
    Severity::Error,
    "No `hccn.conf` was collected from a node",
)
.with_harm(
    "The node was unreachable or was never configured, so nothing is known of it. The \
     examples list the files for node1 and node2.",
)
.with_examples(
    "node1/hccn.conf",
    "node1/hccn.conf\n\
     node2/hccn.conf",
)
.with_source("What Ascend Deployer 26.0.0 writes");

/// Devices differ in their TLS switch.
pub static DRIFT_TLS_DIFFERS: Rule = Rule::new(
    "drift-tls-differs",
    Severity::Warning,
    "Devices differ in their TLS switch",
)
.with_harm(
    "HCCL cannot connect a device that uses TLS to one that does not, and times out with \
     EI0006. In the examples, the plan has 10.20.0.2/24 for device 0, and the gateway \
     10.20.0.1.",
)
.with_examples(
    "address_0=10.20.0.2\n\
     netmask_0=255.255.255.0\n\
     netdetect_0=10.20.0.1\n\
     gateway_0=10.20.0.1\n\
     tls_enable_0=1\n\
     tls_enable_1=0",
    AS_PLANNED,
)
.with_source("The error code reference in CANN's hcomm");

/// A variable that describes a node's hardware cannot be read.
pub static INVALID_HARDWARE_VARIABLE: Rule = Rule::new(
    "invalid-hardware-variable",
    Severity::Error,
    "A variable that describes a node's hardware cannot be read",
)
.with_harm(
    "Addresses would be written for the wrong devices, or ARP entries with the wrong MAC \
     addresses.",
)
.with_examples(
    "rankwright_device_ids=0,1,2",
    "rankwright_device_ids=0,1,2,3,4,5,6,7",
)
.with_source("What Ascend Deployer 26.0.0 writes");

/// Static ARP entries are left out for want of MAC addresses.
pub static NO_MAC_ADDRESSES: Rule = Rule::new("no-mac-addresses", Severity::Warning, "Static ARP entries are left out for want of MAC addresses")
.with_harm("On a 910 node in one subnet, the devices of a ring need static ARP entries to reach each \
     other by RoCE. Only the hardware knows the MAC addresses.")
.with_examples(r#"rankwright_macs="""#, "rankwright_macs=02:00:00:00:00:00,02:00:00:00:00:01,02:00:00:00:00:02,02:00:00:00:00:03,02:00:00:00:00:04,02:00:00:00:00:05,02:00:00:00:00:06,02:00:00:00:00:07")
.with_source("What Ascend Deployer 26.0.0 writes");
