//! Sorting many hosts at once.

use std::net::IpAddr;
use std::ops::Range;

use crate::{Host, natural};

/// The positions of hosts in the order of their [`Ord`]. Repeats keep their order.
///
/// On long lists this is several times faster than sorting by comparison, which has to take each
/// name apart again and again.
///
/// ```
/// use rankwright_topology::{Host, sorted_indices};
///
/// let hosts = ["n10", "n9", "10.0.0.1"].map(|name| name.parse::<Host>().unwrap());
/// assert_eq!(sorted_indices(&hosts), [2, 1, 0]);
/// ```
pub fn sorted_indices(hosts: &[Host]) -> Vec<usize> {
    let mut keys = Keys {
        hosts,
        bytes: Vec::new(),
        spans: Vec::with_capacity(hosts.len()),
    };
    for host in hosts {
        let start = keys.bytes.len();
        // The first byte puts addresses before names, whose bytes are all printable.
        match host.address() {
            Some(IpAddr::V4(address)) => keys.bytes.extend([4].iter().chain(&address.octets())),
            Some(IpAddr::V6(address)) => keys.bytes.extend([6].iter().chain(&address.octets())),
            None => natural::push_key(host.as_str(), &mut keys.bytes),
        }
        keys.spans.push(start..keys.bytes.len());
    }
    let mut entries: Vec<(u64, usize)> = (0..hosts.len()).map(|index| (0, index)).collect();
    keys.sort(&mut entries, 0);
    entries.into_iter().map(|(_, index)| index).collect()
}

/// For each host, bytes that sort as the host does, but for leading zeros.
struct Keys<'a> {
    hosts: &'a [Host],
    bytes: Vec<u8>,
    spans: Vec<Range<usize>>,
}

impl Keys<'_> {
    /// Sorts by eight bytes of the key at a time, going on only where hosts tie.
    fn sort(&self, entries: &mut [(u64, usize)], offset: usize) {
        let mut has_more = false;
        for (word, index) in entries.iter_mut() {
            let rest = self.bytes[self.spans[*index].clone()]
                .get(offset..)
                .unwrap_or_default();
            let mut padded = [0; 8];
            padded
                .iter_mut()
                .zip(rest)
                .for_each(|(to, from)| *to = *from);
            *word = u64::from_be_bytes(padded);
            has_more |= !rest.is_empty();
        }
        if !has_more {
            return entries.sort_unstable_by_key(|&(_, index)| (&self.hosts[index], index));
        }
        entries.sort_unstable_by_key(|&(word, _)| word);
        for tied in entries
            .chunk_by_mut(|a, b| a.0 == b.0)
            .filter(|tied| tied.len() > 1)
        {
            self.sort(tied, offset + 8);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn agrees_with_comparison(names in prop::collection::vec("(long-prefix)?[a01-2-]{1,6}|10\\.0\\.0\\.[0-9]{1,2}|::[0-9a]{1,2}", 0..60)) {
            let hosts: Vec<Host> = names.iter().filter_map(|name| name.parse().ok()).collect();
            let mut expected = Vec::from_iter(0..hosts.len());
            expected.sort_by_key(|&index| &hosts[index]);
            prop_assert_eq!(sorted_indices(&hosts), expected);
        }
    }
}
