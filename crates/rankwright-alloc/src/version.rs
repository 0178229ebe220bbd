//! The version that every stored format carries.

use serde::{Deserialize, Serialize};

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
