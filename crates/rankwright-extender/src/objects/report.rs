//! The ConfigMap in which the device plugin reports a node's faults.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMap;
use rankwright_alloc::DeviceSet;
use serde::Deserialize;

use super::Resource;

const NAME_PREFIX: &str = "mindx-dl-deviceinfo-";
const DATA_KEY: &str = "DeviceInfoCfg";

/// A node's faults. The report's list of free devices is left unread, as it lags behind binds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct DeviceReport {
    pub(crate) unhealthy: DeviceSet,
    pub(crate) network_unhealthy: DeviceSet,
    pub(crate) super_pod: Option<u32>,
}

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "DeviceInfo")]
    device_info: DeviceInfo,
    #[serde(rename = "SuperPodID")]
    super_pod_id: Option<i64>,
}

#[derive(Deserialize)]
struct DeviceInfo {
    #[serde(rename = "DeviceList")]
    lists: Option<BTreeMap<String, String>>,
}

impl DeviceReport {
    pub(crate) const NAMESPACE: &str = "kube-system";

    /// The node that a ConfigMap reports on, if it is a report.
    pub(crate) fn node_of(map: &ConfigMap) -> Option<&str> {
        map.metadata.name.as_ref()?.strip_prefix(NAME_PREFIX)
    }

    pub(crate) fn read(map: &ConfigMap) -> Result<Self, ReportError> {
        let text = map.data.as_ref().and_then(|data| data.get(DATA_KEY));
        let text = text.ok_or_else(|| ReportError(format!("it has no key {DATA_KEY}")))?;
        let document: Document = serde_json::from_str(text).map_err(ReportError::from_cause)?;
        let lists = document.device_info.lists.unwrap_or_default();
        let devices = |state: &str| {
            let listed = Resource::ALL.into_iter().filter_map(|resource| {
                Some(resource.read(lists.get(&format!("{}-{state}", resource.name()))?))
            });
            listed
                .collect::<Result<DeviceSet, _>>()
                .map_err(ReportError::from_cause)
        };
        Ok(Self {
            unhealthy: devices("Unhealthy")? | devices("Recovering")?,
            network_unhealthy: devices("NetworkUnhealthy")?,
            super_pod: document.super_pod_id.and_then(|id| id.try_into().ok()),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the node's faults are unknown, as its ConfigMap {NAME_PREFIX}<node> is unreadable: {0}")]
pub(crate) struct ReportError(String);

impl ReportError {
    fn from_cause(cause: impl std::error::Error) -> Self {
        Self(cause.to_string())
    }
}
