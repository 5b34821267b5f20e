//! Hyperextension of knees and elbows.
//!
//! No file states a hinge axis. It is constant in the space of the parent bone, so it is estimated
//! from how the limb mostly bends, and anatomy decides its sign.

use super::finding::Finding;
use crate::ik::{LimbRoles, bend_normals};
use crate::math::lanes::map_blocks;
use crate::math::{Vec3, direction};
use crate::motion::{Clip, Lineage, Role, Side};

/// If the cosine between the observed and the anatomical axis is below this, the limb bends
/// backwards throughout. A normal upper arm twists by 90 degrees either way, so this is well past
/// that.
const REVERSED: f32 = -0.7;
/// The anatomical axis' weight in each frame, as a bend's sine. It dominates for a straight limb.
const ANATOMY_WEIGHT: f32 = 0.1;
/// The apparent bend of a straight limb due to float32 rounding, far from the origin.
const ROUNDING_DEG: f32 = 0.1;

/// The largest hyperextension of the middle joint on either side, in degrees up to 90.
pub(super) fn backward(clip: &Clip, limb: LimbRoles) -> Option<Finding> {
    let sides = Side::BOTH.into_iter().filter_map(|side| backward_sines(clip, limb, side));
    let Finding { size, frame } = sides.map(Finding::largest).reduce(Finding::worse)?;
    Some(Finding { size: libm::asinf(size.min(1.0)).to_degrees(), frame }.beyond(ROUNDING_DEG))
}

/// In each frame, the sine of the hyperextension.
pub(super) fn backward_sines(clip: &Clip, limb: LimbRoles, side: Side) -> Option<Vec<f32>> {
    let [top, middle, end] = limb.map(|role| clip.body.joint(role(side)));
    let (top, middle, end) = (top?, middle?, end?);
    let ([left, right], above) = (clip.body.pair(limb[0])?, clip.skeleton()[middle].parent?);
    let is_leg = limb[0](side) == Role::Hip(side);

    // All in the space of the bone above.
    let normals = bend_normals(clip, [top, middle, end], above);
    let lineage = Lineage::of(clip, above);
    let axes = map_blocks(
        clip.frames(),
        #[inline(always)]
        |block| {
            // A knee turns about the line of the hips, and an elbow brings the hand forward.
            let mut axis =
                (clip.positions_in(block, left) - clip.positions_in(block, right)).direction();
            if !is_leg {
                let shoulder = clip.positions_in(block, top);
                let forward =
                    axis.cross(shoulder - clip.positions_in(block, clip.body.hips)).direction();
                axis = (clip.positions_in(block, middle) - shoulder).direction().cross(forward);
            }
            (lineage.rotation(clip.poses(), block).inverse() * axis).each()
        },
    );
    let expected: Vec3 = axes.iter().sum();
    let observed: Vec3 = normals.iter().sum();
    let is_reversed = direction(observed).dot(&expected) < REVERSED * clip.frames() as f32;
    let axis =
        direction(if is_reversed { -observed } else { observed } + ANATOMY_WEIGHT * expected);
    Some(normals.iter().map(|normal| -normal.dot(&axis)).collect())
}
