//! The verbs as calls on the allocator. Nothing here does I/O or reads a clock.

mod hold;
mod holds;
mod jobs;
mod ledger;
mod rejection;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::iter;
use std::time::Duration;

use hold::{Hold, HoldId, Stage};
use holds::select;
use ledger::Ledger;
use rankwright_alloc::{Host, Strategy};
pub(crate) use rejection::Rejection;

use crate::objects::{Ask, Pod};

/// kube-scheduler's `MaxExtenderPriority`.
const BEST_SCORE: usize = 10;
/// Longer than the API server works on a request, so an unanswered binding can no longer land.
const BINDING_SECONDS: u64 = 90;

/// Decides for pods, and remembers what it has promised them. Times are Unix seconds.
#[derive(Debug)]
pub(crate) struct Scheduler {
    pub(crate) ledger: Ledger,
    reservation_seconds: u64,
}

/// # Verbs
impl Scheduler {
    pub(crate) fn new(strategy: Strategy, reservation_seconds: u64) -> Self {
        Self {
            ledger: Ledger::new(strategy),
            reservation_seconds,
        }
    }

    /// The nodes that cannot take the pod, with the reasons. A job's pod is left one node, its seat.
    pub(crate) fn filter(
        &mut self,
        pod: &Pod,
        nodes: &[&str],
        now: u64,
    ) -> BTreeMap<String, Rejection> {
        let mut rejections = BTreeMap::new();
        let mut reject = |node: &str, why| drop(rejections.insert(node.to_owned(), why));
        match Ask::read(pod) {
            Ok(None) => {}
            Err(error) => nodes
                .iter()
                .for_each(|node| reject(node, error.clone().into())),
            Ok(Some(ask)) => {
                let open = nodes.iter().filter_map(|node| {
                    let host = self.ledger.open_node(node, ask.resource);
                    host.map_err(|why| reject(node, why)).ok().cloned()
                });
                let hosts: Vec<_> = open.collect();
                let verdicts = self.verdicts(pod, &ask, &hosts, now);
                for (host, verdict) in hosts.iter().zip(verdicts) {
                    verdict.unwrap_or_else(|why| reject(host.as_str(), why));
                }
            }
        }
        rejections
    }

    /// The scores of the nodes that can take the pod: 10 for the one best, then down to 1.
    pub(crate) fn prioritize(&self, pod: &Pod, nodes: &[&str], now: u64) -> HashMap<&str, usize> {
        let Ok(Some(ask)) = Ask::read(pod) else {
            return HashMap::new();
        };
        if let Some((_, seat)) = ask.job.as_ref().and_then(|job| self.seat_of(pod, job)) {
            return [(seat.host.as_str(), BEST_SCORE)].into();
        }
        let open = |node: &&str| self.ledger.open_node(node, ask.resource).ok().cloned();
        let request = ask
            .request(now)
            .with_candidates(nodes.iter().filter_map(open));
        let mut tiers = self.ledger.cluster().rank(&request);
        // kube-scheduler scores a pod before the last is bound. Left to choose among equal nodes,
        // it would scatter a burst of small pods over as many idle ones.
        if let Some(best) = tiers.first_mut().filter(|best| best.len() > 1) {
            let equals = best.split_off(1);
            tiers.insert(1, equals);
        }
        let scores = (1..=BEST_SCORE).rev().chain(iter::repeat(1));
        (tiers.into_iter().zip(scores))
            .flat_map(|(tier, score)| tier.into_iter().map(move |host| (host.as_str(), score)))
            .collect()
    }

    /// Holds devices for the pod on a node, and returns the annotations to bind it with.
    ///
    /// Other pods may have been bound since `filter`, so this decides again.
    pub(crate) fn claim(
        &mut self,
        pod: &Pod,
        node: &str,
        time: Duration,
    ) -> Result<BTreeMap<String, String>, Rejection> {
        let Some(mut ask) = Ask::read(pod)? else {
            return Ok(BTreeMap::new());
        };
        self.require_unplaced(pod)?;
        let host = self.ledger.open_node(node, ask.resource)?.clone();
        let (candidates, now) = ([host.clone()], time.as_secs());
        let devices = if let Some(job) = &ask.job {
            let seat = self.take_seat(pod, &ask, job, &candidates, now)?;
            ask.rank = seat.rank();
            seat.devices.unwrap_or_default()
        } else {
            let request = ask.request(now).with_candidates(candidates);
            self.ledger.cluster().plan(&request)?.placement().pods()[0].devices()
        };

        let super_pod = (self.ledger.cluster().node(&host)).and_then(|node| node.path().first());
        let annotations = ask.annotations(pod, devices, super_pod.map(String::as_str), time);
        let until = now + BINDING_SECONDS;
        let hold = Hold {
            host,
            devices: Some(devices),
            ask: Some(ask),
            start: now,
            stage: Stage::Binding { until },
        };
        self.ledger.insert(HoldId::of(pod), hold);
        Ok(annotations)
    }

