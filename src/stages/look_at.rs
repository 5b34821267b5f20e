//! `look_at`: a head that faces a target.

use serde::{Deserialize, Serialize};

use super::aim::{Aim, missed};
use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Error, Result};
use crate::motion::{Clip, Limits};
use crate::repair::look::{Look, Neck};
use crate::rig::Anatomy;
use crate::rig::Jointing;
use crate::scene::Staging;

/// Degrees. A head that is off by less is on its target.
const NEAR_ENOUGH_DEG: f32 = 2.0;
/// Degrees of yaw and pitch that no neck exceeds.
const WIDEST_DEG: [f64; 2] = [110.0, 80.0];

/// Turns the neck and head toward a target.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct LookAt {
    /// Where to look, as `[x, y, z]` in metres.
    target: Option<[f64; 3]>,
    /// A role or a joint's name. It makes `target` an offset in that joint's axes.
    target_joint: Option<String>,
    /// How far the head may turn left or right of the chest, up to 110.
    max_yaw_deg: f64,
    /// How far the head may turn up or down, up to 80.
    max_pitch_deg: f64,
    /// The frame ranges in which the stage acts, as in `[[30, 90]]`. Unset, it acts on the whole
    /// clip.
    frames: Option<Vec<[usize; 2]>>,
    /// The share of the turn that is applied, from 0 to 1.
    weight: f64,
    /// Seconds over which the turn fades in and out.
    fade_s: f64,
}

impl Default for LookAt {
    fn default() -> Self {
        Self {
            target: None,
            target_joint: None,
            max_yaw_deg: 75.0,
            max_pitch_deg: 50.0,
            frames: None,
            weight: 1.0,
            fade_s: 0.5,
        }
    }
}

impl Stage for LookAt {
    fn check(&self) -> Result<(), BadOption> {
        self.aim().check()?;
        BadOption::unless_within("max_yaw_deg", self.max_yaw_deg, [0.0, WIDEST_DEG[0]])?;
        BadOption::unless_within("max_pitch_deg", self.max_pitch_deg, [0.0, WIDEST_DEG[1]])?;
        if !self.aim().has_target() {
            let problem = "or `target_joint` must say where to look, as in target = [0, 1.6, 2]";
            return Err(BadOption { key: "target", problem: problem.to_owned() });
        }
        Ok(())
    }

    fn check_rig(&self, rig: &Clip) -> Result<()> {
        self.joints(rig).map(drop)
    }

    /// The head may be a contact point, or what `hands_near` names.
    fn calibrates(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn measures(&self) -> Vec<&'static str> {
        vec!["angle_before_deg", "angle_after_deg", "miss_deg"]
    }

    fn furnish<'a>(&'a self, staging: &mut Staging<'a>) {
        staging.goals.extend(self.aim().goal("look_at"));
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Followers)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let (aim, (neck, carrier)) = (self.aim(), self.joints(&clip)?);
        let targets = aim.targets(&clip, carrier);
        let (chosen, weights) = aim.schedule(&mut clip, Code::LookAtNoFrames);
        if !clip.body.is_humanoid() {
            let message = "the skeleton is not humanoid; took its head to face +Z at rest";
            clip.note(Code::LookAtFacingGuessed, message);
        }
        let errors = |clip: &Clip| -> Vec<f32> {
            neck.errors(clip, &targets).into_iter().map(f32::to_degrees).collect()
        };
        let limits = [self.max_yaw_deg, self.max_pitch_deg].map(|deg| deg.to_radians() as f32);
        let look = Look { targets: &targets, weights: &weights, limits, fade: aim.fade(&clip) };
        let before = errors(&clip);
        neck.look(&mut clip, &look);
        let after = errors(&clip);
        // What a weight under 1 leaves is no miss.
        let left = |(after, before): (&f32, &f32)| after - before * (1.0 - self.weight as f32);
        let misses: Vec<f32> = after.iter().zip(&before).map(left).collect();
        aim.measure(&mut clip, "angle_before_deg", &before, &chosen);
        aim.measure(&mut clip, "angle_after_deg", &after, &chosen);
        aim.measure(&mut clip, "miss_deg", &misses, &chosen);
        if let Some((most, frames)) = missed(&misses, &chosen, NEAR_ENOUGH_DEG) {
            let message = format!("the head is up to {most:.0} degrees off its target in {frames}");
            clip.note(Code::LookAtUnreachable, message);
        }
        Ok(vec![clip])
    }
}

impl LookAt {
    fn aim(&self) -> Aim<'_> {
        let Self { target, weight, fade_s, .. } = *self;
        let (target_joint, frames) = (self.target_joint.as_deref(), self.frames.as_deref());
        Aim { op: "look_at", target, target_joint, frames, weight, fade_s }
    }

    /// The neck, and the joint that carries the target.
    fn joints(&self, clip: &Clip) -> Result<(Neck, Option<usize>)> {
        let neck = Neck::of(clip, &Anatomy::of(clip).frames).ok_or_else(|| {
            let message = "the skeleton has no known head; give its `roles` in an [[input.rule]]";
            Error::new(Code::LookAtNoHead, message)
        })?;
        let codes = [Code::LookAtUnknownJoint, Code::LookAtTargetMoves];
        let carrier = self.aim().carrier(clip, &neck.joints, codes)?;
        Ok((neck, carrier))
    }
}
