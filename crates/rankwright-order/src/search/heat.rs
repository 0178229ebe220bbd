//! Annealing, in arithmetic that gives the same result on every platform.

use std::ops::Range;

use fastrand::Rng;

/// How much worse a move may be and still be taken: roughly exponential, with mean `heat`.
pub(super) fn tolerance(rng: &mut Rng, heat: f64) -> f64 {
    let bits = rng.u64(..);
    let halvings = f64::from(bits.leading_zeros()) + f64::from(bits as u16) / 65_536.0;
    heat * std::f64::consts::LN_2 * halvings
}

/// The heat at a step of a span: falling from `start` to nothing, which is held for the last tenth.
pub(super) fn cooled(start: f64, span: &Range<usize>, step: usize) -> f64 {
    let progress = (step - span.start) as f64 / span.len() as f64;
    start * (1.0 - progress / 0.9).max(0.0)
}

/// A number below `bound`. Unlike `Rng::usize`, it is the same on 32-bit and 64-bit machines.
pub(super) fn below(rng: &mut Rng, bound: usize) -> usize {
    ((u64::from(rng.u32(..)) * bound as u64) >> 32) as usize
}

pub(super) fn within(rng: &mut Rng, range: &Range<usize>) -> usize {
    range.start + below(rng, range.len())
}
