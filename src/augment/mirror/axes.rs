//! Finds the reflection between each joint's local axes and its twin's.
//!
//! An estimate from the motion is accurate to a few degrees. Rigs are built exactly, by reflecting
//! a rest pose or by swapping and negating axes, so the estimate only selects one of those
//! conventions.

use nalgebra::{Quaternion, Vector4};

use super::twins::Twins;
use crate::math::lanes::LanesQuat;
use crate::math::{Quat, Vec3, angle_between, direction, rotation_between, within_degrees};
use crate::motion::{Clip, Poses, Role, world_positions, world_rotations};
use crate::rig::{Anatomy, Stance};

/// Degrees within which a guess confirms the rest pose. Other conventions are a right angle away.
const NEAR_REST: f32 = 45.0;
/// Degrees within which a guess is taken for a plain swap of axes.
const NEAR_SWAP: f32 = 30.0;
/// Degrees by which a bone may leave the midline and still be meant to lie on it.
const OFF_MIDLINE: f32 = 15.0;
/// The children's offsets form one bone if their sum is at least this share of their total length.
const ONE_BONE: f32 = 0.7;

/// A map that changes handedness: a rotation, then negation. A joint's flip takes vectors from its
/// own space to its twin's.
#[derive(Clone, Copy)]
pub(super) struct Flip(Quat);

impl Flip {
    pub(super) fn world() -> Self {
        Self::across(Vec3::x())
    }

    /// The reflection in the plane with this normal, or in x = 0 if it has no direction.
    fn across(normal: Vec3) -> Self {
        let normal = Some(direction(normal)).filter(|normal| *normal != Vec3::zeros());
        Self(Quat::new_unchecked(Quaternion::from_imag(normal.unwrap_or_else(Vec3::x))))
    }

    pub(super) fn inverse(self) -> Self {
        Self(self.0.inverse())
    }

    pub(super) fn of(self, v: Vec3) -> Vec3 {
        -(self.0 * v)
    }

    /// The rotation that is `inner`, then `rotation`, then this.
    pub(super) fn around(self, rotation: &Quat, inner: Self) -> Quat {
        self.0 * rotation * inner.0
    }

    #[inline(always)]
    pub(super) fn around_each(self, rotations: LanesQuat, inner: Self) -> LanesQuat {
        LanesQuat::splat(self.0) * rotations * LanesQuat::splat(inner.0)
    }

    /// This flip, re-expressed between the frames `own` and `twin`, given in its source and target
    /// spaces.
    fn between(self, own: &Quat, twin: &Quat) -> Self {
        Self(twin.inverse() * self.0 * own)
    }

    fn is_within(self, degrees: f32, other: Self) -> bool {
        angle_between(&self.0, &other.0) < degrees.to_radians()
    }
}

/// One for each joint. Those of twins are each other's inverse, so mirroring twice changes nothing.
pub(super) fn flips(clip: &Clip, twins: &Twins) -> Vec<Flip> {
    let (skeleton, anatomy) = (clip.skeleton(), Anatomy::of(clip));
    let (rest, rest_plane) = rest_pose(clip, twins);
    let stance = clip.body.is_quadruped().then(|| Stance::of(clip).rotations);
    let is_calibrated = |joint| {
        let mut roles = clip.body.roles.iter();
        clip.body.is_humanoid()
            && roles.any(|(role, &at)| at == joint && !matches!(role, Role::Finger(..)))
    };
    let above_hips: Vec<usize> = skeleton.ancestors(clip.body.hips).skip(1).collect();

    let mut built = vec![Flip::world(); skeleton.len()];
    let mut flips = built.clone();
    for (joint, twin) in twins.pairs().filter(|(joint, twin)| joint <= twin) {
        if above_hips.contains(&joint) {
            built[joint] = Flip::world().between(&rest[joint], &rest[joint]);
            flips[joint] = built[joint];
            continue;
        }
        let at_rest = rest_plane.between(&rest[joint], &rest[twin]);
        let guess = match skeleton[joint].parent {
            _ if is_calibrated(joint) => Flip::world()
                .between(&anatomy.frames[joint].inverse(), &anatomy.frames[twin].inverse()),
            Some(parent) if joint != clip.body.hips => {
                built[parent].between(&anatomy.neutral[joint], &anatomy.neutral[twin])
            }
            _ => at_rest,
        };
        let guess =
            stance.as_ref().map_or(guess, |at| Flip::world().between(&at[joint], &at[twin]));
        let bones = [joint, twin].map(|joint| bone(clip, twins, joint));
        let fit =
            |flip| if joint == twin { on_midline(flip, bones[0]) } else { along(flip, bones) };
        let guess = fit(guess);
        let convention = [(at_rest, NEAR_REST), (nearest_swap(guess), NEAR_SWAP)]
            .into_iter()
            .find(|&(flip, degrees)| guess.is_within(degrees, flip))
            .map_or(guess, |(flip, _)| flip);
        for (all, flip) in [(&mut built, convention), (&mut flips, fit(convention))] {
            (all[twin], all[joint]) = (flip.inverse(), flip);
        }
    }
    flips
}