    /// Keeps a claim's devices until the pod ends.
    pub(crate) fn confirm_claim(&mut self, pod: &Pod) {
        if let Some(stage) = self.ledger.stage_mut(&HoldId::of(pod)) {
            *stage = Stage::Bound;
        }
    }

    /// Gives a claim's devices back, unless the pod has been seen bound meanwhile.
    pub(crate) fn abandon_claim(&mut self, pod: &Pod) {
        let id = HoldId::of(pod);
        if (self.ledger.holds().get(&id)).is_some_and(|hold| hold.stage != Stage::Bound) {
            self.forget_pod(pod);
        }
    }

    /// For each of `hosts`, whether the pod may go there.
    fn verdicts(
        &mut self,
        pod: &Pod,
        ask: &Ask,
        hosts: &[Host],
        now: u64,
    ) -> Vec<Result<(), Rejection>> {
        if let Some(job) = &ask.job {
            let seat = self
                .offer_seat(pod, ask, job, hosts, now)
                .map(|(_, seat)| &seat.host);
            let verdict = |host| match seat.clone()? {
                seat if seat == host => Ok(()),
                seat => Err(Rejection::SeatedElsewhere(seat.clone())),
            };
            return hosts.iter().map(verdict).collect();
        }
        let plan = |hosts: &[Host]| {
            let request = ask.request(now).with_candidates(hosts.iter().cloned());
            self.ledger
                .cluster()
                .plan(&request)
                .map(drop)
                .map_err(Rejection::from)
        };
        match plan(hosts) {
            // One reason for all keeps the event short, and it names the nearest miss.
            Err(why) => vec![Err(why); hosts.len()],
            Ok(()) => hosts.chunks(1).map(plan).collect(),
        }
    }

    fn require_unplaced(&self, pod: &Pod) -> Result<(), Rejection> {
        let hold = self.ledger.holds().get(&HoldId::of(pod));
        hold.map_or(Ok(()), |hold| {
            Err(Rejection::AlreadyPlaced(hold.host.clone()))
        })
    }
}

/// # Pods as the API server shows them
impl Scheduler {
    pub(crate) fn record_pod(&mut self, pod: &Pod) {
        if pod.is_finished() {
            return self.forget_pod(pod);
        }
        // A pod seen with no node keeps any claim: the watch may be behind the bind.
        let host = pod.node_name().and_then(|name| name.parse().ok());
        let Some(host) = host.filter(|_| pod.uses_devices()) else {
            return;
        };
        let hold = Hold {
            host,
            devices: pod.devices(),
            ask: Ask::read(pod).ok().flatten(),
            start: pod.bound_at(),
            stage: Stage::Bound,
        };
        if let Some((job, rank)) = hold.job().zip(hold.rank()) {
            self.ledger.remove(&HoldId::seat(job, rank));
        }
        self.ledger.insert(HoldId::of(pod), hold);
    }

    pub(crate) fn forget_pod(&mut self, pod: &Pod) {
        self.ledger.remove(&HoldId::of(pod));
        if let Ok(Some(Ask { job: Some(job), .. })) = Ask::read(pod) {
            self.leave_job(pod, &job);
        }
    }

    /// Forgets the pods that a fresh list will show, if they still exist.
    pub(crate) fn forget_pods(&mut self) {
        let bound = select(self.ledger.holds().all(), |hold| hold.stage == Stage::Bound);
        self.ledger.remove_all(bound);
    }

    /// Frees the seats that nobody came for, and the claims that were never confirmed.
    pub(crate) fn expire(&mut self, now: u64) {
        let expired = select(self.ledger.holds().all(), |hold| hold.has_expired(now));
        for (id, hold) in self.ledger.remove_all(expired) {
            tracing::info!(node = hold.host.as_str(), "the hold of {id} has expired");
        }
    }
}
