//! Keeping the scheduler's picture of the cluster current.

use std::fmt::Debug;
use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Node};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{Config, Event, watcher};
use kube::{Api, Resource, ResourceExt};
use rankwright_policy::Catalog;
use serde::de::DeserializeOwned;

use crate::objects::{DeviceReport, Hardware, Pod};
use crate::scheduler::Scheduler;
use crate::state::{Kind, State, now};

/// Follows nodes, device reports, pods and the clock, for ever.
pub(crate) async fn follow_cluster(state: &State, catalog: &Catalog) {
    let client = || state.client.clone();
    let nodes = Api::<Node>::all(client());
    let reports = Api::<ConfigMap>::namespaced(client(), DeviceReport::NAMESPACE);
    let pods = Api::<Pod>::all(client());
    tokio::join!(
        follow(state, Kind::Nodes, nodes, |scheduler, event| {
            record_node(scheduler, event, catalog);
        }),
        follow(state, Kind::ConfigMaps, reports, record_report),
        follow(state, Kind::Pods, pods, record_pod),
        expire_holds(state),
    );
}

/// Passes on the changes to one kind of object.
///
/// A watch starts with a full list, and lists again if it has missed changes. No verb is answered
/// meanwhile, so `record` may forget all that it knew at [`Event::Init`].
async fn follow<K>(
    state: &State,
    kind: Kind,
    api: Api<K>,
    record: impl Fn(&mut Scheduler, &Event<K>),
) where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let mut events = pin!(watcher(api, Config::default()).default_backoff());
    while let Some(event) = events.next().await {
        match &event {
            Ok(Event::Init) => state.begin_listing(kind),
            Ok(Event::InitDone) => {
                state.end_listing(kind);
                if state.is_ready() {
                    state.lock().resume_jobs(now().as_secs());
                    tracing::info!("ready");
                }
            }
            Ok(_) => {}
            Err(error) => tracing::warn!("cannot watch {kind:?}, and will try again: {error}"),
        }
        if let Ok(event) = event {
            record(&mut state.lock(), &event);
        }
    }
}

fn record_node(scheduler: &mut Scheduler, event: &Event<Node>, catalog: &Catalog) {
    let ledger = &mut scheduler.ledger;
    match event {
        Event::Init => ledger.forget_nodes(),
        Event::InitApply(node) | Event::Apply(node) => {
            ledger.set_hardware(&node.name_any(), Some(Hardware::read(node, catalog)));
        }
        Event::Delete(node) => ledger.set_hardware(&node.name_any(), None),
        Event::InitDone => {}
    }
}

fn record_report(scheduler: &mut Scheduler, event: &Event<ConfigMap>) {
    let (map, exists) = match event {
        Event::Init => return scheduler.ledger.forget_reports(),
        Event::InitApply(map) | Event::Apply(map) => (map, true),
        Event::Delete(map) => (map, false),
        Event::InitDone => return,
    };
    if let Some(node) = DeviceReport::node_of(map) {
        let report = exists.then(|| DeviceReport::read(map));
        scheduler.ledger.set_report(node, report);
    }
}

fn record_pod(scheduler: &mut Scheduler, event: &Event<Pod>) {
    match event {
        Event::Init => scheduler.forget_pods(),
        Event::InitApply(pod) | Event::Apply(pod) => scheduler.record_pod(pod),
        Event::Delete(pod) => scheduler.forget_pod(pod),
        Event::InitDone => {}
    }
}

async fn expire_holds(state: &State) {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        state.lock().expire(now().as_secs());
    }
}
