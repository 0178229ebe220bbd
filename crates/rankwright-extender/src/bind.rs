//! The `bind` verb: hold the devices, tell the API server, and give them back if that fails.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Binding, ObjectReference};
use kube::Api;
use kube::api::{ObjectMeta, PostParams};
use serde::de::IgnoredAny;

use crate::objects::Pod;
use crate::protocol::BindingArgs;
use crate::scheduler::Rejection;
use crate::state::{NotReadyError, State, now};

const API_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) async fn bind(state: &State, args: &BindingArgs) -> Result<(), BindError> {
    let pods = Api::<Pod>::namespaced(state.client.clone(), require_name(&args.pod_namespace)?);
    let name = require_name(&args.pod_name)?;
    let pod = in_time(pods.get(name)).await?;
    if !args.pod_uid.is_empty() && args.pod_uid != pod.uid() {
        return Err(BindError::Replaced);
    }
    if let Some(node) = pod.node_name() {
        return Err(BindError::AlreadyBound(node.to_owned()));
    }

    let annotations = state
        .lock_when_ready()
        .await?
        .claim(&pod, &args.node, now())?;
    // The API server copies a binding's annotations to the pod in the write that sets its node,
    // so no kill can leave a pod with one and not the other.
    let binding = Binding {
        metadata: ObjectMeta {
            name: Some(name.to_owned()),
            uid: pod.metadata.uid.clone(),
            annotations: Some(annotations),
            ..ObjectMeta::default()
        },
        target: ObjectReference {
            kind: Some("Node".to_owned()),
            name: Some(args.node.clone()),
            ..ObjectReference::default()
        },
    };
    let params = PostParams::default();
    let write = pods.create_subresource::<_, IgnoredAny>("binding", name, &params, &binding);

    if let Err(error) = in_time(write).await {
        // The write may have landed though its answer was lost. If nobody can say, the devices
        // stay held until the watch shows the pod bound or the hold expires.
        let Ok(latest) = in_time(pods.get_opt(name)).await else {
            return Err(error);
        };
        let is_bound =
            |latest: Pod| latest.uid() == pod.uid() && latest.node_name() == Some(&args.node);
        if !latest.is_some_and(is_bound) {
            state.lock().abandon_claim(&pod);
            return Err(error);
        }
    }
    state.lock().confirm_claim(&pod);
    tracing::info!(
        pod = format!("{}/{name}", args.pod_namespace),
        node = args.node,
        "bound"
    );
    Ok(())
}

/// Keeps all but the name of an object out of the path of a URL.
fn require_name(name: &str) -> Result<&str, BindError> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '.');
    if name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_allowed) {
        Ok(name)
    } else {
        Err(BindError::Name(name.to_owned()))
    }
}

async fn in_time<T>(call: impl Future<Output = kube::Result<T>>) -> Result<T, BindError> {
    match tokio::time::timeout(API_TIMEOUT, call).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(kube::Error::Api(status))) => Err(BindError::Denied(status.message)),
        Ok(Err(error)) => Err(BindError::Unreachable(error)),
        Err(_) => Err(BindError::Timeout),
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BindError {
    #[error("{0:?} is not the name of a pod or namespace")]
    Name(String),
    #[error("the pod has been replaced by another of the same name")]
    Replaced,
    #[error("the pod is already bound to node {0}")]
    AlreadyBound(String),
    #[error(transparent)]
    NotReady(#[from] NotReadyError),
    #[error(transparent)]
    Rejected(#[from] Rejection),
    #[error("the API server refused: {0}")]
    Denied(String),
    #[error("cannot reach the API server: {0}")]
    Unreachable(kube::Error),
    #[error("the API server did not answer within {API_TIMEOUT:?}")]
    Timeout,
}
