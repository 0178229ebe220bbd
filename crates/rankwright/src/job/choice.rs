//! Which nodes and devices a job gets.

use std::collections::HashSet;

use super::{Pool, PrepareError, Request};
use crate::alloc::{self, Affinity, Placement, Pod, Refusal};
use crate::order;
use crate::topology::{Fabric, Host};

/// Places the job in the lowest level of the fabric that holds it.
pub(super) fn place(
    request: &Request,
    order: &order::Request,
    pool: &Pool,
) -> Result<Placement, PrepareError> {
    let cluster = pool.cluster(request.devices_per_node)?;
    let (known, unknown): (Vec<&Host>, Vec<&Host>) =
        pool.hosts().partition(|host| cluster.node(host).is_some());
    let node_count = request.node_count.unwrap_or(pool.node_count());
    if pool.node_count() == 0 {
        return Err(PrepareError::NoNodes);
    } else if node_count > pool.node_count() {
        return Err(PrepareError::TooFewNodes {
            requested: node_count,
            available: pool.node_count(),
        });
    } else if node_count > known.len() {
        return Err(PrepareError::NotInCluster(unknown[0].clone()));
    }

    let plan = |pod_count: usize, candidates: Vec<&Host>| -> Result<Placement, Refusal> {
        let part = alloc::Request::new(pod_count, request.devices_per_node)
            .with_candidates(candidates.into_iter().cloned())
            .with_affinity(Affinity::preferred(0))
            .with_peers_elsewhere(pod_count < node_count);
        Ok(cluster.plan(&part)?.into_placement())
    };
    let whole = plan(node_count, known.clone()).map_err(|refusal| {
        let requested = request.devices_per_node;
        let mut sizes = known
            .iter()
            .filter_map(|&host| Some((host, cluster.node(host)?.layout().device_count())));
        match (
            &refusal,
            sizes.find(|&(_, available)| available < requested),
        ) {
            (Refusal::NeverFits { .. }, Some((host, available))) => PrepareError::TooFewDevices {
                host: host.clone(),
                requested,
                available,
            },
            _ => refusal.into(),
        }
    })?;

    // Hosts whose ranks the caller wants kept must be chosen too, if they have room.
    let mut free: HashSet<&Host> = known.iter().copied().collect();
    let wanted = order.first().into_iter().chain(order.previous());
    let kept = wanted
        .filter(|host| free.remove(host))
        .filter_map(|host| plan(1, vec![host]).ok());
    let mut pods: Vec<Pod> = kept
        .take(node_count)
        .flat_map(|placement| placement.pods().to_vec())
        .collect();
    let Some(anchor) = pods.first().map(|pod| pod.host().clone()) else {
        return Ok(whole);
    };

    let missing = node_count - pods.len();
    if missing > 0 {
        let others = || known.iter().copied().filter(|host| free.contains(host));
        let fabric = pool.fabric.as_ref();
        let nearby = (0..fabric.map_or(0, Fabric::level_count)).find_map(|level| {
            let group = fabric?.group(&anchor, level)?;
            plan(
                missing,
                others()
                    .filter(|host| {
                        fabric.and_then(|fabric| fabric.group(host, level)) == Some(group)
                    })
                    .collect(),
            )
            .ok()
        });
        let rest = nearby.map_or_else(|| plan(missing, others().collect()), Ok)?;
        pods.extend_from_slice(rest.pods());
    }
    Ok(Placement::new(pods))
}
