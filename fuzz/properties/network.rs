//! Properties of the `network` targets.

use super::Target;

pub(crate) const TARGETS: &[Target] = &[];
