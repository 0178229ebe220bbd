//! The table of holds.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::hold::{Hold, HoldId, Stage};

/// Every hold, found by its id, its node or its job, and always in order of id.
#[derive(Debug, Default)]
pub(super) struct Holds {
    by_id: BTreeMap<HoldId, Hold>,
    by_node: Index,
    by_job: Index,
}

impl Holds {
    pub(super) fn get(&self, id: &HoldId) -> Option<&Hold> {
        self.by_id.get(id)
    }

    pub(super) fn stage_mut(&mut self, id: &HoldId) -> Option<&mut Stage> {
        self.by_id.get_mut(id).map(|hold| &mut hold.stage)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&HoldId, &Hold)> {
        self.by_id.iter()
    }

    pub(super) fn on_node<'a>(
        &'a self,
        name: &str,
    ) -> impl Iterator<Item = (&'a HoldId, &'a Hold)> + use<'a> {
        self.look_up(self.by_node.0.get(name))
    }

    pub(super) fn of_job<'a>(
        &'a self,
        name: &str,
    ) -> impl Iterator<Item = (&'a HoldId, &'a Hold)> + use<'a> {
        self.look_up(self.by_job.0.get(name))
    }

    /// Adds a hold whose id is new.
    pub(super) fn insert(&mut self, id: HoldId, hold: Hold) {
        self.by_node.insert(hold.host.as_str(), &id);
        if let Some(job) = hold.job() {
            self.by_job.insert(job, &id);
        }
        self.by_id.insert(id, hold);
    }

    pub(super) fn remove(&mut self, id: &HoldId) -> Option<Hold> {
        let hold = self.by_id.remove(id)?;
        self.by_node.remove(hold.host.as_str(), id);
        if let Some(job) = hold.job() {
            self.by_job.remove(job, id);
        }
        Some(hold)
    }

    fn look_up<'a>(
        &'a self,
        ids: Option<&'a BTreeSet<HoldId>>,
    ) -> impl Iterator<Item = (&'a HoldId, &'a Hold)> {
        ids.into_iter().flatten().map(|id| (id, &self.by_id[id]))
    }
}

/// The ids of those of `holds` that are wanted.
pub(super) fn select<'a>(
    holds: impl Iterator<Item = (&'a HoldId, &'a Hold)>,
    is_wanted: impl Fn(&Hold) -> bool,
) -> Vec<HoldId> {
    let wanted = holds.filter(|(_, hold)| is_wanted(hold));
    wanted.map(|(id, _)| id.clone()).collect()
}

#[derive(Debug, Default)]
struct Index(HashMap<String, BTreeSet<HoldId>>);

impl Index {
    fn insert(&mut self, key: &str, id: &HoldId) {
        self.0.entry(key.to_owned()).or_default().insert(id.clone());
    }

    fn remove(&mut self, key: &str, id: &HoldId) {
        if let Some(ids) = self.0.get_mut(key)
            && ids.remove(id)
            && ids.is_empty()
        {
            self.0.remove(key);
        }
    }
}
