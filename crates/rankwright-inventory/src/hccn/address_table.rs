//! Where the entries of every list of addresses are kept.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::Range;

use crate::syntax::address;

/// The entries of every list. Sound IPv4 lists are kept apart, in a quarter of the room.
#[derive(Clone)]
pub(super) struct AddressTable {
    ipv4: Vec<Ipv4Addr>,
    other: Vec<Option<IpAddr>>,
}

/// Where one list is in an [`AddressTable`].
#[derive(Debug, Clone)]
pub(super) enum Extent {
    Ipv4(Range<u32>),
    Other(Range<u32>),
}

/// The entries of one list.
#[derive(Clone, Copy)]
pub(super) enum Entries<'a> {
    Ipv4(&'a [Ipv4Addr]),
    /// `None` is an entry that is no address.
    Other(&'a [Option<IpAddr>]),
}

impl AddressTable {
    /// A table with room for the IPv4 addresses that a text of this length can write out.
    pub(super) fn for_text(length: usize) -> Self {
        Self {
            ipv4: Vec::with_capacity(length / "0.0.0.0,".len()),
            other: Vec::new(),
        }
    }

    /// Adds a list that is up to `most` addresses with commas between them, and nothing else.
    pub(super) fn add_sound(&mut self, list: &str, most: usize) -> Option<Extent> {
        self.add_ipv4(list, most)
            .or_else(|| self.add_other(list, most, Option::is_some))
    }

    /// Adds a list of up to `most` entries, whatever they are.
    pub(super) fn add(&mut self, list: &str, most: usize) -> Option<Extent> {
        self.add_ipv4(list, most)
            .or_else(|| self.add_other(list, most, |_| true))
    }

    /// Whether there are lists, and all are sound IPv4 ones.
    pub(super) fn is_all_ipv4(&self) -> bool {
        !self.ipv4.is_empty() && self.other.is_empty()
    }

    #[inline]
    pub(super) fn get(&self, extent: &Extent) -> Entries<'_> {
        let widen = |range: &Range<u32>| range.start as usize..range.end as usize;
        match extent {
            Extent::Ipv4(range) => Entries::Ipv4(&self.ipv4[widen(range)]),
            Extent::Other(range) => Entries::Other(&self.other[widen(range)]),
        }
    }

    fn add_ipv4(&mut self, list: &str, most: usize) -> Option<Extent> {
        let start = self.ipv4.len();
        if address::read_ipv4_list(list, most, &mut self.ipv4).is_none() {
            self.ipv4.truncate(start);
            return None;
        }
        Some(Extent::Ipv4(start as u32..self.ipv4.len() as u32))
    }

    fn add_other(
        &mut self,
        list: &str,
        most: usize,
        is_accepted: fn(&Option<IpAddr>) -> bool,
    ) -> Option<Extent> {
        let start = self.other.len();
        for entry in split(list).map(address::parse) {
            if self.other.len() - start == most || !is_accepted(&entry) {
                self.other.truncate(start);
                return None;
            }
            self.other.push(entry);
        }
        Some(Extent::Other(start as u32..self.other.len() as u32))
    }
}

impl Entries<'_> {
    pub(super) const NONE: Self = Self::Ipv4(&[]);

    #[inline]
    pub(super) fn len(self) -> usize {
        match self {
            Self::Ipv4(addresses) => addresses.len(),
            Self::Other(entries) => entries.len(),
        }
    }

    #[inline]
    pub(super) fn get(self, index: usize) -> Option<IpAddr> {
        match self {
            Self::Ipv4(addresses) => addresses.get(index).copied().map(IpAddr::V4),
            Self::Other(entries) => *entries.get(index)?,
        }
    }

    /// The entries that are addresses, each with its position.
    pub(super) fn indexed(self) -> impl DoubleEndedIterator<Item = (usize, IpAddr)> + Clone {
        // Unlike one loop over positions, a chain lets `for_each` and `find` specialise for IPv4.
        let (ipv4, other) = match self {
            Self::Ipv4(addresses) => (addresses, &[][..]),
            Self::Other(entries) => (&[][..], entries),
        };
        let ipv4 = ipv4.iter().map(|&address| address.into()).enumerate();
        let other = other.iter().enumerate();
        ipv4.chain(other.filter_map(|(index, &entry)| Some((index, entry?))))
    }
}

/// What stands between the commas of a list.
pub(super) fn split(list: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b',', list.as_bytes()).chain([list.len()]);
    ends.map(move |end| &list[std::mem::replace(&mut start, end + 1)..end])
}
