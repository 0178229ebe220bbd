//! A cost that no order can go below.

use crate::{Traffic, Weights};

/// The least weight of the links that leave any `size` nodes of a job with `stages` rings of `ring`.
///
/// A stage that the nodes fill only in part is left twice along its ring, and the chains are left
/// at least as often as the fullest and the emptiest stage differ.
pub(crate) fn least_boundary(size: usize, ring: usize, stages: usize, weights: &Weights) -> f64 {
    let mut least = f64::INFINITY;
    for partial in 0..=stages.min(size) {
        // Between these extremes the number of full stages changes nothing.
        let fewest_full = size.saturating_sub(partial * (ring - 1)).div_ceil(ring);
        for full in [fewest_full, stages - partial] {
            let Some(rest) = size.checked_sub(full * ring) else {
                continue;
            };
            if full + partial > stages || !(partial..=partial * (ring - 1)).contains(&rest) {
                continue;
            }
            let fullest = if full > 0 {
                ring
            } else {
                rest.div_ceil(partial)
            };
            let emptiest = if full + partial < stages {
                0
            } else {
                rest.checked_div(partial).unwrap_or(ring)
            };
            let along_rings = (2 * partial) as f64 * weights.weight(Traffic::Data);
            let along_chains = (fullest - emptiest) as f64 * weights.weight(Traffic::Pipeline);
            least = least.min(along_rings + along_chains);
        }
    }
    least
}
