//! Jobs of several pods, which kube-scheduler presents one pod at a time.
//!
//! The first pod has the whole job planned, and a seat reserved for each rank. Each pod is then
//! offered a seat by `filter` and takes it at `bind`.

use std::collections::BTreeMap;

use rankwright_alloc::{Host, Request};

use super::hold::{Hold, HoldId, Stage};
use super::holds::select;
use super::{Rejection, Scheduler};
use crate::objects::{Ask, Job, Pod};

impl Scheduler {
    /// Offers the pod a seat on one of `hosts`. If its job has none there, the job is planned anew
    /// around the pods that have their places.
    pub(super) fn offer_seat(
        &mut self,
        pod: &Pod,
        ask: &Ask,
        job: &Job,
        hosts: &[Host],
        now: u64,
    ) -> Result<(&HoldId, &Hold), Rejection> {
        self.require_unplaced(pod)?;
        let earlier_rank = self.withdraw_offer(pod, job);
        let rank = self.choose_rank(ask, job, earlier_rank)?;
        let id = HoldId::seat(&job.name, rank);
        if !(self.ledger.holds().get(&id)).is_some_and(|seat| hosts.contains(&seat.host)) {
            let request = ask.request(now).with_candidates(hosts.iter().cloned());
            self.reserve(ask, job, &request, now)?;
        }
        if let Some(Stage::Reserved { offered_to, .. }) = self.ledger.stage_mut(&id) {
            *offered_to = Some(pod.uid().to_owned());
        }
        Ok(self
            .seat_of(pod, job)
            .expect("every vacant rank has a seat"))
    }

    /// Removes the pod's seat, for it to hold in its own name, and gives the rest longer to come.
    pub(super) fn take_seat(
        &mut self,
        pod: &Pod,
        ask: &Ask,
        job: &Job,
        hosts: &[Host],
        now: u64,
    ) -> Result<Hold, Rejection> {
        let id = self.offer_seat(pod, ask, job, hosts, now)?.0.clone();
        for id in select(self.members(job), Hold::is_seat) {
            if let Some(Stage::Reserved { until, .. }) = self.ledger.stage_mut(&id) {
                *until = now + self.reservation_seconds;
            }
        }
        Ok(self.ledger.remove(&id).expect("the seat was just offered"))
    }

    /// The seat that the pod has been offered.
    pub(super) fn seat_of(&self, pod: &Pod, job: &Job) -> Option<(&HoldId, &Hold)> {
        self.members(job)
            .find(|(_, hold)| hold.offered_to() == Some(pod.uid()))
    }

    /// Notes that a pod has gone. The last to go takes the job's reservation with it.
    pub(super) fn leave_job(&mut self, pod: &Pod, job: &Job) {
        self.withdraw_offer(pod, job);
        if self.members(job).all(|(_, hold)| hold.is_vacant()) {
            self.remove_vacant_seats(job);
        }
    }

    /// Reserves again for the jobs that were still arriving when the extender lost its memory.
    ///
    /// Only kube-scheduler knows where their pods may run, so this assumes any node like those
    /// that they have. A wrong guess is mended when the next pod comes.
    pub(crate) fn resume_jobs(&mut self, now: u64) {
        let mut recent: Vec<_> = (self.ledger.holds().all().map(|(_, hold)| hold))
            .filter(|hold| hold.stage == Stage::Bound && hold.job().is_some())
            .filter(|hold| now <= hold.start + self.reservation_seconds)
            .collect();
        recent.sort_by_key(|hold| hold.start);
        let latest: BTreeMap<_, _> = recent.into_iter().map(|hold| (hold.job(), hold)).collect();
        for hold in latest.into_values().cloned().collect::<Vec<_>>() {
            if let Some(ask @ Ask { job: Some(job), .. }) = &hold.ask
                && let Some(node) = self.ledger.cluster().node(&hold.host)
                && self.members(job).count() < job.pod_count
            {
                let request = ask.request(now).with_layout(node.layout().name());
                if let Err(why) = self.reserve(ask, job, &request, hold.start) {
                    tracing::warn!(job = job.name, "cannot reserve for the other pods: {why}");
                }
            }
        }
    }

    fn choose_rank(
        &self,
        ask: &Ask,
        job: &Job,
        earlier: Option<usize>,
    ) -> Result<usize, Rejection> {
        let mut asks = self.members(job).filter_map(|(_, hold)| hold.ask.as_ref());
        if !asks.all(|other| other.agrees_with(ask)) {
            return Err(Rejection::MixedJob(job.name.clone()));
        }
        let placed = self.placed(job);
        let is_vacant = |rank: &usize| !placed.contains_key(rank);
        match ask.rank {
            Some(rank) if is_vacant(&rank) => Ok(rank),
            Some(rank) => Err(Rejection::RankTaken(job.name.clone(), rank)),
            None => (earlier.into_iter().chain(ask.index).chain(0..job.pod_count))
                .find(is_vacant)
                .ok_or_else(|| Rejection::JobFull(job.name.clone())),
        }
    }

    /// Plans a seat for every rank that no pod has. A refusal leaves the old seats as they were.
    fn reserve(
        &mut self,
        ask: &Ask,
        job: &Job,
        request: &Request,
        since: u64,
    ) -> Result<(), Rejection> {
        let old_seats = self.remove_vacant_seats(job);
        let placed = self.placed(job);
        let plan = self.ledger.cluster().plan_rest(request, placed.clone());
        let plan = plan.inspect_err(|_| {
            for (id, seat) in old_seats {
                self.ledger.insert(id, seat);
            }
        })?;
        let ranks = (0..job.pod_count).filter(|rank| !placed.contains_key(rank));
        for (rank, pod) in ranks.zip(plan.placement().pods()) {
            let mut ask = ask.clone();
            ask.rank = Some(rank);
            let seat = Hold {
                host: pod.host().clone(),
                devices: Some(pod.devices()),
                ask: Some(ask),
                start: since,
                stage: Stage::Reserved {
                    until: since + self.reservation_seconds,
                    offered_to: None,
                },
            };
            self.ledger.insert(HoldId::seat(&job.name, rank), seat);
        }
        Ok(())
    }

    /// Makes the pod's seat vacant, and returns its rank.
    fn withdraw_offer(&mut self, pod: &Pod, job: &Job) -> Option<usize> {
        let (id, rank) = self
            .seat_of(pod, job)
            .map(|(id, seat)| (id.clone(), seat.rank()))?;
        if let Stage::Reserved { offered_to, .. } = self.ledger.stage_mut(&id)? {
            *offered_to = None;
        }
        rank
    }

    fn remove_vacant_seats(&mut self, job: &Job) -> Vec<(HoldId, Hold)> {
        self.ledger
            .remove_all(select(self.members(job), Hold::is_vacant))
    }

    /// The node of each rank that a pod has, or has been offered.
    fn placed(&self, job: &Job) -> BTreeMap<usize, Host> {
        let taken = self.members(job).filter(|(_, hold)| !hold.is_vacant());
        taken
            .filter_map(|(_, hold)| Some((hold.rank()?, hold.host.clone())))
            .collect()
    }

    fn members(&self, job: &Job) -> impl Iterator<Item = (&HoldId, &Hold)> + use<'_> {
        self.ledger.holds().of_job(&job.name)
    }
}
