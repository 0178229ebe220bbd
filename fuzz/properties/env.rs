//! Properties of the `env` targets.

use super::Target;

pub(crate) const TARGETS: &[Target] = &[];
