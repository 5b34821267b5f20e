//! Fading a weight in without a jolt.

/// From 0 to 1 as `t` is, and at rest at both.
pub(crate) fn ease(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
