//! Collision capsules for a body, from its joints alone. The sizes are a slim adult's.

use crate::math::{Vec3, direction, midpoint};
use crate::motion::{Capsule, Clip, Role, Side};

/// L: half the trunk's depth, and how much further it goes to each side.
const TRUNK: [f32; 2] = [0.115, 0.05];
/// L: the head's radius, and the height of its centre above the joint.
const HEAD: f32 = 0.1;
/// Radii in L.
const THIGH: f32 = 0.075;
const SHIN: f32 = 0.055;

/// The joints that carry the capsules of a humanoid.
pub(super) struct BodyCapsules {
    /// Hip, knee and ankle on each side.
    legs: [[usize; 3]; 2],
    shoulders: [usize; 2],
    /// Where the trunk bends: the joint of the spine nearest its middle.
    waist: usize,
    /// The joint, and the offset to the head's centre in its space.
    head: Option<(usize, Vec3)>,
}

/// A capsule whose axis is swept sideways by ±`spread`.
pub(super) struct SweptCapsule {
    capsule: Capsule,
    spread: Vec3,
}

impl BodyCapsules {
    pub(super) fn of(clip: &Clip) -> Option<Self> {
        let body = Some(&clip.body).filter(|body| body.is_humanoid())?;
        let leg = |side| [Role::Hip, Role::Knee, Role::Ankle].map(|role| body.roles[&role(side)]);
        let legs = Side::BOTH.map(leg);
        let shoulders = Side::BOTH.map(|side| body.roles[&Role::Shoulder(side)]);
        let at = clip.positions_at(0);
        let middle = (midpoint(at, legs.map(|leg| leg[0])) + midpoint(at, shoulders)) * 0.5;
        let away = |&joint: &usize| (at[joint] - middle).norm();
        let spine = clip.skeleton().ancestors(shoulders[0]);
        let waist = spine.min_by(|a, b| away(a).total_cmp(&away(b)))?;
        let head = body.joint(Role::Head).map(|head| {
            let up = |frame| {
                let at = clip.positions_at(frame);
                clip.world_rotation(frame, head).inverse() * (at[head] - at[waist])
            };
            (head, direction((0..clip.frames()).map(up).sum()) * HEAD * body.leg_length)
        });
        Some(Self { legs, shoulders, waist, head })
    }

    /// In world space.
    pub(super) fn capsules(&self, clip: &Clip, frame: usize) -> Vec<SweptCapsule> {
        let (at, size) = (clip.positions_at(frame), clip.body.leg_length);
        let round = |ends, radius: f32| SweptCapsule {
            capsule: Capsule { ends, radius: radius * size },
            spread: Vec3::zeros(),
        };
        let trunk = |pair @ [left, right]: [usize; 2], inset: f32| {
            let end = midpoint(at, pair);
            let end = end + direction(at[self.waist] - end) * inset * size;
            let spread = direction(at[left] - at[right]) * TRUNK[1] * size;
            SweptCapsule { spread, ..round([end, at[self.waist]], TRUNK[0]) }
        };
        // The trunk ends little above the shoulders.
        let mut capsules =
            vec![trunk(self.legs.map(|leg| leg[0]), 0.0), trunk(self.shoulders, 0.5 * TRUNK[0])];
        for [hip, knee, ankle] in self.legs.map(|leg| leg.map(|joint| at[joint])) {
            capsules.extend([round([hip, knee], THIGH), round([knee, ankle], SHIN)]);
        }
        capsules.extend(self.head.map(|(head, centre)| {
            round([at[head] + clip.world_rotation(frame, head) * centre; 2], HEAD)
        }));
        capsules
    }
}

impl SweptCapsule {
    /// The shortest translation that takes a sphere out of it.
    pub(super) fn depenetration(&self, centre: Vec3, radius: f32) -> Vec3 {
        let away = self.capsule.offset_from_axis(centre);
        let sweep = Capsule { ends: [-self.spread, self.spread], ..self.capsule };
        let away = sweep.offset_from_axis(away);
        direction(away) * (self.capsule.radius + radius - away.norm()).max(0.0)
    }
}
