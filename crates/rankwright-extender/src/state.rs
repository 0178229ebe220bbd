//! What the watches and the verbs share.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, SystemTime};

use kube::Client;
use tokio::sync::watch;

use crate::scheduler::Scheduler;

/// How long a verb waits for a rebuild: less than the five seconds that kube-scheduler allows.
const PATIENCE: Duration = Duration::from_secs(4);

/// The scheduler, and whether its picture of the cluster is whole.
pub(crate) struct State {
    pub(crate) client: Client,
    scheduler: Mutex<Scheduler>,
    /// What has yet to be read in full from the API server.
    unlisted: watch::Sender<BTreeSet<Kind>>,
}

/// The kinds of object that decisions rest on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Nodes,
    ConfigMaps,
    Pods,
}

#[derive(Debug, thiserror::Error)]
#[error("rankwright-extender is still reading the cluster from the API server")]
pub(crate) struct NotReadyError;

impl State {
    pub(crate) fn new(client: Client, scheduler: Scheduler) -> Self {
        Self {
            client,
            scheduler: Mutex::new(scheduler),
            unlisted: watch::Sender::new([Kind::Nodes, Kind::ConfigMaps, Kind::Pods].into()),
        }
    }

    /// The scheduler, to record facts in.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Scheduler> {
        self.scheduler.lock().expect("the scheduler never panics")
    }

    /// The scheduler, to decide with: only once it knows every node, fault and pod.
    pub(crate) async fn lock_when_ready(&self) -> Result<MutexGuard<'_, Scheduler>, NotReadyError> {
        let mut unlisted = self.unlisted.subscribe();
        match tokio::time::timeout(PATIENCE, unlisted.wait_for(BTreeSet::is_empty)).await {
            Ok(Ok(_)) => Ok(self.lock()),
            _ => Err(NotReadyError),
        }
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.unlisted.borrow().is_empty()
    }

    pub(crate) fn begin_listing(&self, kind: Kind) {
        self.unlisted.send_if_modified(|kinds| kinds.insert(kind));
    }

    pub(crate) fn end_listing(&self, kind: Kind) {
        self.unlisted.send_if_modified(|kinds| kinds.remove(&kind));
    }
}

/// The time since the Unix epoch.
pub(crate) fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
