//! What the other settings of any product have to obey.

use rankwright_diagnostic::{Rule, Severity};

use super::GUIDE;

/// Nodes have different netmasks.
pub static NETMASK_DIFFERS: Rule = Rule::new(
    "netmask-differs",
    Severity::Error,
    "Nodes have different netmasks",
)
.with_harm(
    "They then disagree about which peers are on their link and which are behind the gateway.",
)
.with_examples(
    "[hccn]\n\
     192.0.2.11\n\
     192.0.2.12 netmask=255.255.0.0\n\
     [hccn:vars]\n\
     netmask=255.255.255.0",
    "[hccn]\n192.0.2.11\n192.0.2.12\n[hccn:vars]\nnetmask=255.255.255.0",
)
.with_source(GUIDE);

/// Nodes have different flow control or DSCP settings.
pub static QOS_DIFFERS: Rule = Rule::new(
    "qos-differs",
    Severity::Error,
    "Nodes have different flow control or DSCP settings",
)
.with_harm(
    "Pause frames for one queue do not hold back a node that sends on another, so packets are \
     dropped under load.",
)
.with_examples(
    "[hccn]\n192.0.2.11\n192.0.2.12 dscp_tc=25:2,",
    "[hccn]\n192.0.2.11\n192.0.2.12\n[hccn:vars]\ndscp_tc=\"25:2,\"",
)
.with_source(GUIDE);

/// RoCE's traffic class has no queue with flow control.
pub static TC_WITHOUT_PFC: Rule = Rule::new(
    "tc-without-pfc",
    Severity::Warning,
    "RoCE's traffic class has no queue with flow control",
)
.with_harm(
    "Its packets are dropped under load where they should be paused. Queues 0 to 2 are TC3, 3 \
     and 4 are TC2, 5 is TC1, and 6 and 7 are TC0. The defaults are flow control on queue 4, \
     and DSCP 33 to TC2.",
)
.with_examples(
    "[hccn]\n\
     192.0.2.11\n\
     [hccn:vars]\n\
     bitmap=\"0,0,0,1,0,0,0,0\"\n\
     dscp_tc=\"25:1,\"",
    "[hccn]\n\
     192.0.2.11\n\
     [hccn:vars]\n\
     bitmap=\"0,0,0,1,0,0,0,0\"\n\
     dscp_tc=\"25:2,\"",
)
.with_source(GUIDE);

/// The reserved RoCE port is changed.
pub static ROCE_PORT_CHANGED: Rule = Rule::new(
    "roce-port-changed",
    Severity::Warning,
    "The reserved RoCE port is changed",
)
.with_harm(
    "The deployer never writes it to a node, so the devices stay on 4791 whatever the switches \
     are set up for.",
)
.with_examples(
    "[hccn]\n192.0.2.11\n[hccn:vars]\nroce_port=4792",
    "[hccn]\n192.0.2.11\n[hccn:vars]\nroce_port=4791",
)
.with_source(GUIDE);

/// The deployer would log in as another user than root.
pub static USER_NOT_ROOT: Rule = Rule::new(
    "user-not-root",
    Severity::Error,
    "The deployer would log in as another user than root",
)
.with_harm("It has to write /etc/hccn.conf and run hccn_tool.")
.with_examples(
    "[hccn]\n192.0.2.11 ansible_ssh_user=admin",
    "[hccn]\n192.0.2.11 ansible_ssh_user=root",
)
.with_source(GUIDE);

/// A node has no login account.
pub static USER_NOT_SET: Rule = Rule::new(
    "user-not-set",
    Severity::Warning,
    "A node has no login account",
)
.with_harm(
    "The vendor asks for ansible_ssh_user. Without it the account depends on the SSH settings \
     of whoever runs the deployer.",
)
.with_examples(
    "[hccn]\n192.0.2.11 deviceip=10.0.0.2",
    "[hccn]\n192.0.2.11 deviceip=10.0.0.2 ansible_ssh_user=root",
)
.with_source(GUIDE);
