//! How a job's ranks are laid out.

use crate::OrderError;

const MAX_DEVICES: usize = 64;

/// A job's parallel layout, in Megatron's rank order: `rank = t + TP·(c + CP·(d + DP·p))`.
///
/// The data-parallel size is whatever remains. The default is one stage, which makes the job one
/// ring. While a tensor-parallel group fits in a node and the stages divide the nodes, the number
/// of stages is all that matters.
///
/// ```
/// use rankwright_order::Parallelism;
///
/// let parallelism = Parallelism::new().with_stages(4).with_devices_per_node(8).with_tensor(8);
/// assert_eq!(parallelism.data_size(64)?, 16);
/// # Ok::<(), rankwright_order::OrderError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Parallelism {
    pub(crate) devices: usize,
    pub(crate) tensor: usize,
    pub(crate) context: usize,
    pub(crate) stages: usize,
    pub(crate) virtual_stages: usize,
}

impl Default for Parallelism {
    fn default() -> Self {
        Self {
            devices: 1,
            tensor: 1,
            context: 1,
            stages: 1,
            virtual_stages: 1,
        }
    }
}

impl Parallelism {
    /// Data parallelism alone, with every size 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of ranks on each node.
    #[must_use]
    pub fn with_devices_per_node(self, devices: usize) -> Self {
        Self { devices, ..self }
    }

    /// Sets the tensor-parallel size (TP).
    #[must_use]
    pub fn with_tensor(self, tensor: usize) -> Self {
        Self { tensor, ..self }
    }

    /// Sets the context-parallel size (CP).
    #[must_use]
    pub fn with_context(self, context: usize) -> Self {
        Self { context, ..self }
    }

    /// Sets the number of pipeline stages (PP).
    #[must_use]
    pub fn with_stages(self, stages: usize) -> Self {
        Self { stages, ..self }
    }

    /// Sets the model chunks on each stage. With several, the last stage also feeds the first.
    #[must_use]
    pub fn with_virtual_stages(self, virtual_stages: usize) -> Self {
        Self {
            virtual_stages,
            ..self
        }
    }

    /// The data-parallel size (DP) on a number of hosts.
    ///
    /// # Errors
    ///
    /// If a size is zero, a node has more than 64 devices, or the ranks do not divide.
    pub fn data_size(&self, host_count: usize) -> Result<usize, OrderError> {
        let sizes = [
            (self.devices, "number of devices"),
            (self.tensor, "tensor-parallel size"),
            (self.context, "context-parallel size"),
            (self.stages, "number of stages"),
            (self.virtual_stages, "number of virtual stages"),
            (host_count, "number of hosts"),
        ];
        if let Some((_, name)) = sizes.into_iter().find(|&(size, _)| size == 0) {
            return Err(OrderError::Zero(name));
        }
        if self.devices > MAX_DEVICES {
            return Err(OrderError::TooManyDevices(self.devices));
        }
        let rank_count = host_count.saturating_mul(self.devices);
        let replica_size = self
            .tensor
            .saturating_mul(self.context)
            .saturating_mul(self.stages);
        if rank_count.is_multiple_of(replica_size) {
            Ok(rank_count / replica_size)
        } else if replica_size == self.stages {
            Err(OrderError::UnevenStages {
                host_count,
                stage_count: self.stages,
            })
        } else {
            Err(OrderError::UnevenRanks {
                rank_count,
                replica_size,
            })
        }
    }

    /// The nodes of a stage, if each stage is one ring of whole nodes.
    pub(crate) fn ring_size(&self, host_count: usize) -> Option<usize> {
        let is_regular =
            host_count.is_multiple_of(self.stages) && self.devices.is_multiple_of(self.tensor);
        is_regular.then(|| host_count / self.stages)
    }
}
