//! Finds a host by any of its names, without DNS.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::partition::Partition;
use crate::Host;

/// Maps every name of a host to the host's position.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Directory {
    exact: HashMap<Host, usize>,
    /// Aliases, and names whose [`key`] differs from their text.
    keyed: HashMap<String, usize>,
    /// The first label of each full name; `None` where several hosts share it.
    short: HashMap<String, Option<usize>>,
}

impl Directory {
    pub(super) fn new(hosts: &[Host], aliases: &Aliases) -> Self {
        let mut directory = Self {
            exact: hosts.iter().cloned().zip(0..).collect(),
            ..Self::default()
        };
        for (index, host) in hosts.iter().enumerate() {
            directory.insert(host, index);
        }
        for names in &aliases.sets {
            if let Some(index) = names.iter().find_map(|name| directory.find(name)) {
                names.iter().for_each(|name| directory.insert(name, index));
            }
        }
        directory
    }

    fn insert(&mut self, name: &Host, index: usize) {
        let key = key(name);
        if let Some(short) = first_label(name, &key) {
            let owner = self.short.entry(short.into()).or_insert(Some(index));
            *owner = owner.filter(|&owner| owner == index);
        }
        if key != name.as_str() || !self.exact.contains_key(name) {
            self.keyed.entry(key.into()).or_insert(index);
        }
    }

    /// A short name matches a full one and the reverse; two full names must be the same.
    pub(super) fn find(&self, host: &Host) -> Option<usize> {
        if let Some(&index) = self.exact.get(host) {
            return Some(index);
        }
        let key = key(host);
        self.find_key(&key)
            .or_else(|| match first_label(host, &key) {
                Some(short) => self.find_key(short),
                None => *self.short.get(key.as_ref())?,
            })
    }

    fn find_key(&self, key: &str) -> Option<usize> {
        let exact = || self.exact.get(&key.parse::<Host>().ok()?);
        self.keyed.get(key).or_else(exact).copied()
    }
}

/// The spelling under which names are compared: tools differ in case and in a GUID's leading zeros.
fn key(host: &Host) -> Cow<'_, str> {
    let name = host.as_str().trim_end_matches('.');
    match host.guid() {
        Some(guid) => format!("{guid:#x}").into(),
        None if name.bytes().any(|byte| byte.is_ascii_uppercase()) => {
            name.to_ascii_lowercase().into()
        }
        None => name.into(),
    }
}

fn first_label<'a>(host: &Host, key: &'a str) -> Option<&'a str> {
    let (label, _) = key.split_once('.')?;
    host.address().is_none().then_some(label)
}

/// Sets of names that stand for one node.
#[derive(Debug, Default)]
pub(super) struct Aliases {
    /// In each set the best name to show comes first.
    sets: Vec<Vec<Host>>,
    set_of_key: HashMap<String, usize>,
}

impl Aliases {
    /// Prefers the names in `attached`, then names to addresses, and shows a GUID only as a last resort.
    pub(super) fn new<'a>(pairs: &[[Host; 2]], attached: impl Iterator<Item = &'a Host>) -> Self {
        if pairs.is_empty() {
            return Self::default();
        }
        let mut names = IndexMap::new();
        let mut partition = Partition::new(2 * pairs.len());
        for pair in pairs {
            let [a, b] = pair.each_ref().map(|name| {
                let entry = names.entry(key(name).into_owned());
                let index = entry.index();
                entry.or_insert(name);
                index
            });
            partition.join(a, b);
        }

        let mut aliases = Self {
            sets: vec![Vec::new(); names.len()],
            ..Self::default()
        };
        for (index, (key, name)) in names.into_iter().enumerate() {
            let set = partition.find(index);
            aliases.sets[set].push(name.clone());
            aliases.set_of_key.insert(key, set);
        }
        let attached: HashSet<_> = attached.map(key).collect();
        for set in &mut aliases.sets {
            set.sort_by_cached_key(|name| {
                let is_foreign = !attached.contains(&key(name));
                (
                    name.guid().is_some(),
                    is_foreign,
                    name.address().is_some(),
                    name.clone(),
                )
            });
        }
        aliases
    }

    /// The one name under which a node is kept.
    pub(super) fn resolve(&self, host: Host) -> Host {
        match self.set_of_key.get(key(&host).as_ref()) {
            Some(&set) => self.sets[set][0].clone(),
            None => host,
        }
    }
}
