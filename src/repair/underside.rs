//! The parts of a body that can rest on the ground, each with an allowance for flesh.

use crate::math::Vec3;
use crate::math::filter::{lesser, sliding_min};
use crate::motion::{Clip, ContactPoint, LegJoint, Role};

/// L by which every other part must clear the feet for the feet alone to bear the body.
const CLEAR_OF_FEET: f32 = 0.04;
/// L. A joint this deep in the ground is plainly sunk: about 5 cm.
pub(super) const SUNK: f32 = 0.06;

/// A sphere about a joint or a contact point.
pub(super) struct Sphere {
    centre: ContactPoint,
    /// The radius in metres.
    pub(super) flesh: f32,
    pub(super) is_foot: bool,
}

/// A [`Sphere`] through a clip.
pub(super) struct Part {
    /// In world space.
    pub(super) path: Vec<Vec3>,
    pub(super) flesh: f32,
    pub(super) is_foot: bool,
}

pub(super) struct Underside {
    /// Never empty.
    pub(super) parts: Vec<Part>,
    /// In each frame, the height of the lowest flesh.
    pub(super) heights: Vec<f32>,
    /// In each frame, whether the feet alone are lowest.
    pub(super) on_feet: Vec<bool>,
}

impl Underside {
    /// `sole` is the L of flesh under the joints of a foot.
    pub(super) fn of(clip: &Clip, sole: f32) -> Self {
        let part = |Sphere { centre, flesh, is_foot }| Part {
            path: clip.point_path(&centre),
            flesh,
            is_foot,
        };
        let parts = Vec::from_iter(spheres(clip, sole).into_iter().map(part));
        let [feet, others] = [true, false].map(|is_foot| {
            let mut least = vec![f32::INFINITY; clip.frames()];
            for part in parts.iter().filter(|part| part.is_foot == is_foot) {
                for (least, at) in least.iter_mut().zip(&part.path) {
                    *least = lesser(*least, at.y - part.flesh);
                }
            }
            least
        });
        let pairs = || feet.iter().zip(&others);
        let clear = CLEAR_OF_FEET * clip.body.leg_length;
        Self {
            heights: pairs().map(|(&foot, &other)| lesser(foot, other)).collect(),
            on_feet: pairs().map(|(foot, other)| other - foot > clear).collect(),
            parts,
        }
    }

    pub(super) fn lowest_part(&self, frame: usize) -> &Part {
        let height = |part: &Part| part.path[frame].y - part.flesh;
        let lowest = self.parts.iter().min_by(|a, b| height(a).total_cmp(&height(b)));
        lowest.unwrap_or(&self.parts[0])
    }
}

/// Metres by which the body's deepest joint is under height 0, in any frame.
pub(crate) fn penetration(clip: &Clip) -> f32 {
    least(clip, 0.0, |_, at| at.y).into_iter().fold(0.0, |most, y| most.max(-y))
}

/// `heights` without the peaks that last under `2 * reach` frames: a morphological opening.
pub(super) fn without_peaks(heights: &[f32], reach: usize) -> Vec<f32> {
    negated(&sliding_min(&negated(&sliding_min(heights, reach)), reach))
}

/// The same without the dips: a closing.
pub(super) fn without_dips(heights: &[f32], reach: usize) -> Vec<f32> {
    negated(&without_peaks(&negated(heights), reach))
}

fn negated(values: &[f32]) -> Vec<f32> {
    values.iter().map(|value| -value).collect()
}

/// In each frame, the least that `of` gives for any sphere at its position. `sole` is as for
/// [`Underside::of`].
pub(super) fn least(clip: &Clip, sole: f32, of: impl Fn(&Sphere, Vec3) -> f32) -> Vec<f32> {
    let (on_joints, beside): (Vec<_>, Vec<_>) =
        spheres(clip, sole).into_iter().partition(|sphere| sphere.centre.offset == Vec3::zeros());
    let in_frame = |joints: &[Vec3]| {
        let values = on_joints.iter().map(|sphere| of(sphere, joints[sphere.centre.joint]));
        values.fold(f32::INFINITY, lesser)
    };
    let mut least =
        Vec::from_iter(clip.world_positions().chunks_exact(clip.skeleton().len()).map(in_frame));
    for sphere in &beside {
        for (least, at) in least.iter_mut().zip(clip.point_path(&sphere.centre)) {
            *least = lesser(*least, of(sphere, at));
        }
    }
    least
}

/// Never empty.
fn spheres(clip: &Clip, sole: f32) -> Vec<Sphere> {
    let (body, skeleton) = (&clip.body, clip.skeleton());
    let sphere = |centre, flesh: Flesh| match flesh {
        Flesh::Sole => Sphere { centre, flesh: sole * body.leg_length, is_foot: true },
        Flesh::Radius(radius) => Sphere { centre, flesh: radius * body.leg_length, is_foot: false },
    };
    let on_joint = |joint| ContactPoint { name: String::new(), joint, offset: Vec3::zeros() };
    let of_role = |(&role, &joint)| Some(sphere(on_joint(joint), flesh(role)?));
    let mut spheres: Vec<Sphere> = body.roles.iter().filter_map(of_role).collect();
    if !spheres.iter().any(|sphere| sphere.is_foot) && body.contact_points.is_empty() {
        // Dummy roots and props lie about the floor, and do not hang from the hips.
        let hangs = |&joint: &usize| skeleton.ancestors(joint).any(|above| above == body.hips);
        let joints = (0..skeleton.len()).filter(hangs);
        spheres = joints.map(|joint| sphere(on_joint(joint), Flesh::Sole)).collect();
    }
    let is_new = |point: &&ContactPoint| {
        point.offset != Vec3::zeros() || !body.roles.values().any(|&joint| joint == point.joint)
    };
    for point in body.contact_points.iter().filter(is_new) {
        let flesh = if point.name.ends_with("_hand") { HAND } else { Flesh::Sole };
        spheres.push(sphere(point.clone(), flesh));
    }
    spheres
}

#[derive(Clone, Copy)]
enum Flesh {
    Sole,
    /// In L.
    Radius(f32),
}

const HAND: Flesh = Flesh::Radius(0.02);

/// Radii are those of a slim body whose flesh gives, since too much would make it hover. Fingers and
/// tails bear no weight, and often hang through the floor.
fn flesh(role: Role) -> Option<Flesh> {
    Some(match role {
        Role::Finger(..) | Role::Tail => return None,
        Role::Ankle(_) | Role::Toe(_) | Role::Leg(_, _, LegJoint::Lower | LegJoint::Paw) => {
            Flesh::Sole
        }
        Role::Wrist(_) => HAND,
        Role::Elbow(_) | Role::Leg(_, _, LegJoint::Middle) => Flesh::Radius(0.03),
        Role::Knee(_) | Role::Shoulder(_) | Role::Clavicle(_) | Role::Neck => Flesh::Radius(0.04),
        Role::Hip(_) | Role::Head | Role::Leg(_, _, LegJoint::Upper) => Flesh::Radius(0.06),
        Role::Hips | Role::Chest => Flesh::Radius(0.07),
    })
}
