//! The pose in which a four-legged animal stands, which is its reference pose.

use crate::math::stats::quantile;
use crate::math::{Quat, Vec3, aligning, direction, horizontal};
use crate::motion::{Clip, ContactPoint, Girdle, LegJoint, Reference, Role, Side};
use crate::rig::Anatomy;
use crate::rig::Pose;
use crate::rig::axes::mean;
use crate::rig::body::paws;

/// Frames that the mean is taken over, so that a long take costs no more than a short one.
const SAMPLE_FRAMES: usize = 128;
/// The share of a leg's length that its top is above its paw, at the least, when it stands.
/// A dog has 0.75 when it walks, and under 0.3 when it sits.
const STANDING: f32 = 0.6;
/// L by which the paws of a standing or walking animal differ in height, at the most.
const LEVEL_PAWS: f32 = 0.2;
/// L. A lowest paw at these heights is on the floor. Its point may be a joint well inside it.
const ON_THE_FLOOR: std::ops::Range<f32> = -0.03..0.2;
/// This quantile of a paw's heights is that of its stance, even in a run.
const SURELY_DOWN: f32 = 0.2;

/// What a [`Stance`] was taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StanceSource {
    RestPose,
    StandingFrames,
    /// The animal never stands, so the legs of its stance mean nothing.
    MeanPose,
}

impl std::fmt::Display for StanceSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::RestPose => "its rest pose",
            Self::StandingFrames => "the frames in which it stands",
            Self::MeanPose => "its mean pose, as it never stands",
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Stance {
    pub(crate) source: StanceSource,
    /// World rotations, facing +Z.
    pub(crate) rotations: Vec<Quat>,
    /// Metres of each paw's point above the floor that it stands on.
    pub(crate) paw_heights: [f32; 4],
    /// How long the animal stands in the clip.
    pub(crate) standing_s: f64,
}

/// The joints at the top of an animal's legs and the points at their ends, as [`Girdle::legs`].
#[derive(Clone, Debug)]
pub(crate) struct Legs {
    pub(crate) tops: [usize; 4],
    pub(crate) paws: [ContactPoint; 4],
    /// Metres, from top to paw.
    pub(crate) lengths: [f32; 4],
}

impl Legs {
    /// The clip must be a quadruped's.
    pub(crate) fn of(clip: &Clip) -> Self {
        let (skeleton, roles) = (clip.skeleton(), &clip.body.roles);
        let top =
            |leg: usize| Role::Leg(Girdle::BOTH[leg / 2], Side::BOTH[leg % 2], LegJoint::Upper);
        let tops: [usize; 4] = std::array::from_fn(|leg| roles[&top(leg)]);
        let paws = paws(skeleton, roles);
        let lengths = std::array::from_fn(|leg| {
            let chain = skeleton.chain(tops[leg], paws[leg].joint).unwrap_or_default();
            let bones =
                chain.iter().skip(1).map(|&j| clip.poses().translation(skeleton, 0, j).norm());
            bones.sum::<f32>() + paws[leg].offset.norm()
        });
        Self { tops, paws: std::array::from_fn(|leg| paws[leg].clone()), lengths }
    }

    /// Between the tops of a pair of legs.
    pub(crate) fn girdle(&self, at: &[Vec3], girdle: Girdle) -> Vec3 {
        0.5 * (at[self.tops[2 * girdle as usize]] + at[self.tops[2 * girdle as usize + 1]])
    }

    /// From between the hips to between the shoulders.
    pub(crate) fn trunk(&self, at: &[Vec3]) -> Vec3 {
        self.girdle(at, Girdle::Fore) - self.girdle(at, Girdle::Hind)
    }

    pub(crate) fn left(&self, at: &[Vec3]) -> Vec3 {
        let [fore, hind] = [0, 2].map(|leg| direction(at[self.tops[leg]] - at[self.tops[leg + 1]]));
        direction(fore + hind)
    }

    /// Given the world rotations and positions of all joints.
    pub(crate) fn paw(&self, leg: usize, rotations: &[Quat], at: &[Vec3]) -> Vec3 {
        let ContactPoint { joint, offset, .. } = self.paws[leg];
        at[joint] + rotations[joint] * offset
    }

    fn paw_heights(&self, pose: &Pose) -> [f32; 4] {
        std::array::from_fn(|leg| self.paw(leg, &pose.rotations, &pose.positions).y)
    }

    fn stand(&self, pose: &Pose, leg_length: f32) -> bool {
        let heights = self.paw_heights(pose);
        (0..4).all(|leg| {
            heights[leg] - lowest(heights) < LEVEL_PAWS * leg_length
                && pose.positions[self.tops[leg]].y - heights[leg] > STANDING * self.lengths[leg]
        })
    }

    /// The turn about the vertical that makes a pose face +Z.
    fn unturning(&self, pose: &Pose) -> Option<Quat> {
        aligning([Vec3::y(), horizontal(self.left(&pose.positions))], [Vec3::y(), Vec3::x()])
    }
}

