//! The hosts by name. Their names share one buffer, which saves an allocation for each.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Every host, numbered in the order of first mention.
#[derive(Clone, Default)]
pub(super) struct HostTable {
    names: String,
    rows: Vec<Row>,
    by_name: HashTable<u32>,
    hasher: RandomState,
}

#[derive(Clone, Copy)]
struct Row {
    name_start: u32,
    name_end: u32,
    last_listing: u32,
}

impl HostTable {
    pub(super) fn with_capacity(count: usize) -> Self {
        Self {
            rows: Vec::with_capacity(count),
            by_name: HashTable::with_capacity(count),
            ..Self::default()
        }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn name(&self, host: usize) -> &str {
        self.rows[host].name(&self.names)
    }

    pub(super) fn last_listing(&self, host: usize) -> u32 {
        self.rows[host].last_listing
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let is_named = |&host: &u32| self.name(host as usize) == name;
        let host = self.by_name.find(self.hasher.hash_one(name), is_named)?;
        Some(*host as usize)
    }

    /// Makes `listing` the last of a host, and returns the one that was.
    pub(super) fn relist(&mut self, host: usize, listing: u32) -> u32 {
        std::mem::replace(&mut self.rows[host].last_listing, listing)
    }

    /// Adds a host that [`Self::find`] does not find, and returns its number.
    pub(super) fn add(&mut self, name: &str, listing: u32) -> usize {
        let (host, name_start) = (self.rows.len(), self.names.len() as u32);
        self.names.push_str(name);
        self.rows.push(Row {
            name_start,
            name_end: self.names.len() as u32,
            last_listing: listing,
        });
        let hash = |&host: &u32| {
            self.hasher
                .hash_one(self.rows[host as usize].name(&self.names))
        };
        self.by_name
            .insert_unique(self.hasher.hash_one(name), host as u32, hash);
        host
    }
}

impl Row {
    fn name(self, names: &str) -> &str {
        &names[self.name_start as usize..self.name_end as usize]
    }
}