/// The world rotations at rest, and the reflection that best takes twins to each other there.
fn rest_pose(clip: &Clip, twins: &Twins) -> (Vec<Quat>, Flip) {
    let skeleton = clip.skeleton();
    let rotations = skeleton.iter().map(|joint| joint.rest_rotation).collect();
    let pose = Poses::new(skeleton.len(), rotations, vec![0], vec![Vec3::zeros()]);
    let at = world_positions(skeleton, &pose);
    let lines = twins.pairs().map(|(joint, twin)| at[joint] - at[twin]);
    let normal =
        lines.reduce(|sum, line| if sum.dot(&line) < 0.0 { sum - line } else { sum + line });
    let plane = Flip::across(normal.unwrap_or_default());
    // An actor's uneven limbs tilt the plane, so snap it to the rig's axes if it is near them.
    let square = nearest_swap(plane);
    let plane = if plane.is_within(OFF_MIDLINE, square) { square } else { plane };
    (world_rotations(skeleton, &pose), plane)
}

/// Where a joint's bone points in its own space; zero if it has none, or branches widely.
fn bone(clip: &Clip, twins: &Twins, joint: usize) -> Vec3 {
    let skeleton = clip.skeleton();
    let children = skeleton.children(joint).filter(|&child| twins.of(child).is_some());
    let tips = children.map(|child| skeleton[child].offset).chain(skeleton[joint].end_site);
    let (sum, lengths) =
        tips.fold((Vec3::zeros(), 0.0), |(sum, lengths), tip| (sum + tip, lengths + tip.norm()));
    if sum.norm() > ONE_BONE * lengths { direction(sum) } else { Vec3::zeros() }
}

/// The nearest flip that takes a bone exactly along its twin's, however uneven the two are.
fn along(flip: Flip, [own, twin]: [Vec3; 2]) -> Flip {
    Flip(rotation_between(flip.of(own), twin) * flip.0)
}

/// The nearest pure reflection whose plane contains the bone. A midline flip must be its own
/// inverse.
fn on_midline(flip: Flip, bone: Vec3) -> Flip {
    let normal = flip.0.imag();
    let square = normal - bone * normal.dot(&bone);
    Flip::across(if within_degrees(normal, square, OFF_MIDLINE) { square } else { normal })
}

/// The nearest of the 24 flips that take axes to axes. Their quaternions have one, two or four
/// components of equal size.
fn nearest_swap(flip: Flip) -> Flip {
    let q = flip.0.coords;
    let mut by_size = [0, 1, 2, 3];
    by_size.sort_by(|&a, &b| q[b].abs().total_cmp(&q[a].abs()));
    let keeping = |count: usize| {
        let kept = |i, _| if by_size[..count].contains(&i) { q[i].signum() } else { 0.0 };
        Vector4::<f32>::from_fn(kept).normalize()
    };
    let nearer = |a: Vector4<f32>, b: Vector4<f32>| if b.dot(&q) > a.dot(&q) { b } else { a };
    Flip(Quat::new_unchecked(nearer(nearer(keeping(1), keeping(2)), keeping(4)).into()))
}
