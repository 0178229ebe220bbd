//! The HTTP interface.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{self, DefaultBodyLimit};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;

use crate::protocol::{ExtenderArgs, FilterResult, HostPriority, Outcome};
use crate::state::{NotReadyError, State, now};

/// Room for about 3,000 whole nodes. With `nodeCacheCapable` a request holds only their names.
const MAX_REQUEST_MIB: usize = 32;

type Shared = extract::State<Arc<State>>;
type Body = Result<Bytes, BytesRejection>;
type Answer<T> = Result<Json<T>, RequestError>;

pub(crate) fn router(state: Arc<State>) -> Router {
    Router::new()
        .route("/filter", post(filter))
        .route("/prioritize", post(prioritize))
        .route("/bind", post(bind))
        .route("/healthz", get(health))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_MIB << 20))
        .with_state(state)
}

async fn filter(state: Shared, body: Body) -> Answer<FilterResult> {
    let args: ExtenderArgs = parse(body)?;
    let candidates = args.candidates().ok_or(RequestError::NoNodes)?;
    let mut scheduler = state.lock_when_ready().await?;
    let rejections = scheduler.filter(&args.pod, &candidates, now().as_secs());
    Ok(Json(args.without(rejections)))
}

async fn prioritize(state: Shared, body: Body) -> Answer<Vec<HostPriority>> {
    let args: ExtenderArgs = parse(body)?;
    let candidates = args.candidates().ok_or(RequestError::NoNodes)?;
    let scheduler = state.lock_when_ready().await?;
    let scores = scheduler.prioritize(&args.pod, &candidates, now().as_secs());
    let priorities = candidates.iter().map(|&name| HostPriority {
        host: name.to_owned(),
        score: scores.get(name).copied().unwrap_or(0),
    });
    Ok(Json(priorities.collect()))
}

async fn bind(extract::State(state): Shared, body: Body) -> Answer<Outcome> {
    let args = parse(body)?;
    // A task of its own runs to the end even if the caller hangs up.
    let task = tokio::spawn(async move {
        crate::bind::bind(&state, &args).await.inspect_err(|error| {
            let pod = format!("{}/{}", args.pod_namespace, args.pod_name);
            tracing::warn!(
                pod,
                node = args.node,
                reason = error.to_string(),
                "not bound"
            );
        })
    });
    // kube-scheduler reads the body, and so the reason, only if the status is 200.
    let error = match task.await {
        Ok(Ok(())) => String::new(),
        Ok(Err(error)) => error.to_string(),
        Err(error) => error.to_string(),
    };
    Ok(Json(Outcome { error }))
}

async fn health(state: Shared) -> Result<&'static str, RequestError> {
    Ok(state.is_ready().then_some("ok\n").ok_or(NotReadyError)?)
}

fn parse<T: DeserializeOwned>(body: Body) -> Result<T, RequestError> {
    let body = body.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => RequestError::TooLarge,
        _ => RequestError::Unreadable(rejection),
    })?;
    Ok(serde_json::from_slice(&body)?)
}

#[derive(Debug, thiserror::Error)]
enum RequestError {
    #[error("the request is over the limit of {MAX_REQUEST_MIB} MiB; set nodeCacheCapable")]
    TooLarge,
    #[error("cannot read the request: {0}")]
    Unreadable(BytesRejection),
    #[error("malformed request: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("malformed request: it has neither `Nodes` nor `NodeNames`")]
    NoNodes,
    #[error(transparent)]
    NotReady(#[from] NotReadyError),
}

impl IntoResponse for RequestError {
    fn into_response(self) -> Response {
        let status = match self {
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Unreadable(_) | Self::Malformed(_) | Self::NoNodes => StatusCode::BAD_REQUEST,
            Self::NotReady(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        let error = self.to_string();
        if status.is_client_error() {
            tracing::warn!(reason = error, "request refused");
        }
        (status, Json(Outcome { error })).into_response()
    }
}
