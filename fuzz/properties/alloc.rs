//! Properties of the `alloc` targets.

use super::Target;

pub(crate) const TARGETS: &[Target] = &[];
