//! `ground`: a body on a scene, or on the clip's own floor.

use serde::{Deserialize, Serialize};

use super::scene::SceneOption;
use super::stretches::{listed, note_held_back, stretch};
use super::{Annotation, BadFile, BadOption, Effect, Files, Stage};
use crate::base::{Code, Result};
use crate::motion::{Clip, Limits};
use crate::repair::ground::{Grounded, Options, Rigid, Span, put_on_ground};
use crate::rig::Jointing;
use crate::scene::Staging;

/// The most that a length or a time may be. Far more would drown a pose in rounding.
const LARGEST: f64 = 1000.0;
const NO_LEGS: &str = "found no foot on a leg whose knee bends; give the hips, knees and ankles as \
                       `roles` in an [[input.rule]]";

/// Puts the body on a level floor, or on the surfaces of a scene.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Ground {
    /// The path of a scene file, or its shapes as a table. Unset, the clip's own floor is levelled.
    scene: SceneOption,
    /// The share of the whole correction that is applied. At 0 the clip is only measured.
    weight: f64,
    /// The share of the correction to the positions of feet and hips.
    position_weight: f64,
    /// With a scene: the share of each foot's tilt to the surface. At 0 a level foot rests on its
    /// uphill end.
    rotation_weight: f64,
    /// The longest time over which a lifted foot blends from one support's correction to the next.
    fade_s: f64,
    /// The height in L of the toe joint above the sole. At 0 the joint itself is put on the ground.
    toe_height: f64,
    /// With a scene: how far above the previous step a ray cast starts. Keep it under any ceiling
    /// or table.
    cast_height_m: f64,
    /// With a scene: how far down a ray cast reaches. It must be at least `cast_height_m`.
    cast_distance_m: f64,
    /// The least height of a swinging foot over the ground, unless it swung lower in the source.
    clearance_m: f64,
    /// With a scene: how far a footprint may move forward or back to get off an edge.
    nudge_m: f64,
    /// With no scene: a stance within this many L of the floor is put on it, so a lower step is
    /// flattened.
    tolerance: f64,
    /// With no scene: the speed in L/s at which the floor may rise or sink.
    drift_speed: f64,
}

impl Default for Ground {
    fn default() -> Self {
        Self {
            scene: SceneOption::default(),
            weight: 1.0,
            position_weight: 1.0,
            rotation_weight: 1.0,
            fade_s: 0.5,
            toe_height: 0.02,
            cast_height_m: 0.6,
            cast_distance_m: 1.2,
            clearance_m: 0.02,
            nudge_m: 0.15,
            tolerance: 0.06,
            drift_speed: 0.03,
        }
    }
}

impl Stage for Ground {
    fn check(&self) -> Result<(), BadOption> {
        for (key, value, most) in [
            ("weight", self.weight, 1.0),
            ("position_weight", self.position_weight, 1.0),
            ("rotation_weight", self.rotation_weight, 1.0),
            ("fade_s", self.fade_s, LARGEST),
            ("toe_height", self.toe_height, 1.0),
            ("cast_height_m", self.cast_height_m, LARGEST),
            ("cast_distance_m", self.cast_distance_m, LARGEST),
            ("clearance_m", self.clearance_m, LARGEST),
            ("nudge_m", self.nudge_m, 1.0),
            ("tolerance", self.tolerance, LARGEST),
            ("drift_speed", self.drift_speed, LARGEST),
        ] {
            BadOption::unless_within(key, value, [0.0, most])?;
        }
        BadOption::unless_positive("fade_s", self.fade_s)?;
        BadOption::unless_positive("cast_height_m", self.cast_height_m)?;
        let least = ("cast_height_m", self.cast_height_m);
        BadOption::unless_at_least("cast_distance_m", self.cast_distance_m, least)
    }

    fn load(&mut self, files: &dyn Files) -> Result<(), BadFile> {
        self.scene.load(files)
    }

