//! The hosts that must stay at a given position.

use std::collections::BTreeMap;

use rankwright_topology::{Fabric, Host};

use crate::{OrderError, Request};

/// For each position, the host that is held there, as an index into `hosts`.
///
/// `sorted` lists those indices in the order in which repeats of one host are to be used.
pub(crate) fn pins(
    hosts: &[Host],
    sorted: &[usize],
    fabric: Option<&Fabric>,
    request: &Request,
) -> Result<Vec<Option<usize>>, OrderError> {
    let mut pins = vec![None; hosts.len()];
    if request.first.is_none() && request.previous.is_empty() {
        return Ok(pins);
    }

    let identity = |host: &Host| {
        fabric
            .and_then(|fabric| fabric.find(host))
            .unwrap_or(host)
            .clone()
    };
    let mut unpinned: BTreeMap<Host, Vec<usize>> = BTreeMap::new();
    for &index in sorted.iter().rev() {
        unpinned
            .entry(identity(&hosts[index]))
            .or_default()
            .push(index);
    }
    for (pin, survivor) in pins.iter_mut().zip(&request.previous) {
        *pin = unpinned.get_mut(&identity(survivor)).and_then(Vec::pop);
    }

    if let Some(first) = &request.first {
        let moves = |survivor: &Host| OrderError::FirstMovesSurvivor {
            first: first.clone(),
            survivor: survivor.clone(),
        };
        let candidates = unpinned
            .get_mut(&identity(first))
            .ok_or_else(|| OrderError::UnknownFirst(first.clone()))?;
        match pins[0] {
            Some(held) if identity(&hosts[held]) == identity(first) => {}
            Some(held) => return Err(moves(&hosts[held])),
            None => pins[0] = Some(candidates.pop().ok_or_else(|| moves(first))?),
        }
    }
    Ok(pins)
}

/// Fills the free positions with the hosts that are not pinned, in the order of `sorted`.
pub(crate) fn fill(pins: &[Option<usize>], sorted: &[usize]) -> Vec<usize> {
    let mut is_pinned = vec![false; pins.len()];
    pins.iter()
        .flatten()
        .for_each(|&host| is_pinned[host] = true);
    let mut free = sorted.iter().copied().filter(|&host| !is_pinned[host]);
    pins.iter()
        .filter_map(|pin| pin.or_else(|| free.next()))
        .collect()
}
