//! Knees and elbows that bend the wrong way.
//!
//! No file says which way is right. A hinge keeps its axis in the space of the bone above it, so the
//! axis is taken from how the limb mostly bends, and anatomy has the last word on its sign.

use super::Finding;
use crate::math::{Vec3, direction};
use crate::motion::{Clip, Role, Side};

/// The cosine between a limb's usual axis and anatomy's, under which it is backwards throughout.
/// A sound upper arm twists by a right angle either way, so this is well past that.
const REVERSED: f32 = -0.7;
/// The sine of the bend that anatomy counts as in each frame. It decides for a straight limb.
const ANATOMY: f32 = 0.1;
/// What a straight limb seems to bend in float32, far from the origin.
const ROUNDING_DEG: f32 = 0.1;

/// The most degrees, up to 90, by which the middle joint of either side goes past straight.
pub(super) fn backward(clip: &Clip, limb: [fn(Side) -> Role; 3]) -> Option<Finding> {
    let sides = Side::BOTH.into_iter().filter_map(|side| backward_sine(clip, limb, side));
    let Finding { size, frame } = sides.reduce(Finding::worse)?;
    Some(Finding { size: libm::asinf(size.min(1.0)).to_degrees(), frame }.beyond(ROUNDING_DEG))
}

fn backward_sine(clip: &Clip, limb: [fn(Side) -> Role; 3], side: Side) -> Option<Finding> {
    let [top, middle, end] = limb.map(|role| clip.body.joint(role(side)));
    let (top, middle, end) = (top?, middle?, end?);
    let [left, right] = Side::BOTH.map(|side| clip.body.joint(limb[0](side)));
    let (left, right, above) = (left?, right?, clip.skeleton()[middle].parent?);
    let is_leg = limb[0](side) == Role::Hip(side);

    // All in the space of the bone above.
    let mut normals = Vec::with_capacity(clip.frames());
    let mut expected = Vec3::zeros();
    for frame in 0..clip.frames() {
        let (at, world) = (clip.positions_at(frame), clip.world_rotation(frame, above));
        let (upper, lower) = (direction(at[middle] - at[top]), direction(at[end] - at[middle]));
        let leftward = direction(at[left] - at[right]);
        // A knee turns about the line of the hips, and an elbow brings the hand forward.
        let axis = if is_leg {
            leftward
        } else {
            upper.cross(&direction(leftward.cross(&(at[top] - at[clip.body.hips]))))
        };
        normals.push(world.inverse_transform_vector(&upper.cross(&lower)));
        expected += world.inverse_transform_vector(&axis);
    }
    let shown: Vec3 = normals.iter().sum();
    let is_reversed = direction(shown).dot(&expected) < REVERSED * clip.frames() as f32;
    let axis = direction(if is_reversed { -shown } else { shown } + ANATOMY * expected);
    Some(Finding::largest(normals.iter().map(|normal| -normal.dot(&axis))))
}
