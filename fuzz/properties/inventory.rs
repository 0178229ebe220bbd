//! Properties of the `inventory` targets.

use super::Target;

pub(crate) const TARGETS: &[Target] = &[];
