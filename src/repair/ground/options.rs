//! The options of the `ground` stage.

/// The stage's type describes each. Lengths with no unit in their name are in L.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) weight: f32,
    pub(crate) position_weight: f32,
    pub(crate) rotation_weight: f32,
    pub(crate) fade_s: f32,
    pub(crate) toe_height: f32,
    pub(crate) cast_height_m: f32,
    pub(crate) cast_distance_m: f32,
    pub(crate) clearance_m: f32,
    pub(crate) nudge_m: f32,
    pub(crate) tolerance: f32,
    pub(crate) drift_speed: f32,
}
