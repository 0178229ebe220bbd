//! The rule for lists of super pods.

use rankwright_diagnostic::{Rule, Severity};

/// A line of a [`SuperPods`](crate::SuperPods) list cannot be read.
pub static SUPER_POD_LIST_SYNTAX: Rule = Rule::new(
    "super-pod-list-syntax",
    Severity::Error,
    "A line of the super pod list cannot be read",
)
.with_harm(
    "A rank table of version 1.2 needs each node's super pod and each device's super_device_id. \
             They come from the hardware, and with a wrong one devices cannot reach each other.",
)
.with_examples(
    "192.168.10.2 7 0x2400000,0x2410001",
    "192.168.10.2 7 37748736,37814273",
)
.with_source("CANN's HCCL user guide, on rank tables");
