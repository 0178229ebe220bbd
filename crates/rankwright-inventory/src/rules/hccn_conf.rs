//! The rules for `hccn.conf`.

use rankwright_diagnostic::{Rule, Severity};

/// A line of `hccn.conf` is not exactly `key_N=value`.
pub static HCCN_CONF_SYNTAX: Rule = Rule::new(
    "hccn-conf-syntax",
    Severity::Warning,
    "A line of `hccn.conf` is not exactly `key_N=value`",
)
.with_harm(
    "Programs look for a line that starts with `address_N=` and trim nothing, so they miss \
     the entry or take the blanks with it.",
)
.with_examples("address_0 = 10.20.0.2", "address_0=10.20.0.2")
.with_source("How hixl, in CANN, reads the file");

/// A device has two values for one key in `hccn.conf`.
pub static HCCN_CONF_CONFLICT: Rule = Rule::new(
    "hccn-conf-conflict",
    Severity::Error,
    "A device has two values for one key in `hccn.conf`",
)
.with_harm("Programs take the first, which need not be the one that the device has.")
.with_examples(
    "address_0=10.20.0.2\n\
     address_0=10.20.0.3",
    "address_0=10.20.0.2\n\
     address_1=10.20.0.3",
)
.with_source("How hixl, in CANN, reads the file");
