//! Why a request cannot be met.

use rankwright_topology::Host;

/// Why hosts cannot be ordered as asked.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// The named size is zero.
    #[error("the {0} must be at least 1")]
    Zero(&'static str),
    /// A node has more devices than the limit.
    #[error("{0} devices a node is over the limit of 64")]
    TooManyDevices(usize),
    /// A weight or a level cost is negative, huge or not a number.
    #[error("a weight or level cost must be a number from 0 to 1e30, not {0}")]
    Weight(f64),
    /// Whole nodes do not divide among the stages.
    #[error("{host_count} hosts do not divide into {stage_count} stages of equal size")]
    UnevenStages {
        /// The number of hosts.
        host_count: usize,
        /// The number of pipeline stages.
        stage_count: usize,
    },
    /// The job's ranks do not divide into whole copies of the model.
    #[error("{rank_count} ranks are not a multiple of TP × CP × PP = {replica_size}")]
    UnevenRanks {
        /// Hosts times devices.
        rank_count: usize,
        /// The ranks that hold one copy of the model.
        replica_size: usize,
    },
    /// The host to keep first is not among the hosts.
    #[error("`{0}` is to come first but is not in the host list")]
    UnknownFirst(Host),
    /// Keeping one host first would move a surviving host.
    #[error("`{first}` cannot come first without moving `{survivor}` from its previous rank")]
    FirstMovesSurvivor {
        /// The host to keep first.
        first: Host,
        /// The host that would have to move, which may be the same.
        survivor: Host,
    },
}

/// Accepts the factors whose products and sums stay finite.
pub(crate) fn check_weight(weight: f64) -> Result<f64, OrderError> {
    if (0.0..=1e30).contains(&weight) {
        Ok(weight.abs())
    } else {
        Err(OrderError::Weight(weight))
    }
}
