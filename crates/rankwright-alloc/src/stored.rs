//! What the stored formats share: a version, and limits.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

const CURRENT: u64 = 1;

/// Writes the current version, and reads no other.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "u64", into = "u64")]
pub(crate) struct Version;

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        match version {
            CURRENT => Ok(Self),
            _ => Err(format!(
                "version {version} is not supported: this release reads version {CURRENT}"
            )),
        }
    }
}

impl From<Version> for u64 {
    fn from(_: Version) -> Self {
        CURRENT
    }
}

/// Reads a list, and stops at the first entry past `LIMIT` so that a huge one is never held.
pub(crate) fn at_most<'de, const LIMIT: usize, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_seq(Capped::<LIMIT, T>(Vec::new()))
}

struct Capped<const LIMIT: usize, T>(Vec<T>);

impl<'de, const LIMIT: usize, T: Deserialize<'de>> de::Visitor<'de> for Capped<LIMIT, T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut entries: A) -> Result<Vec<T>, A::Error> {
        while let Some(entry) = entries.next_element()? {
            if self.0.len() == LIMIT {
                return Err(de::Error::custom(format_args!(
                    "a list is over its limit of {LIMIT} entries"
                )));
            }
            self.0.push(entry);
        }
        Ok(self.0)
    }
}
