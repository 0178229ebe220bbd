//! The facts as the API server tells them, and the allocator's cluster that follows from them.

use std::collections::HashMap;
use std::mem;

use rankwright_alloc::{
    Cluster, ClusterError, DeviceSet, DeviceState, Host, Node, Placement, Pod, Strategy,
};

use super::Rejection;
use super::hold::{Hold, HoldId, Stage};
use super::holds::Holds;
use crate::objects::{DeviceReport, Hardware, HardwareError, ReportError, Resource};

/// Nodes, faults and holds.
///
/// Facts come in any order and may contradict each other: a pod before its node, two pods on one
/// device. So they are kept as they came, and each change settles one node of the cluster afresh.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    cluster: Cluster,
    hardware: HashMap<String, Result<Hardware, HardwareError>>,
    reports: HashMap<String, Result<DeviceReport, ReportError>>,
    holds: Holds,
}

impl Ledger {
    pub(super) fn new(strategy: Strategy) -> Self {
        Self {
            cluster: Cluster::new().with_strategy(strategy),
            ..Self::default()
        }
    }

    pub(super) fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// The node of this name, if it is open to pods that ask for `resource`.
    pub(super) fn open_node(&self, name: &str, resource: Resource) -> Result<&Host, Rejection> {
        let hardware = self.hardware.get(name).ok_or(Rejection::UnknownNode)?;
        let hardware = hardware.as_ref().map_err(Clone::clone)?;
        if hardware.resource != resource {
            return Err(Rejection::OtherResource(resource.name()));
        }
        if let Some(Err(error)) = self.reports.get(name) {
            return Err(error.clone().into());
        }
        if self
            .holds
            .on_node(name)
            .any(|(_, hold)| hold.devices.is_none())
        {
            return Err(Rejection::UnnamedDevices);
        }
        Ok(&hardware.host)
    }

    pub(crate) fn set_hardware(
        &mut self,
        name: &str,
        new: Option<Result<Hardware, HardwareError>>,
    ) {
        if self.hardware.get(name) == new.as_ref() {
            return;
        }
        match &new {
            None | Some(Ok(_) | Err(HardwareError::NoDevices)) => {}
            Some(Err(error)) => tracing::warn!(node = name, "{error}"),
        }
        if let Some(Ok(old)) = replace(&mut self.hardware, name, new) {
            self.cluster.remove_node(&old.host).ok();
        }
        self.settle(name);
    }

    pub(crate) fn set_report(
        &mut self,
        name: &str,
        new: Option<Result<DeviceReport, ReportError>>,
    ) {
        if self.reports.get(name) == new.as_ref() {
            return;
        }
        if let Some(Err(error)) = &new {
            tracing::warn!(
                node = name,
                reason = error.to_string(),
                "closed to new pods"
            );
        }
        replace(&mut self.reports, name, new);
        self.settle(name);
    }

    pub(crate) fn forget_nodes(&mut self) {
        self.hardware.clear();
        self.cluster = Cluster::new().with_strategy(self.cluster.strategy());
    }

    pub(crate) fn forget_reports(&mut self) {
        for name in mem::take(&mut self.reports).keys() {
            self.settle(name);
        }
    }

    pub(super) fn holds(&self) -> &Holds {
        &self.holds
    }

    /// A hold's stage, which can move on without any devices changing hands.
    pub(super) fn stage_mut(&mut self, id: &HoldId) -> Option<&mut Stage> {
        self.holds.stage_mut(id)
    }

    /// Records a hold, in place of any with its id.
    pub(super) fn insert(&mut self, id: HoldId, hold: Hold) {
        if self.holds.get(&id) == Some(&hold) {
            return;
        }
        self.remove(&id);
        let host = hold.host.clone();
        self.holds.insert(id, hold);
        self.settle(host.as_str());
    }

    pub(super) fn remove(&mut self, id: &HoldId) -> Option<Hold> {
        let hold = self.holds.remove(id)?;
        self.cluster.release(id.to_string());
        self.settle(hold.host.as_str());
        Some(hold)
    }

    pub(super) fn remove_all(&mut self, ids: Vec<HoldId>) -> Vec<(HoldId, Hold)> {
        let remove = |id| self.remove(&id).map(|hold| (id, hold));
        ids.into_iter().filter_map(remove).collect()
    }

    fn settle(&mut self, name: &str) {
        match self.try_settle(name) {
            Ok(lost_seats) => lost_seats.iter().for_each(|id| drop(self.holds.remove(id))),
            Err(error) => tracing::error!(node = name, "{error}"),
        }
    }

    /// Makes one node of the cluster agree with the facts, and returns the seats that they void.
    fn try_settle(&mut self, name: &str) -> Result<Vec<HoldId>, ClusterError> {
        let Some(Ok(hardware)) = self.hardware.get(name) else {
            return Ok(Vec::new());
        };
        let Hardware { host, layout, .. } = hardware;
        let report = self
            .reports
            .get(name)
            .and_then(|report| report.as_ref().ok());
        let report = report.copied().unwrap_or_default();
        let super_pod = hardware.super_pod.or(report.super_pod);
        let path = Vec::from_iter(super_pod.map(|id| id.to_string()));
        let is_closed = self.open_node(name, hardware.resource).is_err();

        let cluster = &mut self.cluster;
        let has_moved = cluster.node(host).is_none_or(|node| node.path() != path);
        if cluster.node(host).is_none() {
            cluster.add_node(host.clone(), layout)?;
        }
        cluster.set_path(host, path)?;
        cluster.set_cordoned(host, is_closed)?;
        cluster.set_unhealthy(
            host,
            (report.unhealthy | hardware.missing) & layout.devices(),
        )?;
        cluster.set_network_unhealthy(host, report.network_unhealthy & layout.devices())?;

        for (id, _) in self.holds.on_node(name) {
            cluster.release(id.to_string());
        }
        let mut lost_seats = Vec::new();
        for (id, hold) in self.holds.on_node(name) {
            let node = cluster.node(host).expect("the node has been added");
            if hold.is_seat() && (has_moved || !can_keep(node, hold)) {
                lost_seats.push(id.clone());
                continue;
            }
            let named = hold.devices.unwrap_or_default();
            let devices = named & (layout.devices() - node.busy());
            if devices != named {
                tracing::warn!(
                    node = name,
                    "devices {} are absent or given twice",
                    named - devices
                );
            }
            if !devices.is_empty() {
                cluster.adopt(id.to_string(), placement(hold, devices))?;
            }
        }
        Ok(lost_seats)
    }
}

/// Whether the devices of a seat would still serve its pod.
fn can_keep(node: Node<'_>, seat: &Hold) -> bool {
    let (Some(devices), Some(ask)) = (seat.devices, &seat.ask) else {
        return false;
    };
    let state = DeviceState::new(devices & node.state().free())
        .with_network_unhealthy(node.state().network_unhealthy());
    !node.is_cordoned() && node.layout().fits(state, ask.request(seat.start).demand())
}

fn placement(hold: &Hold, devices: DeviceSet) -> Placement {
    let placement = Placement::new([Pod::new(hold.host.clone(), devices)]).with_start(hold.start);
    match hold.ask.as_ref().and_then(|ask| ask.expected_seconds) {
        Some(seconds) => placement.with_expected_duration(seconds),
        None => placement,
    }
}

fn replace<T>(map: &mut HashMap<String, T>, key: &str, value: Option<T>) -> Option<T> {
    match value {
        Some(value) => map.insert(key.to_owned(), value),
        None => map.remove(key),
    }
}
