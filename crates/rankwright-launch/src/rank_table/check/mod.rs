mod consistency;
mod hardware;
mod plan;

use std::net::IpAddr;

use rankwright_diagnostic::Diagnostic;

pub use hardware::Family;

use super::RankTable;
use super::findings::Findings;

/// Holds a rank table to HCCL's rules and, as far as it is told them, to the hardware and the plan.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checker {
    family: Option<Family>,
    device_count: Option<u32>,
    planned_nodes: Vec<plan::Node>,
}

impl Checker {
    /// A checker of the rules that hold on any hardware.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also checks the version, and the choice of devices, against the kind of chip.
    #[must_use]
    pub fn with_family(mut self, family: Family) -> Self {
        self.family = Some(family);
        self
    }

    /// Also checks that every device id is below the number of devices in a node.
    #[must_use]
    pub fn with_device_count(mut self, count: u32) -> Self {
        self.device_count = Some(count);
        self
    }

    /// Adds a node to the plan, with its devices' addresses in order of their ids.
    ///
    /// Once there is a plan, every server has to be one of its nodes. A server is matched by its
    /// `server_id` or `host_ip` or, failing those, by its devices' addresses.
    #[must_use]
    pub fn with_planned_node(
        mut self,
        host: impl Into<String>,
        addresses: impl IntoIterator<Item = IpAddr>,
    ) -> Self {
        self.planned_nodes.push(plan::Node {
            host: host.into(),
            addresses: addresses.into_iter().collect(),
        });
        self
    }

    /// The findings, in the order of the text. Those of [`RankTable::parse`] are not repeated.
    pub fn check(&self, table: &RankTable) -> Vec<Diagnostic> {
        let mut findings = Findings::default();
        consistency::check(table, &mut findings);
        if let Some(family) = self.family {
            hardware::check_family(table, family, &mut findings);
        }
        if let Some(count) = self
            .device_count
            .or(self.family.and_then(Family::device_count))
        {
            hardware::check_device_ids(table, count, &mut findings);
        }
        if !self.planned_nodes.is_empty() {
            plan::check(table, &self.planned_nodes, &mut findings);
        }
        findings.into_sorted()
    }
}
