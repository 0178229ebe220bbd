//! What each strategy minimises.

use super::index::Class;
use super::{NodeId, Record};
use crate::{Layout, Strategy};

/// Orders the nodes of one class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(u64);

impl Key {
    /// The key of a node that the strategy judges by its class alone.
    pub(super) const NONE: Self = Self(0);
}

/// How bad a node is for a pod. The least wins.
pub(super) type Cost = (u64, u64, i32);

impl Strategy {
    pub(super) fn key(self, record: &Record, _: &Layout) -> Key {
        let tenants = record.tenants.iter();
        let time = match self {
            _ if record.state.free().is_empty() => None,
            Self::Vendor => None,
            Self::Packed => tenants.map(|tenant| tenant.start).min(),
            Self::Lifetime => tenants
                .map(|tenant| {
                    tenant
                        .start
                        .saturating_add(tenant.expected_duration.unwrap_or(0))
                })
                .max(),
        };
        time.map_or(Key::NONE, |time| Key(time.saturating_add(1)))
    }

    pub(super) fn cost(self, key: Key, misfit: i32, end: u64) -> Cost {
        match self {
            Self::Vendor => (0, 0, misfit),
            _ if key == Key::NONE => (u64::MAX, 0, misfit),
            Self::Packed => (0, key.0, misfit),
            Self::Lifetime => (end.saturating_sub(key.0), key.0, misfit),
        }
    }

    /// Members of `class` among which are its `count` best.
    pub(super) fn shortlist(
        self,
        class: &Class,
        count: usize,
        end: u64,
    ) -> impl Iterator<Item = (Key, NodeId)> {
        let pivot = (
            if self == Self::Lifetime {
                Key(end)
            } else {
                Key::NONE
            },
            NodeId::FIRST,
        );
        let later = class.keyed.range(pivot..).take(count);
        let earlier = class.keyed.range(..pivot).rev().take(count);
        later
            .chain(earlier)
            .copied()
            .chain(class.plain().take(count).map(|node| (Key::NONE, node)))
    }
}