    fn furnish<'a>(&'a self, staging: &mut Staging<'a>) {
        self.scene.furnish(staging);
    }

    fn effect(&self) -> Effect {
        Effect { breaks: &[Annotation::Gait, Annotation::Features], ..Effect::default() }
    }

    fn measures(&self) -> Vec<&'static str> {
        let fit = ["gap_before_m", "gap_after_m", "penetration_before_m", "penetration_after_m"];
        [&fit[..], &["sunk_share_before", "sunk_share_after", "miss_m", "floor_m", "drift_m"]]
            .concat()
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Followers)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        // Not all are taken each time, and those of an earlier `ground` would pass for new.
        clip.measures.retain(|name, _| !name.starts_with("ground."));
        let options = Options {
            weight: self.weight as f32,
            position_weight: self.position_weight as f32,
            rotation_weight: self.rotation_weight as f32,
            fade_s: self.fade_s as f32,
            toe_height: self.toe_height as f32,
            cast_height_m: self.cast_height_m as f32,
            cast_distance_m: self.cast_distance_m as f32,
            clearance_m: self.clearance_m as f32,
            nudge_m: self.nudge_m as f32,
            tolerance: self.tolerance as f32,
            drift_speed: self.drift_speed as f32,
        };
        match put_on_ground(&mut clip, self.scene.get(), &options) {
            Some(done) => self.record(&mut clip, &done),
            None => clip.note(Code::GroundNoLegs, format!("left as it was: {NO_LEGS}")),
        }
        Ok(vec![clip])
    }
}

impl Ground {
    fn record(&self, clip: &mut Clip, done: &Grounded) {
        for (when, fit) in [("before", done.before), ("after", done.after)] {
            clip.measures.extend(fit.gap.map(|gap| (format!("ground.gap_{when}_m"), gap)));
            clip.measures.insert(format!("ground.penetration_{when}_m"), fit.penetration);
            clip.measures.insert(format!("ground.sunk_share_{when}"), fit.sunk_share);
        }
        clip.measures.insert("ground.miss_m".into(), done.miss);
        if self.scene.get().is_none() {
            let [lowest, highest] = done.body_rise;
            clip.measures.insert("ground.floor_m".into(), -0.5 * (lowest + highest));
            clip.measures.insert("ground.drift_m".into(), highest - lowest);
        }
        match done.rigid {
            // On a level floor an animal's legs need no posing.
            Some(Rigid::NoLegs) if clip.body.is_quadruped() && self.scene.get().is_none() => {}
            Some(Rigid::NoLegs) => {
                clip.note(Code::GroundNoLegs, format!("moved only as a whole: {NO_LEGS}"))
            }
            Some(Rigid::NeverPlanted) => clip.note(
                Code::GroundNeverPlanted,
                "moved only as a whole: no foot is ever planted; if the feet slide, put `contacts` \
                 first and raise its `planted_speed` and `touching_speed`",
            ),
            None => {}
        }
        if !done.jumps.is_empty() {
            let frames = listed(done.jumps.iter().map(stretch));
            clip.note(Code::GroundFloorJumps, format!("the floor's level jumps in {frames}"));
        }
        note_held_back(clip, Code::GroundHeldBack, &done.held_back);
        if !done.off_floor.is_empty() {
            let message = format!(
                "took the feet to be on stairs or obstacles in {}; if that is the floor, raise \
                 `tolerance` or `drift_speed`",
                of_feet(&done.off_floor)
            );
            clip.note(Code::GroundOffFloor, message);
        }
        if !done.no_hit.is_empty() {
            let message = format!(
                "found nothing to stand on in {}, and kept the height of the step before; check \
                 where the scene is, or raise `cast_height_m` and `cast_distance_m`",
                of_feet(&done.no_hit)
            );
            clip.note(Code::GroundNoHit, message);
        }
        if !done.unreachable.is_empty() {
            let message = format!(
                "an ankle falls short of its place by up to {:.3} m, in {}",
                done.miss,
                of_feet(&done.unreachable)
            );
            clip.note(Code::GroundUnreachable, message);
        }
    }
}

fn of_feet(spans: &[Span]) -> String {
    listed(spans.iter().map(|(side, frames)| format!("{} ({})", stretch(frames), side.name())))
}
