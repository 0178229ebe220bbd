//! Which positions of a job talk to each other.

use crate::{Parallelism, Traffic};

/// Traffic from the node at one position to the node at another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Link {
    pub(crate) ends: [usize; 2],
    pub(crate) traffic: Traffic,
    /// Below 1 where a stage or a group ends inside a node, so that fewer ranks use the link.
    pub(crate) share: f64,
}

/// One axis of the rank grid: groups of `size` ranks that are `stride` apart.
struct Axis {
    traffic: Traffic,
    stride: usize,
    size: usize,
    is_ring: bool,
    /// The ranks of a node that use one full link.
    lanes: usize,
}

/// Maps each pair of neighbouring ranks to nodes. The layout must fit the number of hosts.
pub(crate) fn links(parallelism: &Parallelism, host_count: usize) -> Vec<Link> {
    let Parallelism {
        devices,
        tensor,
        context,
        stages,
        virtual_stages,
    } = *parallelism;
    let stage_ranks = host_count * devices / stages;
    let lanes = tensor.min(devices);
    let ring = |traffic, stride, size, lanes| Axis {
        traffic,
        stride,
        size,
        is_ring: true,
        lanes,
    };
    let axes = [
        ring(Traffic::Data, tensor, stage_ranks / tensor, lanes),
        Axis {
            is_ring: virtual_stages > 1,
            ..ring(Traffic::Pipeline, stage_ranks, stages, devices)
        },
        ring(Traffic::Tensor, 1, tensor, 1),
        ring(Traffic::Context, tensor, context, lanes),
    ];

    let mut links: Vec<Link> = Vec::new();
    let mut peers = Vec::new();
    for axis in axes.iter().filter(|axis| axis.size > 1) {
        for node in 0..host_count {
            let next_ranks =
                (node * devices..(node + 1) * devices).filter_map(|rank| axis.next(rank));
            peers.clear();
            peers.extend(
                next_ranks
                    .map(|rank| rank / devices)
                    .filter(|&peer| peer != node),
            );
            peers.sort_unstable();
            links.extend(peers.chunk_by(|a, b| a == b).map(|ranks| Link {
                ends: [node, ranks[0]],
                traffic: axis.traffic,
                share: ranks.len() as f64 / axis.lanes as f64,
            }));
        }
    }
    links
}

impl Axis {
    fn next(&self, rank: usize) -> Option<usize> {
        let place = rank / self.stride % self.size;
        if place + 1 < self.size {
            Some(rank + self.stride)
        } else {
            self.is_ring.then(|| rank - place * self.stride)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends(parallelism: Parallelism, host_count: usize, traffic: Traffic) -> Vec<[usize; 2]> {
        let links = links(&parallelism, host_count).into_iter();
        links
            .filter(|link| link.traffic == traffic)
            .map(|link| link.ends)
            .collect()
    }

    #[test]
    fn stages_of_whole_nodes_make_a_cylinder_whatever_is_inside_a_node() {
        let plain = Parallelism::new().with_stages(2);
        assert_eq!(
            ends(plain, 6, Traffic::Data),
            [[0, 1], [1, 2], [2, 0], [3, 4], [4, 5], [5, 3]]
        );
        assert_eq!(ends(plain, 6, Traffic::Pipeline), [[0, 3], [1, 4], [2, 5]]);
        let inner = plain
            .with_devices_per_node(8)
            .with_tensor(2)
            .with_context(2);
        assert_eq!(links(&inner, 6), links(&plain, 6));
    }

    #[test]
    fn a_tensor_group_of_two_nodes_makes_two_rings() {
        let parallelism = Parallelism::new().with_devices_per_node(8).with_tensor(16);
        assert_eq!(
            ends(parallelism, 4, Traffic::Tensor),
            [[0, 1], [1, 0], [2, 3], [3, 2]]
        );
        assert_eq!(
            ends(parallelism, 4, Traffic::Data),
            [[0, 2], [1, 3], [2, 0], [3, 1]]
        );
    }

    #[test]
    fn two_stages_in_a_node_use_half_a_link() {
        let links = links(
            &Parallelism::new().with_devices_per_node(8).with_stages(4),
            2,
        );
        assert_eq!(
            links,
            [Link {
                ends: [0, 1],
                traffic: Traffic::Pipeline,
                share: 0.5
            }]
        );
    }

    #[test]
    fn interleaving_closes_the_pipeline() {
        let parallelism = Parallelism::new().with_stages(3).with_virtual_stages(2);
        assert_eq!(
            ends(parallelism, 3, Traffic::Pipeline),
            [[0, 1], [1, 2], [2, 0]]
        );
    }
}
