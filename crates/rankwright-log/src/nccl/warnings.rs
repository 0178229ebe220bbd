//! The `WARN` and `ATTN` messages that bear on the network. The others mostly follow from them.

use super::Nccl;
use crate::findings::Findings;
use crate::rules;
use crate::stream::Message;
use crate::text::{after, leading_name};

struct Failure {
    /// NCCL's own words, which differ between versions.
    signs: &'static [&'static str],
    meaning: &'static str,
    help: &'static str,
}

const FAILURES: [Failure; 4] = [
    Failure {
        signs: &["no socket interface found"],
        meaning: "NCCL found no interface to start on",
        help: "NCCL_SOCKET_IFNAME has to match an interface that is up and has an address; \
               `ip -brief address` lists them",
    },
    Failure {
        signs: &["Failed to initialize any NET plugin", "Error: network "],
        meaning: "NCCL could not start any network",
        help: "check that NCCL_NET names a network that this host has, and that \
               NCCL_IB_DISABLE does not switch it off",
    },
    Failure {
        signs: &["algorithm/protocol available"],
        meaning: "NCCL_ALGO and NCCL_PROTO leave a collective with no algorithm",
        help: "unset them, or include Ring",
    },
    Failure {
        signs: &["Got completion "],
        meaning: "an RDMA transfer of NCCL failed",
        help: "check the link to the peer that the line names; on RoCE, also check \
               NCCL_IB_GID_INDEX and the switches' flow control",
    },
];

impl Nccl {
    pub(crate) fn read_warning(&mut self, message: &Message<'_>, findings: &mut Findings) {
        self.first_message.get_or_insert_with(|| message.location());
        let text = message.text();
        let shows = |failure: &&Failure| failure.signs.iter().any(|sign| text.contains(sign));
        if let Some(Failure { meaning, help, .. }) = FAILURES.iter().find(shows) {
            self.failed = true;
            findings.add(&rules::LIBRARY_FAILED, message.location(), meaning, help);
        } else if let Some(name) = text
            .strip_prefix("Invalid value ")
            .and_then(|rest| after(rest, " for "))
        {
            findings.add(
                &rules::SETTING_IGNORED,
                message.location(),
                &format!(
                    "NCCL could not read the value of {}, and used the default",
                    leading_name(name)
                ),
                "write a plain number",
            );
        }
    }
}
