//! Hands each fuzz target its property.

#[path = "../properties/mod.rs"]
mod properties;

/// Asserts the property of the target `name` on one input.
pub fn check(name: &str, data: &[u8]) {
    let mut targets = properties::AREAS.iter().copied().flatten();
    let (_, property) = targets
        .find(|(target, _)| *target == name)
        .expect("a target is listed in its area's TARGETS");
    property(data);
}
