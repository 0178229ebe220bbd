//! The addresses that the cluster's devices have.

use rankwright_inventory::IpVersion;

/// Addresses of one IP version as sorted numbers, with any repeats.
///
/// A check's time follows the memory that it touches, so IPv4 gets the smaller numbers.
#[derive(Debug)]
pub(super) enum SortedAddresses {
    V4(Vec<u32>),
    V6(Vec<u128>),
}

impl SortedAddresses {
    pub(super) fn new(
        version: Option<IpVersion>,
        numbers: impl Iterator<Item = u128>,
        likely_count: usize,
    ) -> Self {
        match version {
            Some(IpVersion::V6) => Self::V6(sorted(numbers, likely_count)),
            _ => Self::V4(sorted(numbers.map(|bits| bits as u32), likely_count)),
        }
    }

    /// The first number that is `lowest` or more.
    pub(super) fn first_from(&self, lowest: u128) -> Option<u128> {
        match self {
            Self::V4(all) => first_from(all, lowest.try_into().ok()?).map(u128::from),
            Self::V6(all) => first_from(all, lowest),
        }
    }

    /// The numbers that are there more than once.
    pub(super) fn repeated(&self) -> Vec<u128> {
        match self {
            Self::V4(all) => repeated(all),
            Self::V6(all) => repeated(all),
        }
    }
}

fn sorted<N: Ord>(numbers: impl Iterator<Item = N>, likely_count: usize) -> Vec<N> {
    let mut all = Vec::with_capacity(likely_count);
    numbers.for_each(|number| all.push(number));
    all.sort_unstable();
    all
}

fn first_from<N: Ord + Copy>(all: &[N], lowest: N) -> Option<N> {
    // The nodes' own addresses, which are all looked up, usually lie outside the device network.
    match (*all.first()?, *all.last()?) {
        (first, _) if lowest <= first => Some(first),
        (_, last) if lowest > last => None,
        _ => Some(all[all.partition_point(|&number| number < lowest)]),
    }
}

fn repeated<N: Eq + Copy + Into<u128>>(all: &[N]) -> Vec<u128> {
    let twins = all.array_windows().filter(|[left, right]| left == right);
    let mut repeated: Vec<u128> = twins.map(|&[number, _]| number.into()).collect();
    repeated.dedup();
    repeated
}
