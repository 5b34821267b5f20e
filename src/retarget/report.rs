//! How well a result follows its source.

use serde::{Deserialize, Serialize};

use super::SkinReport;
use super::animal;
use super::foot_pair::foot_pairs;
use crate::contact::{FootTrack, HEEL, TOE};
use crate::ik::{ARM, LEG, Miss};
use crate::math::lanes::for_blocks;
use crate::math::stats::mean;
use crate::motion::{Clip, Contacts, Role, Side};
use crate::rig::Legs;

/// A measure is `None` if the clips share no limb, or no foot touches the ground.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Report {
    /// The mean angle between the limb bones of source and result.
    pub(crate) limb_direction_deg: Option<f32>,
    /// The mean speed of the result's feet while the source's are planted.
    pub(crate) slide_m_per_s: Option<f32>,
    /// The deepest that a sole goes below the source's, while that touches something. For a robot,
    /// the deepest that any part goes under the floor.
    pub(crate) penetration_m: Option<f32>,
    /// For a robot, the share of frames in which a limb is inside another or the trunk.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) self_collision: Option<f32>,
    pub(crate) unreachable: Vec<Miss>,
    /// For a rig with a mesh.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) skin: Option<SkinReport>,
}

impl Report {
    /// The worst of a clip's measures, each relative to a rough threshold of visibility.
    pub(crate) fn badness(&self) -> f32 {
        const DEGREES: f32 = 5.0;
        const METRES_A_SECOND: f32 = 0.1;
        const METRES: f32 = 0.03;
        let misses = self.unreachable.iter().map(|miss| miss.distance_m);
        let metres = misses.fold(self.penetration_m.unwrap_or(0.0), f32::max);
        (self.limb_direction_deg.unwrap_or(0.0) / DEGREES)
            .max(self.slide_m_per_s.unwrap_or(0.0) / METRES_A_SECOND)
            .max(metres / METRES)
    }

    pub(crate) fn worst_miss(&self) -> Option<&Miss> {
        self.unreachable.iter().max_by(|a, b| a.distance_m.total_cmp(&b.distance_m))
    }

    pub(super) fn of(
        source: &Clip,
        contacts: Option<&Contacts>,
        clip: &Clip,
        unreachable: Vec<Miss>,
    ) -> Self {
        if animal::are_both(source, clip) {
            return Self { unreachable, ..Self::of_paws(source, contacts, clip) };
        }
        let feet = foot_pairs(source, contacts, clip);
        let steps = feet.iter().flat_map(|pair| planted_steps(&pair.target));
        let depths = feet.iter().flat_map(|pair| {
            (0..clip.frames()).filter(|&f| pair.source.touches(f)).map(|frame| pair.depth(frame))
        });
        Self {
            limb_direction_deg: mean(limb_angles(source, clip).into_iter()).map(f32::to_degrees),
            slide_m_per_s: mean(steps).map(|step| step * clip.fps() as f32),
            penetration_m: depths.reduce(f32::max).map(|depth| depth.max(0.0)),
            unreachable,
            ..Self::default()
        }
    }

    /// Species stand differently, so the directions of their legs are no measure.
    fn of_paws(source: &Clip, contacts: Option<&Contacts>, clip: &Clip) -> Self {
        let Some(contacts) = contacts else { return Self::default() };
        let scale = clip.body.leg_length / source.body.leg_length;
        let ground = scale * contacts.ground_velocity / clip.fps() as f32;
        let (mut steps, mut depths) = (Vec::new(), Vec::new());
        for paw in Legs::of(clip).paws {
            let mut points = source.body.contact_points.iter().enumerate();
            let Some((column, own)) = points.find(|(_, own)| own.name == paw.name) else {
                continue;
            };
            let (own, path) = (source.point_path(own), clip.point_path(&paw));
            let planted: Vec<bool> = contacts.planted.column(column).collect();
            for frame in (1..path.len()).filter(|&frame| planted[frame - 1] && planted[frame]) {
                steps.push((path[frame] - path[frame - 1] - ground).xz().norm());
                depths.push((scale * own[frame].y).min(0.0) - path[frame].y);
            }
        }
        Self {
            slide_m_per_s: mean(steps.into_iter()).map(|step| step * clip.fps() as f32),
            penetration_m: depths.into_iter().reduce(f32::max).map(|depth| depth.max(0.0)),
            ..Self::default()
        }
    }
}

/// Radians between source and result, for each thigh, shin, upper arm and forearm in each frame.
fn limb_angles(source: &Clip, clip: &Clip) -> Vec<f32> {
    let limbs =
        Side::BOTH.into_iter().flat_map(|side| [LEG, ARM].map(|limb| limb.map(|r| r(side))));
    let bones = limbs.flat_map(|[root, middle, tip]| [(root, middle), (middle, tip)]);
    let ends =
        |clip: &Clip, (from, to): (Role, Role)| clip.body.joint(from).zip(clip.body.joint(to));
    let pairs = Vec::from_iter(bones.filter_map(|bone| ends(source, bone).zip(ends(clip, bone))));
    let mut angles = Vec::with_capacity(pairs.len() * clip.frames());
    for_blocks(
        clip.frames(),
        #[inline(always)]
        |block| {
            for &(own, other) in &pairs {
                let a = source.positions_in(block, own.1) - source.positions_in(block, own.0);
                let b = clip.positions_in(block, other.1) - clip.positions_in(block, other.0);
                block.push(&mut angles, a.cross(b).norm().atan2(a.dot(b)).0);
            }
        },
    );
    angles
}

/// The horizontal movement of the slower planted end from each frame to the next, in metres.
fn planted_steps(foot: &FootTrack) -> impl Iterator<Item = f32> + '_ {
    (1..foot.paths[HEEL].len()).filter_map(|frame| {
        let planted = [HEEL, TOE].into_iter().filter(|&end| foot.stays_planted(end, frame));
        planted.map(|end| foot.travel(end, frame - 1, frame).xz().norm()).reduce(f32::min)
    })
}
