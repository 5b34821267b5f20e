//! `reach`: hands on a target, or out of the scene and the body.

use serde::{Deserialize, Serialize};

use super::aim::{Aim, find_joint, missed};
use super::scene::SceneOption;
use super::{Annotation, BadFile, BadOption, Effect, Files, Stage};
use crate::base::{Code, Error, Result};
use crate::ik::{ARM, Limb};
use crate::math::Vec3;
use crate::motion::{Clip, Limits, Role, Side};
use crate::repair::reach::{self, Obstacles, Reached};
use crate::retarget::Rig;
use crate::rig::Jointing;
use crate::scene::Staging;

/// L. A hand that misses by less has reached its goal: 4 mm on a person.
const NEAR_ENOUGH: f32 = 0.005;
/// Metres. Room for a giant's hand, but not for a radius in centimetres.
const LARGEST_HAND: f64 = 1.0;

/// Holds a hand on a target, or keeps hands out of the scene and the body.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Reach {
    /// `"static"` holds the target, `"dynamic"` avoids obstacles, and `"hybrid"` holds the target
    /// only when the hand is near it. Unset, it is static with a target and dynamic without.
    mode: Option<Mode>,
    /// The wrist to move, by role or name. Unset, both are moved, which only the dynamic mode
    /// allows.
    hand: Option<String>,
    /// Where the wrist goes, as `[x, y, z]` in metres.
    target: Option<[f64; 3]>,
    /// A role or a joint's name. It makes `target` an offset in that joint's axes.
    target_joint: Option<String>,
    /// In the hybrid mode, the distance within which the hand is drawn to the target.
    radius_m: f64,
    /// The scene to stay out of: the path of a scene file, or its shapes as a table.
    scene: SceneOption,
    /// Keep the hands out of the clip's own trunk, head and legs.
    body: bool,
    /// The clearance of the wrist, up to 1. Fingertips get a quarter of it.
    hand_radius_m: f64,
    /// Keep the hand's world rotation, as on a grip or a table. Otherwise it turns with the
    /// forearm.
    keep_rotation: bool,
    /// The frame ranges in which the stage acts, as in `[[30, 90]]`. Unset, it acts on the whole
    /// clip.
    frames: Option<Vec<[usize; 2]>>,
    /// The share of the correction that is applied, from 0 to 1.
    weight: f64,
    /// Seconds over which a correction fades in and out.
    fade_s: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Static,
    Dynamic,
    Hybrid,
}

impl Default for Reach {
    fn default() -> Self {
        Self {
            mode: None,
            hand: None,
            target: None,
            target_joint: None,
            radius_m: 0.3,
            scene: SceneOption::default(),
            body: true,
            hand_radius_m: 0.04,
            keep_rotation: false,
            frames: None,
            weight: 1.0,
            fade_s: 0.4,
        }
    }
}

impl Stage for Reach {
    fn check(&self) -> Result<(), BadOption> {
        self.aim().check()?;
        BadOption::unless_positive("radius_m", self.radius_m)?;
        BadOption::unless_within("hand_radius_m", self.hand_radius_m, [0.0, LARGEST_HAND])?;
        let (has_target, has_scene) = (self.aim().has_target(), self.scene.is_given());
        let (key, problem) = match self.mode() {
            Mode::Dynamic if has_target => ("mode", "is \"dynamic\", which has no target"),
            Mode::Dynamic if has_scene || self.body => return Ok(()),
            Mode::Dynamic => ("scene", "or `body` must give the hands something to stay out of"),
            _ if !has_target => ("target", "or `target_joint` must say where the hand goes"),
            _ if self.hand.is_none() => ("hand", "must say which, as in hand = \"left_wrist\""),
            Mode::Static if has_scene => ("scene", "needs mode = \"hybrid\" beside a target"),
            _ => return Ok(()),
        };
        Err(BadOption { key, problem: problem.to_owned() })
    }

    fn load(&mut self, files: &dyn Files) -> Result<(), BadFile> {
        self.scene.load(files)
    }

    fn check_rig(&self, rig: &Clip) -> Result<()> {
        self.joints(rig).map(drop)
    }

