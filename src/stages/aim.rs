//! What `reach` and `look_at` share: a target, the frames in which it counts, and their report.

use super::BadOption;
use super::stretches::{listed, stretch};
use crate::base::{Code, Error, Result};
use crate::math::{Vec3, runs};
use crate::motion::Clip;
use crate::repair::envelope;
use crate::scene::Goal;

/// Metres. This far from the origin, float32 is coarser than a hand.
const FURTHEST: f64 = 1e6;

/// The options that both stages have.
pub(super) struct Aim<'a> {
    pub(super) op: &'static str,
    pub(super) target: Option<[f64; 3]>,
    pub(super) target_joint: Option<&'a str>,
    pub(super) frames: Option<&'a [[usize; 2]]>,
    pub(super) weight: f64,
    pub(super) fade_s: f64,
}

impl Aim<'_> {
    pub(super) fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_share("weight", self.weight)?;
        BadOption::unless_positive("fade_s", self.fade_s)?;
        for value in self.target.into_iter().flatten() {
            BadOption::unless_within("target", value, [-FURTHEST, FURTHEST])?;
        }
        let is_bad = |all: &[[usize; 2]]| all.is_empty() || all.iter().any(|[a, b]| a >= b);
        if self.frames.is_some_and(is_bad) {
            let problem = "must list ranges that end after they start, as in [[30, 90]]".to_owned();
            return Err(BadOption { key: "frames", problem });
        }
        Ok(())
    }

    pub(super) fn has_target(&self) -> bool {
        self.target.is_some() || self.target_joint.is_some()
    }

    /// The target as the viewer shows it.
    pub(super) fn goal(&self, name: &str) -> Option<Goal> {
        let joint = self.target_joint.map(str::to_owned);
        self.has_target().then(|| Goal { name: name.to_owned(), joint, point: self.point().into() })
    }

    fn point(&self) -> Vec3 {
        self.target.unwrap_or_default().map(|value| value as f32).into()
    }

    /// The joint that carries the target. It must exist, and not descend from a joint in `moved`,
    /// which the stage rotates; the two codes are those of the two errors.
    pub(super) fn carrier(
        &self,
        clip: &Clip,
        moved: &[usize],
        [unknown, moves]: [Code; 2],
    ) -> Result<Option<usize>> {
        let Some(name) = self.target_joint else { return Ok(None) };
        let joint = find_joint(clip, "target_joint", name, unknown)?;
        if clip.skeleton().ancestors(joint).any(|above| moved.contains(&above)) {
            let message = format!("`target_joint` is `{name}`, which `{}` itself moves", self.op);
            return Err(Error::new(moves, message));
        }
        Ok(Some(joint))
    }

    /// The target in each frame, in world space.
    pub(super) fn targets(&self, clip: &Clip, carrier: Option<usize>) -> Vec<Vec3> {
        let point = self.point();
        let Some(joint) = carrier else { return vec![point; clip.frames()] };
        let carried = |(frame, at)| at + clip.world_rotation(frame, joint) * point;
        clip.path(joint).enumerate().map(carried).collect()
    }

    /// Which frames are in a range, and each frame's weight. The fades lie outside the ranges.
    /// If no frame is in one, the clip gets the note `no_frames`.
    pub(super) fn schedule(&self, clip: &mut Clip, no_frames: Code) -> (Vec<bool>, Vec<f32>) {
        let mut chosen = vec![self.frames.is_none(); clip.frames()];
        for &[start, end] in self.frames.unwrap_or_default() {
            chosen.iter_mut().take(end).skip(start).for_each(|flag| *flag = true);
        }
        if !chosen.contains(&true) {
            let frames = clip.frames();
            clip.note(
                no_frames,
                format!("left as it was: it has {frames} frame(s), none in `frames`"),
            );
        }
        let weights = envelope::around(&chosen, self.fade(clip));
        (chosen, weights.iter().map(|share| share * self.weight as f32).collect())
    }

    pub(super) fn fade(&self, clip: &Clip) -> usize {
        clip.frames_in(self.fade_s as f32)
    }

    /// Keeps the largest value among the `chosen` frames, of this stage and earlier ones of its op.
    /// With no frame there is no measure, since 0 would pass for a perfect result.
    pub(super) fn measure(&self, clip: &mut Clip, name: &str, values: &[f32], chosen: &[bool]) {
        let Some(own) = largest(values, chosen) else { return };
        let most = clip.measures.entry(format!("{}.{name}", self.op)).or_insert(0.0);
        *most = most.max(own).min(f32::MAX);
    }
}

/// The joint with a role or a name, or an error about the option `key`.
pub(super) fn find_joint(clip: &Clip, key: &str, name: &str, code: Code) -> Result<usize> {
    clip.joint_called(name).map_err(|hint| {
        Error::new(code, format!("`{key}` is `{name}`, no role or joint of this skeleton{hint}"))
    })
}

/// The largest of the `chosen` values and their frames in words, if any is over `tolerance`.
pub(super) fn missed(misses: &[f32], chosen: &[bool], tolerance: f32) -> Option<(f32, String)> {
    let over: Vec<bool> = misses.iter().zip(chosen).map(|(&m, &on)| on && m > tolerance).collect();
    Some((largest(misses, &over)?, listed(runs(&over).map(|run| stretch(&run)))))
}

fn largest(values: &[f32], chosen: &[bool]) -> Option<f32> {
    values.iter().zip(chosen).filter(|(_, on)| **on).map(|(value, _)| *value).reduce(f32::max)
}
