//! How much each kind of traffic counts.

use std::fmt;

use crate::error::check_weight;
use crate::{OrderError, Parallelism};

/// A kind of traffic between nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Traffic {
    /// The rings that reduce gradients (DP), which take in the context-parallel ranks too.
    Data,
    /// The chains that pass activations from stage to stage (PP).
    Pipeline,
    /// The rings of tensor-parallel groups that span nodes (TP).
    Tensor,
    /// The rings of context-parallel groups that span nodes (CP).
    Context,
}

impl Traffic {
    pub(crate) const ALL: [Self; 4] = [Self::Data, Self::Pipeline, Self::Tensor, Self::Context];
}

/// Writes the usual abbreviation, such as `DP`.
impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Data => "DP",
            Self::Pipeline => "PP",
            Self::Tensor => "TP",
            Self::Context => "CP",
        })
    }
}

/// The traffic on one link between two nodes, for each kind. Only the ratios matter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weights(pub(crate) [f64; 4]);

impl Weights {
    /// What counts when nothing is known of the traffic.
    pub(crate) const UNKNOWN: Self = Self([1.0, 0.0, 10.0, 1.0]);

    /// Weights for DP and PP links. A TP link counts as ten of the heavier, since every layer waits
    /// for it, and a CP link as one DP link.
    ///
    /// # Errors
    ///
    /// If a weight is negative, over 10³⁰ or not a number.
    pub fn new(data: f64, pipeline: f64) -> Result<Self, OrderError> {
        let (data, pipeline) = (check_weight(data)?, check_weight(pipeline)?);
        Ok(Self([data, pipeline, 10.0 * data.max(pipeline), data]))
    }

    /// Sets the weight of one kind of traffic.
    ///
    /// # Errors
    ///
    /// If the weight is negative, over 10³⁰ or not a number.
    pub fn with_weight(mut self, traffic: Traffic, weight: f64) -> Result<Self, OrderError> {
        self.0[traffic as usize] = check_weight(weight)?;
        Ok(self)
    }

    /// The weight of one kind of traffic.
    pub fn weight(&self, traffic: Traffic) -> f64 {
        self.0[traffic as usize]
    }
}

/// The size of a dense transformer and of its batch, from which [`Weights`] follow.
///
/// ```
/// use rankwright_order::{Model, Parallelism, Traffic};
///
/// let model = Model::new(175_000_000_000, 12_288, 1536 * 2048);
/// let parallelism = Parallelism::new().with_devices_per_node(8).with_tensor(8).with_stages(8);
/// let weights = model.weights(&parallelism, 256)?;
/// let ratio = weights.weight(Traffic::Data) / weights.weight(Traffic::Pipeline);
/// assert_eq!(format!("{ratio:.1}"), "17.5");
/// # Ok::<(), rankwright_order::OrderError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Model {
    parameter_count: u64,
    hidden_size: u64,
    batch_tokens: u64,
}

impl Model {
    /// A model by its parameters, its hidden size, and the tokens in one global batch.
    pub fn new(parameter_count: u64, hidden_size: u64, batch_tokens: u64) -> Self {
        Self {
            parameter_count,
            hidden_size,
            batch_tokens,
        }
    }

    /// The gigabytes on each kind of link in one step, with two-byte gradients and activations.
    ///
    /// # Errors
    ///
    /// If a size is zero, or the layout does not fit the number of hosts.
    pub fn weights(
        &self,
        parallelism: &Parallelism,
        host_count: usize,
    ) -> Result<Weights, OrderError> {
        const GIGABYTES_PER_VALUE: f64 = 2e-9;

        if [self.parameter_count, self.hidden_size, self.batch_tokens].contains(&0) {
            return Err(OrderError::Zero(
                "model's parameters, hidden size and batch",
            ));
        }
        let data = parallelism.data_size(host_count)? as f64;
        let Parallelism {
            devices,
            tensor,
            context,
            stages,
            virtual_stages,
        } = *parallelism;
        let [devices, tensor, context, stages, chunks] =
            [devices, tensor, context, stages, virtual_stages].map(|size| size as f64);
        let (parameters, hidden) = (self.parameter_count as f64, self.hidden_size as f64);

        let stage_layers = parameters / (12.0 * hidden * hidden) / stages;
        let activations = self.batch_tokens as f64 / (data * context) * hidden;
        let all_reduce = |ring: f64| 2.0 * (ring - 1.0) / ring;
        // What one rank sends, times the ranks of a node that use the same link.
        let side_by_side = tensor.min(devices);
        let values = [
            all_reduce(data * context) * parameters / (tensor * stages) * side_by_side,
            2.0 * activations * chunks / tensor * devices,
            // Two all-reduces in each layer, forwards and backwards.
            4.0 * all_reduce(tensor) * activations * stage_layers,
            // Keys and values go round once forwards, and with their gradients backwards.
            6.0 * (context - 1.0) * activations / tensor * stage_layers * side_by_side,
        ];
        Ok(Weights(values.map(|count| count * GIGABYTES_PER_VALUE)))
    }
}
