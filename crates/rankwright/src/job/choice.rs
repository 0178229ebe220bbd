//! Which nodes and devices a job gets.

use std::collections::HashSet;

use super::{Pool, PrepareError, Request};
use crate::alloc::{self, Affinity, Placement, Pod, Refusal};
use crate::order;
use crate::topology::Host;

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

    let part = |pod_count: usize, candidates: &[&Host]| {
        alloc::Request::new(pod_count, request.devices_per_node)
            .with_candidates(candidates.iter().copied().cloned())
            .with_affinity(Affinity::preferred(0))
            .with_peers_elsewhere(pod_count < node_count)
    };
    let job = part(node_count, &known);
    let whole = cluster.plan(&job).map_err(|refusal| {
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
    let mut pods: Vec<Pod> = wanted
        .filter(|host| free.remove(host))
        .filter_map(|host| cluster.plan(&part(1, &[host])).ok())
        .take(node_count)
        .flat_map(|kept| kept.into_placement().pods().to_vec())
        .collect();
    if pods.is_empty() {
        return Ok(whole.into_placement());
    } else if pods.len() < node_count {
        let placed = pods.iter().map(|pod| pod.host().clone()).enumerate();
        let rest = cluster.plan_rest(&job, placed)?.into_placement();
        pods.extend_from_slice(rest.pods());
    }
    Ok(Placement::new(pods))
}