impl Stance {
    /// The rest pose if that stands, or else the mean of the frames that do, in the clip that
    /// calibrated its rig or in this one.
    pub(crate) fn of(clip: &Clip) -> Self {
        let (skeleton, poses, legs) = (clip.skeleton(), clip.poses(), Legs::of(clip));
        let leg = clip.body.leg_length;
        let count = clip.frames().min(SAMPLE_FRAMES);
        let in_frame = |frame: usize| {
            Pose::new(clip, |j| {
                (poses.rotations_at(frame)[j], poses.translation(skeleton, frame, j))
            })
        };
        let sample: Vec<Pose> = (0..count).map(|i| in_frame(i * clip.frames() / count)).collect();
        let rest = Pose::new(clip, |j| (skeleton[j].rest_rotation, skeleton[j].offset));
        let standing: Vec<&Pose> = sample.iter().filter(|pose| legs.stand(pose, leg)).collect();
        let rest_stands = legs.stand(&rest, leg);
        let standing_s = (standing.len() * clip.frames()) as f64 / count as f64 / clip.fps();

        let at_rest = rest_stands.then(|| legs.paw_heights(&rest));
        let in_motion = (!standing.is_empty()).then(|| {
            std::array::from_fn(|paw| {
                let mut all: Vec<f32> = standing.iter().map(|p| legs.paw_heights(p)[paw]).collect();
                quantile(&mut all, SURELY_DOWN).unwrap_or_default()
            })
        });
        // One paw of a pair may stay in the air all through a short clip.
        let in_motion =
            in_motion.map(|all: [f32; 4]| std::array::from_fn(|paw| all[paw].min(all[paw ^ 1])));
        let heights = || [at_rest, in_motion].into_iter().flatten();
        let paw_heights = (heights().find(|&all| ON_THE_FLOOR.contains(&(lowest(all) / leg))))
            .or_else(|| heights().next().map(|all| all.map(|height| height - lowest(all))))
            .unwrap_or_default();

        let known = clip.calibration.as_ref().and_then(|known| known.on(skeleton).ok());
        if let Some(known) = known.filter(|_| !rest_stands) {
            let rotations = known.frames.iter().map(Quat::inverse).collect();
            return Self {
                source: StanceSource::StandingFrames,
                rotations,
                paw_heights,
                standing_s,
            };
        }
        let (source, poses) = match (rest_stands, standing.is_empty()) {
            (true, _) => (StanceSource::RestPose, vec![&rest]),
            (false, false) => (StanceSource::StandingFrames, standing),
            (false, true) => (StanceSource::MeanPose, sample.iter().collect()),
        };
        Self {
            source,
            rotations: mean_rotations(clip, &legs, &poses, source),
            paw_heights,
            standing_s,
        }
    }

    /// A calibration for the rig's other clips, if this stance was taken from the motion.
    pub(in crate::rig) fn shared(&self, clip: &Clip) -> Option<Anatomy> {
        (self.source == StanceSource::StandingFrames).then(|| Anatomy {
            reference: Reference::Statistics,
            frames: self.rotations.iter().map(Quat::inverse).collect(),
            ..Anatomy::at_rest(clip)
        })
    }

    pub(crate) fn stands(&self) -> bool {
        self.source != StanceSource::MeanPose
    }

    /// Where the joints are, relative to the root.
    pub(crate) fn positions(&self, clip: &Clip) -> Vec<Vec3> {
        let skeleton = clip.skeleton();
        let mut at: Vec<Vec3> = Vec::with_capacity(skeleton.len());
        for (index, joint) in skeleton.iter().enumerate() {
            let offset = match self.source {
                StanceSource::RestPose => joint.offset,
                _ => clip.poses().translation(skeleton, 0, index),
            };
            at.push(joint.parent.map_or(Vec3::zeros(), |p| at[p] + self.rotations[p] * offset));
        }
        at
    }
}

/// The trunk of an animal that never stands is laid level, but not its head: a dog that sits still
/// looks ahead.
fn mean_rotations(clip: &Clip, legs: &Legs, poses: &[&Pose], source: StanceSource) -> Vec<Quat> {
    let turns = |pose: &&Pose| {
        let lines = [legs.trunk(&pose.positions), legs.left(&pose.positions)];
        let (levelling, unturning) =
            (aligning(lines, [Vec3::z(), Vec3::x()]), legs.unturning(pose));
        let head = unturning.or(levelling).unwrap_or_default();
        (levelling.filter(|_| source == StanceSource::MeanPose).unwrap_or(head), head)
    };
    let turns: Vec<(Quat, Quat)> = poses.iter().map(turns).collect();
    let head = clip.body.joint(Role::Head);
    let of_joint = |joint: usize| {
        let is_of_head = clip.skeleton().ancestors(joint).any(|above| Some(above) == head);
        let turned = poses.iter().zip(&turns).map(|(pose, &(body, head))| {
            (if is_of_head { head } else { body }) * pose.rotations[joint]
        });
        mean(turned).unwrap_or_default()
    };
    (0..clip.skeleton().len()).map(of_joint).collect()
}

fn lowest(heights: [f32; 4]) -> f32 {
    heights.into_iter().fold(f32::INFINITY, f32::min)
}
