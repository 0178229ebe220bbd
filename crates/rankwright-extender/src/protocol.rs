//! The messages of `k8s.io/kube-scheduler/extender/v1`.
//!
//! The Go types have no JSON tags, so their fields keep their capitals. Go reads a name in any
//! case, and the aliases are the other spellings in use.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::objects::Pod;
use crate::scheduler::Rejection;

/// The request of `filter` and `prioritize`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct ExtenderArgs {
    #[serde(alias = "pod")]
    pub(crate) pod: Pod,
    /// Sent unless the extender is configured as `nodeCacheCapable`.
    #[serde(alias = "nodes")]
    nodes: Option<NodeList>,
    /// Sent if it is.
    #[serde(alias = "nodenames", alias = "nodeNames")]
    node_names: Option<Vec<String>>,
}

impl ExtenderArgs {
    /// The names of the nodes that passed kube-scheduler's own filters, in either form.
    pub(crate) fn candidates(&self) -> Option<Vec<&str>> {
        match (&self.node_names, &self.nodes) {
            (Some(names), _) => Some(names.iter().map(String::as_str).collect()),
            (None, Some(nodes)) => {
                let items = nodes.items.iter().flatten();
                Some(items.map(|node| node.name.as_str()).collect())
            }
            (None, None) => None,
        }
    }

    /// Passes every candidate that is not rejected, in the form in which it came.
    pub(crate) fn without(mut self, rejections: BTreeMap<String, Rejection>) -> FilterResult {
        if let Some(names) = &mut self.node_names {
            names.retain(|name| !rejections.contains_key(name));
        }
        if let Some(items) = self.nodes.as_mut().and_then(|nodes| nodes.items.as_mut()) {
            items.retain(|node| !rejections.contains_key(&node.name));
        }
        let reason =
            |(name, rejection): (&String, &Rejection)| (name.clone(), rejection.to_string());
        let unresolvable = rejections
            .iter()
            .filter(|(_, why)| !why.may_yield_to_preemption());
        FilterResult {
            nodes: self.nodes,
            node_names: self.node_names,
            failed_nodes: rejections.iter().map(reason).collect(),
            failed_and_unresolvable_nodes: unresolvable.map(reason).collect(),
        }
    }
}

/// The answer to `filter`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct FilterResult {
    nodes: Option<NodeList>,
    node_names: Option<Vec<String>>,
    /// The reasons, which kube-scheduler puts in the pod's `FailedScheduling` event.
    failed_nodes: BTreeMap<String, String>,
    /// Those of the failed nodes on which evicting pods would not help.
    failed_and_unresolvable_nodes: BTreeMap<String, String>,
}

/// One entry of the answer to `prioritize`.
#[derive(Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct HostPriority {
    pub(crate) host: String,
    pub(crate) score: usize,
}

/// The request of `bind`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct BindingArgs {
    #[serde(alias = "podName")]
    pub(crate) pod_name: String,
    #[serde(alias = "podNamespace")]
    pub(crate) pod_namespace: String,
    #[serde(rename = "PodUID", alias = "podUID", default)]
    pub(crate) pod_uid: String,
    #[serde(alias = "node")]
    pub(crate) node: String,
}

/// The answer to `bind`, and to any request that fails.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Outcome {
    /// Empty on success.
    pub(crate) error: String,
}

#[derive(Debug, Deserialize, Serialize)]
struct NodeList {
    /// Go writes an empty list as `null`.
    items: Option<Vec<WholeNode>>,
}

/// A node that goes back as it came, because kube-scheduler goes on to score the copy.
#[derive(Debug, Serialize)]
#[serde(transparent)]
struct WholeNode {
    #[serde(skip)]
    name: String,
    json: Box<RawValue>,
}

impl<'de> Deserialize<'de> for WholeNode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Node {
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        struct Metadata {
            name: String,
        }

        let json = Box::<RawValue>::deserialize(deserializer)?;
        let node: Node = serde_json::from_str(json.get()).map_err(D::Error::custom)?;
        let name = node.metadata.name;
        Ok(Self { name, json })
    }
}
