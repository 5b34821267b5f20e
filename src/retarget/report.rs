//! How well a result follows its source.

use serde::{Deserialize, Serialize};

use super::footing::{Footing, HEEL, TOE, footings};
use crate::math::Vec3;
use crate::motion::{Clip, Role, Side};

/// A measure is `None` where there is no shared limb, or no foot on the ground, to take it on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Report {
    /// The mean angle between the limb bones of source and result.
    pub(crate) limb_direction_deg: Option<f32>,
    /// The mean speed of the result's feet while the source's are planted.
    pub(crate) slide_m_per_s: Option<f32>,
    /// The deepest that a sole goes below the source's, while that touches something.
    pub(crate) penetration_m: Option<f32>,
    pub(crate) unreachable: Vec<Miss>,
}

/// A stretch of frames in which a joint fell short of its goal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Miss {
    pub(crate) joint: String,
    pub(crate) start_frame: usize,
    /// The first frame after the stretch.
    pub(crate) end_frame: usize,
    /// At its worst.
    pub(crate) distance_m: f32,
}

impl Miss {
    /// In words, which name the last frame of the stretch and not the one after it.
    pub(crate) fn frames(&self) -> String {
        match (self.start_frame, self.end_frame.saturating_sub(1)) {
            (first, last) if first < last => format!("frames {first} to {last}"),
            (only, _) => format!("frame {only}"),
        }
    }
}

impl Report {
    /// The worst of a clip's measures, each as a share of about what an eye starts to notice.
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

    pub(super) fn of(source: &Clip, clip: &Clip, unreachable: Vec<Miss>) -> Self {
        let feet = footings(source, clip);
        Self {
            limb_direction_deg: mean(limb_angles(source, clip)).map(f32::to_degrees),
            slide_m_per_s: mean(feet.iter().flat_map(planted_steps))
                .map(|step| step * clip.fps() as f32),
            penetration_m: feet
                .iter()
                .flat_map(depths)
                .reduce(f32::max)
                .map(|depth| depth.max(0.0)),
            unreachable,
        }
    }
}

/// Radians between source and result, for each thigh, shin, upper arm and forearm in each frame.
fn limb_angles<'a>(source: &'a Clip, clip: &'a Clip) -> impl Iterator<Item = f32> + 'a {
    let bones = Side::BOTH.into_iter().flat_map(|side| {
        [
            (Role::Hip(side), Role::Knee(side)),
            (Role::Knee(side), Role::Ankle(side)),
            (Role::Shoulder(side), Role::Elbow(side)),
            (Role::Elbow(side), Role::Wrist(side)),
        ]
    });
    let pairs = bones.filter_map(|ends| Some(bone(source, ends)?.zip(bone(clip, ends)?)));
    pairs.flatten().map(|(a, b)| libm::atan2f(a.cross(&b).norm(), a.dot(&b)))
}

fn bone(clip: &Clip, (from, to): (Role, Role)) -> Option<impl Iterator<Item = Vec3> + '_> {
    let (from, to) = (clip.body.joint(from)?, clip.body.joint(to)?);
    Some(clip.path(from).zip(clip.path(to)).map(|(from, to)| to - from))
}

/// Metres over the ground that the result's stiller planted end moves, from each frame to the next.
fn planted_steps(footing: &Footing) -> impl Iterator<Item = f32> + '_ {
    (1..footing.touching.len()).filter_map(|frame| {
        let steps = footing.result.steps(frame);
        let stays = |&end: &usize| footing.planted[end][frame - 1] && footing.planted[end][frame];
        [HEEL, TOE].into_iter().filter(stays).map(|end| steps[end].xz().norm()).reduce(f32::min)
    })
}

fn depths(footing: &Footing) -> impl Iterator<Item = f32> + '_ {
    let down = (0..footing.touching.len()).filter(|&frame| footing.touching[frame]);
    down.map(|frame| footing.source.sole(frame) - footing.result.sole(frame))
}

fn mean(values: impl Iterator<Item = f32>) -> Option<f32> {
    let (sum, count) = values.fold((0.0, 0_usize), |(sum, n), v| (sum + f64::from(v), n + 1));
    (count > 0).then(|| (sum / count as f64) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miss_is_told_by_its_first_and_last_frame() {
        let miss =
            |end_frame| Miss { joint: "a".into(), start_frame: 3, end_frame, distance_m: 1.0 };
        assert_eq!([miss(4).frames(), miss(6).frames()], ["frame 3", "frames 3 to 5"]);
    }
}
