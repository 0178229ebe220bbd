//! The parts of a pod that placement depends on.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{self, ResourceRequirements};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::ObjectMeta;
use serde::Deserialize;

use super::{AskError, Resource};

/// A pod with all else left unread, since every change to every pod passes through here.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Pod {
    pub(crate) metadata: ObjectMeta,
    spec: Spec,
    #[serde(default)]
    status: Status,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    node_name: Option<String>,
    containers: Option<Vec<Container>>,
    init_containers: Option<Vec<Container>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Container {
    resources: Option<Box<ResourceRequirements>>,
    restart_policy: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
struct Status {
    phase: Option<String>,
    conditions: Option<Vec<Condition>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Condition {
    r#type: String,
    last_transition_time: Option<Time>,
}

impl Pod {
    pub(crate) fn uid(&self) -> &str {
        self.metadata.uid.as_deref().unwrap_or_default()
    }

    pub(crate) fn node_name(&self) -> Option<&str> {
        self.spec
            .node_name
            .as_deref()
            .filter(|name| !name.is_empty())
    }

    pub(crate) fn is_finished(&self) -> bool {
        matches!(self.status.phase.as_deref(), Some("Succeeded" | "Failed"))
    }

    /// When it got its node, in Unix seconds.
    pub(crate) fn bound_at(&self) -> u64 {
        let mut conditions = self.status.conditions.iter().flatten();
        conditions
            .find(|condition| condition.r#type == "PodScheduled")
            .and_then(|condition| condition.last_transition_time.as_ref())
            .or(self.metadata.creation_timestamp.as_ref())
            .and_then(|time| time.0.as_second().try_into().ok())
            .unwrap_or(0)
    }

    pub(super) fn label(&self, key: &str) -> Option<&str> {
        look_up(self.metadata.labels.as_ref(), key)
    }

    pub(super) fn annotation(&self, key: &str) -> Option<&str> {
        look_up(self.metadata.annotations.as_ref(), key)
    }

    /// The most devices that it needs at once, counted as Kubernetes counts them: init containers
    /// run one at a time, and those that are sidecars stay.
    pub(super) fn device_count(&self, resource: Resource) -> Result<usize, AskError> {
        let (mut running, mut peak) = (0_usize, 0);
        for container in self.spec.init_containers.iter().flatten() {
            let total = running.saturating_add(container.device_count(resource)?);
            peak = peak.max(total);
            if container.restart_policy.as_deref() == Some("Always") {
                running = total;
            }
        }
        for container in self.spec.containers.iter().flatten() {
            running = running.saturating_add(container.device_count(resource)?);
        }
        Ok(peak.max(running))
    }
}

impl Container {
    fn device_count(&self, resource: Resource) -> Result<usize, AskError> {
        let lists = self
            .resources
            .iter()
            .flat_map(|all| [&all.limits, &all.requests]);
        let quantity = lists.flatten().find_map(|list| list.get(resource.name()));
        quantity.map_or(Ok(0), |quantity| {
            super::ask::number(resource.name(), &quantity.0)
        })
    }
}

fn look_up<'a>(map: Option<&'a BTreeMap<String, String>>, key: &str) -> Option<&'a str> {
    map?.get(key)
        .map(|value| value.trim())
        .filter(|value| !value.is_empty())
}

impl k8s_openapi::Resource for Pod {
    const API_VERSION: &str = v1::Pod::API_VERSION;
    const GROUP: &str = v1::Pod::GROUP;
    const KIND: &str = v1::Pod::KIND;
    const VERSION: &str = v1::Pod::VERSION;
    const URL_PATH_SEGMENT: &str = v1::Pod::URL_PATH_SEGMENT;
    type Scope = k8s_openapi::NamespaceResourceScope;
}

impl k8s_openapi::Metadata for Pod {
    type Ty = ObjectMeta;

    fn metadata(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
