//! Properties of the `order` targets.

use super::Target;

pub(crate) const TARGETS: &[Target] = &[];