    /// Hands are contact points.
    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn measures(&self) -> Vec<&'static str> {
        vec![
            "distance_before_m",
            "distance_after_m",
            "penetration_before_m",
            "penetration_after_m",
            "miss_m",
        ]
    }

    fn furnish<'a>(&'a self, staging: &mut Staging<'a>) {
        self.scene.furnish(staging);
        staging.goals.extend(self.hand.as_deref().and_then(|hand| self.aim().goal(hand)));
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Followers)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let (aim, mode, (arms, carrier)) = (self.aim(), self.mode(), self.joints(&clip)?);
        let (chosen, weights) = aim.schedule(&mut clip, Code::ReachNoFrames);
        if mode != Mode::Static && self.body && !clip.body.is_humanoid() {
            let message = "the skeleton is not humanoid, so hands were not kept out of its body";
            clip.note(Code::ReachNoBody, message);
        }
        let targets = aim.has_target().then(|| aim.targets(&clip, carrier));
        let obstacles = (mode != Mode::Static)
            .then(|| Obstacles::new(&clip, self.scene.get(), self.body, self.hand_radius_m as f32));
        for arm in &arms {
            let reach = reach::Reach {
                arm,
                targets: targets.as_deref(),
                radius: (mode == Mode::Hybrid).then_some(self.radius_m as f32),
                obstacles: obstacles.as_ref(),
                weights: &weights,
                fade: aim.fade(&clip),
                keep_rotation: self.keep_rotation,
            };
            self.apply_to_hand(&mut clip, &reach, &chosen);
        }
        Ok(vec![clip])
    }
}

impl Reach {
    fn aim(&self) -> Aim<'_> {
        let Self { target, weight, fade_s, .. } = *self;
        let (target_joint, frames) = (self.target_joint.as_deref(), self.frames.as_deref());
        Aim { op: "reach", target, target_joint, frames, weight, fade_s }
    }

    fn mode(&self) -> Mode {
        self.mode.unwrap_or(if self.aim().has_target() { Mode::Static } else { Mode::Dynamic })
    }

    /// The arms to turn, and the joint that carries the target.
    fn joints(&self, clip: &Clip) -> Result<(Vec<Limb>, Option<usize>)> {
        let find = |name| find_joint(clip, "hand", name, Code::ReachUnknownJoint);
        let hand = self.hand.as_deref().map(find).transpose()?;
        let rig = Rig::new(clip.clone());
        let arm = |side| Limb::of(clip, ARM, side, rig.hinge(Role::Shoulder(side)));
        let is_meant = |arm: &Limb| hand.is_none_or(|hand| hand == arm.tip);
        let arms: Vec<Limb> = Side::BOTH.into_iter().filter_map(arm).filter(is_meant).collect();
        if arms.is_empty() {
            let what =
                self.hand.as_ref().map_or("the skeleton has".into(), |n| format!("`{n}` is"));
            let message = format!("{what} no wrist below a known elbow and shoulder");
            return Err(Error::new(Code::ReachNoArm, message));
        }
        let shoulders: Vec<usize> = arms.iter().map(|arm| arm.root).collect();
        let codes = [Code::ReachUnknownJoint, Code::ReachTargetMoves];
        Ok((arms, self.aim().carrier(clip, &shoulders, codes)?))
    }

    fn apply_to_hand(&self, clip: &mut Clip, reach: &reach::Reach, chosen: &[bool]) {
        let (aim, wrist) = (self.aim(), reach.arm.tip);
        let gaps = |clip: &Clip| -> [Option<Vec<f32>>; 2] {
            let to = |targets| clip.path(wrist).zip(targets).map(|(at, to): (Vec3, &Vec3)| at - to);
            let depenetrations =
                reach.obstacles.map(|obstacles| obstacles.depenetrations(clip, reach.arm));
            [reach.targets.map(|targets| to(targets).collect()), depenetrations]
                .map(|ways| Some(ways?.iter().map(Vec3::norm).collect()))
        };
        let before = gaps(clip);
        let Reached { holds, misses } = reach.apply(clip);
        let among = |keep: fn(f32) -> bool| -> Vec<bool> {
            holds.iter().zip(chosen).map(|(&hold, &on)| on && keep(hold)).collect()
        };
        let counted =
            [("distance", among(|hold| hold >= 1.0)), ("penetration", among(|hold| hold <= 0.0))];
        for (when, gaps) in [("before", before), ("after", gaps(clip))] {
            for ((what, frames), gaps) in counted.iter().zip(gaps) {
                let Some(gaps) = gaps else { continue };
                aim.measure(clip, &format!("{what}_{when}_m"), &gaps, frames);
            }
        }
        aim.measure(clip, "miss_m", &misses, chosen);
        if let Some((most, frames)) = missed(&misses, chosen, NEAR_ENOUGH * clip.body.leg_length) {
            let name = &clip.skeleton()[wrist].name;
            let message = format!("`{name}` is up to {most:.3} m from its goal in {frames}");
            clip.note(Code::ReachUnreachable, message);
        }
    }
}
