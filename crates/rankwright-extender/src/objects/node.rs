//! What a node is fitted with.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;
use rankwright_alloc::{DeviceSet, Host, HostError, Layout};
use rankwright_policy::{Catalog, ProductError};
use serde::de::IgnoredAny;

use super::Resource;

const LAYOUT_LABEL: &str = "rankwright/layout";
const PRODUCT_LABEL: &str = "rankwright/product";
const TYPE_LABEL: &str = "accelerator-type";

/// The layouts of those values of `accelerator-type` that stand for no product.
const OTHER_TYPES: [(&str, &str); 3] = [
    ("half", "chip4-node4"),
    ("card", "chip1-node2"),
    ("module-a3-8-super-pod", "chip2-node8-sp"),
];

/// A node's devices, as its labels, annotations and capacity describe them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Hardware {
    pub(crate) host: Host,
    pub(crate) resource: Resource,
    pub(crate) layout: Layout,
    /// The devices of the layout that the device plugin did not find.
    pub(crate) missing: DeviceSet,
    pub(crate) super_pod: Option<u32>,
}

impl Hardware {
    pub(crate) fn read(node: &Node, catalog: &Catalog) -> Result<Self, HardwareError> {
        let (resource, capacity) = capacity(node).ok_or(HardwareError::NoDevices)?;
        let name = layout_name(node, catalog)?;
        // A layout of plug-in cards comes in any size.
        let family = name.split_once('/').map_or(name, |(family, _)| family);
        let layout = Layout::builtin(name)
            .filter(|layout| layout.device_count() == capacity)
            .or_else(|| Layout::builtin(&format!("{family}/{capacity}")))
            .or_else(|| Layout::builtin(name))
            .ok_or_else(|| HardwareError::UnknownLayout(name.to_owned()))?;

        let found = found_devices(node, resource);
        let is_accounted_for = found.is_some_and(|found| found.is_subset(layout.devices()));
        if capacity != layout.device_count() && !is_accounted_for {
            return Err(HardwareError::WrongCount {
                capacity,
                layout: layout.name().to_owned(),
                expected: layout.device_count(),
            });
        }
        let super_pod = (node.annotations().get("superPodID"))
            .or_else(|| node.labels().get("huawei.com/topotree.superpodid"));
        Ok(Self {
            host: node.name_any().parse()?,
            resource,
            missing: found.map_or(DeviceSet::EMPTY, |found| layout.devices() - found),
            layout,
            // A negative id means none.
            super_pod: super_pod.and_then(|id| id.trim().parse().ok()),
        })
    }
}

fn capacity(node: &Node) -> Option<(Resource, usize)> {
    let status = node.status.as_ref()?;
    Resource::ALL.into_iter().find_map(|resource| {
        let mut lists = status.capacity.iter().chain(&status.allocatable);
        let count = lists
            .find_map(|list| list.get(resource.name()))?
            .0
            .parse()
            .ok()?;
        (count > 0).then_some((resource, count))
    })
}

fn layout_name<'a>(node: &'a Node, catalog: &'a Catalog) -> Result<&'a str, HardwareError> {
    let label = |key| node.labels().get(key).map(String::as_str);
    if let Some(layout) = label(LAYOUT_LABEL) {
        return Ok(layout);
    }
    if let Some(product) = label(PRODUCT_LABEL) {
        return Ok(catalog.find(product)?.layout());
    }
    let kind = label(TYPE_LABEL).ok_or(HardwareError::Unlabelled)?;
    let other = OTHER_TYPES.iter().find(|(other, _)| *other == kind);
    (catalog.find_by_accelerator_type(kind))
        .map(|product| product.layout())
        .or(other.map(|(_, layout)| *layout))
        .ok_or_else(|| HardwareError::UnknownType(kind.to_owned()))
}

/// The devices that the device plugin lists on the node, if it does.
fn found_devices(node: &Node, resource: Resource) -> Option<DeviceSet> {
    let text = node.annotations().get("baseDeviceInfos")?;
    let devices: BTreeMap<String, IgnoredAny> = serde_json::from_str(text).ok()?;
    devices
        .keys()
        .map(|name| resource.read(name).ok())
        .collect()
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum HardwareError {
    #[error("the node advertises no Ascend devices")]
    NoDevices,
    #[error("the node's layout is unknown; label it with {TYPE_LABEL} or {PRODUCT_LABEL}")]
    Unlabelled,
    #[error("{TYPE_LABEL} {0:?} is unknown; label the node with {PRODUCT_LABEL}")]
    UnknownType(String),
    #[error("the node's label {PRODUCT_LABEL}: {0}")]
    UnknownProduct(#[from] ProductError),
    #[error("the node's layout {0:?} is not a built-in one")]
    UnknownLayout(String),
    #[error("the node advertises {capacity} devices, but its layout {layout} has {expected}")]
    WrongCount {
        capacity: usize,
        layout: String,
        expected: usize,
    },
    #[error(transparent)]
    Name(#[from] HostError),
}
