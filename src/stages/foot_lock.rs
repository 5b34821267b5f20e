//! `foot_lock`: planted feet that stand still.

use serde::{Deserialize, Serialize};

use super::stretches::{listed, note_held_back, stretch};
use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Result};
use crate::contact::{self, Slip};
use crate::math::Vec3;
use crate::motion::{Clip, Contacts, Limits};
use crate::repair::foot_lock::{Locked, Options, lock_feet, planted_speed};
use crate::repair::{mend_path, mendable, penetration};
use crate::rig::Jointing;

/// L/s of slide that are too little to speak of.
const UNSEEN_SLIDE: f32 = 0.03;
/// The share of its slide that a clip keeps at full weight when the lock has plainly not held.
const MUCH_LEFT: f32 = 0.5;
/// Multiples of the noise, in L/s, by which a foot must move faster to slide; and in radians a second
/// to pivot. The noise is a low quantile of a speed that peaks far higher.
const NOISE_MARGIN: f32 = 5.0;
/// The share of the ground's speed by which a foot that was keyed in place may miss it, and not slide.
const KEYED_MISMATCH: f32 = 0.7;
/// L/s of slip that only steps in place give.
const WALKING: f32 = 0.5;
/// L by which a path must move for that to be noted.
const NOTED_PATH_SHIFT: f32 = 0.05;

/// Removes foot sliding, so that planted feet stand still.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FootLock {
    /// The share of each correction that is applied, from 0 to 1.
    weight: f64,
    /// Seconds before and after a stance over which its correction fades, or the whole swing if
    /// that is shorter.
    fade_s: f64,
    /// The speed in L/s up to which a touching heel or toe is held still. From 1.5 times this, the
    /// slide is taken as intended and kept.
    slide_speed: f64,
    /// The turning rate up to which a flat foot is held still. From 1.5 times this, the pivot is
    /// kept.
    pivot_deg_per_s: f64,
    /// The furthest, in L, that a foot is moved. A foot that creeps further is dragged along.
    max_shift: f64,
    /// Remove steady slip from the root's path. Turn it off if the path must meet a scene or
    /// another actor.
    mend_path: bool,
    /// Give a clip that walks in place the travel of its steps, on joint 0. The clip needs a steady
    /// ground speed, or hips that never leave their spot.
    root_motion: bool,
}

impl Default for FootLock {
    fn default() -> Self {
        Self {
            weight: 1.0,
            fade_s: 0.25,
            slide_speed: 0.4,
            pivot_deg_per_s: 30.0,
            max_shift: 0.15,
            mend_path: true,
            root_motion: false,
        }
    }
}

impl Stage for FootLock {
    fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_share("weight", self.weight)?;
        BadOption::unless_positive("fade_s", self.fade_s)?;
        BadOption::unless_positive("slide_speed", self.slide_speed)?;
        BadOption::unless_positive("pivot_deg_per_s", self.pivot_deg_per_s)?;
        BadOption::unless_positive("max_shift", self.max_shift)
    }

    fn effect(&self) -> Effect {
        Effect {
            needs: &[Annotation::Contacts],
            adds: &[],
            breaks: &[Annotation::Gait, Annotation::Features],
        }
    }

    fn measures(&self) -> Vec<&'static str> {
        let slide =
            ["slide_before_m_per_s", "slide_after_m_per_s", "shift_m", "miss_m", "path_shift_m"];
        [&slide[..], &["penetration_before_m", "penetration_after_m"]].concat()
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Followers)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let Some(mut contacts) = clip.annotations.contacts.clone() else {
            note_no_legs(&mut clip);
            return Ok(vec![clip]);
        };
        let before = planted_speed(&clip, &contacts);
        let depth = penetration(&clip);
        let slips = contact::slips(&clip);
        // Jitter must not pass for a slide or a pivot.
        let noise = slips.iter().map(|slip| slip.noise).fold(0.0, f32::max) / clip.body.leg_length;
        let belt = contacts.ground_velocity.norm() / clip.body.leg_length;
        let options = Options {
            weight: self.weight as f32,
            fade_s: self.fade_s as f32,
            slide_speed: self.slide_speed as f32 + NOISE_MARGIN * noise + KEYED_MISMATCH * belt,
            pivot_speed: self.pivot_deg_per_s.to_radians() as f32 + NOISE_MARGIN * noise,
            max_shift: self.max_shift as f32,
        };
        let mended = self.to_mend(&mut clip, slips, &contacts);
        // The lock must not take up the share of the slip that `weight` leaves in.
        let shift = mend_path(&mut clip, &mended, 1.0);
        let has_root_motion = mended.iter().any(|slip| slip.is_in_place);
        let ground = if has_root_motion {
            std::mem::take(&mut contacts.ground_velocity)
        } else {
            Vec3::zeros()
        };
        let (feet, held_back) = lock_feet(&mut clip, &contacts, &options);
        mend_path(&mut clip, &mended, options.weight - 1.0);
        contacts.ground_velocity += ground * (1.0 - options.weight);
        clip.annotations.contacts = Some(contacts.clone());
        note_path(&mut clip, shift * options.weight);
        if feet.is_empty() {
            note_no_legs(&mut clip);
            return Ok(vec![clip]);
        }
        for (when, depth) in [("before", depth), ("after", penetration(&clip))] {
            clip.measures.insert(format!("foot_lock.penetration_{when}_m"), depth);
        }
        note_held_back(&mut clip, Code::FootLockHeldBack, &held_back);
        let most = |of: fn(&Locked) -> f32| feet.iter().map(of).fold(0.0, f32::max);
        clip.measures.insert("foot_lock.shift_m".into(), most(|foot| foot.shift));
        clip.measures.insert("foot_lock.miss_m".into(), most(|foot| foot.miss));
        if let Some((before, after)) = before.zip(planted_speed(&clip, &contacts)) {
            clip.measures.insert("foot_lock.slide_before_m_per_s".into(), before);
            clip.measures.insert("foot_lock.slide_after_m_per_s".into(), after);
            self.note_if_sliding(&mut clip, before, after);
        } else {
            let message = "no foot is ever planted; if the feet slide, raise `planted_speed` and \
                           `touching_speed` of `contacts`, and `slide_speed`";
            clip.note(Code::FootLockNeverPlanted, message);
        }
        for foot in &feet {
            note_unreachable(&mut clip, foot);
        }
        Ok(vec![clip])
    }
}

impl FootLock {
    /// The slips to take out of the root's path. A clip that walks in place is meant to, unless the
    /// recipe asks for root motion.
    fn to_mend(&self, clip: &mut Clip, slips: Vec<Slip>, contacts: &Contacts) -> Vec<Slip> {
        if self.weight == 0.0 {
            return Vec::new();
        }
        let mut slips = mendable(clip, slips, contacts);
        let walks = |own: &Vec3| own.norm() > WALKING * clip.body.leg_length;
        if contacts.ground_velocity == Vec3::zeros()
            && !self.root_motion
            && slips.iter().any(|slip| slip.is_in_place && slip.velocities.iter().any(walks))
        {
            let message = "the clip steps in place with no steady ground, so its feet still slide; \
                           set `root_motion = true`";
            clip.note(Code::FootLockStillSliding, message);
        }
        slips.retain(|slip| if slip.is_in_place { self.root_motion } else { self.mend_path });
        slips
    }

    fn note_if_sliding(&self, clip: &mut Clip, before: f32, after: f32) {
        let least_gone = (1.0 - MUCH_LEFT) * self.weight as f32 * before;
        let is_seen = after > UNSEEN_SLIDE * clip.body.leg_length;
        if self.weight > 0.0 && is_seen && before - after < least_gone {
            let message = format!(
                "planted feet still move at {after:.2} m/s, from {before:.2}; unless they really \
                 slide, raise `slide_speed` or `max_shift`"
            );
            clip.note(Code::FootLockStillSliding, message);
        }
    }
}

fn note_path(clip: &mut Clip, shift: f32) {
    clip.measures.insert("foot_lock.path_shift_m".into(), shift);
    if shift > NOTED_PATH_SHIFT * clip.body.leg_length {
        let message =
            format!("moved the root's path by up to {shift:.2} m, to where the steps lead");
        clip.note(Code::FootLockPathMended, message);
    }
}

fn note_no_legs(clip: &mut Clip) {
    let message = if clip.body.is_quadruped() {
        "locked no paw, as only a person's legs are solved"
    } else {
        "locked no foot, as no heel is on a leg whose knee bends; give the hips, knees and ankles as \
         `roles` in an [[input.rule]]"
    };
    clip.note(Code::FootLockNoLegs, message);
}

fn note_unreachable(clip: &mut Clip, foot: &Locked) {
    let Some(first) = foot.missed.first() else { return };
    let message = format!(
        "{} falls short of its place by up to {:.3} m, in {}; lower `max_shift`",
        first.joint,
        foot.miss,
        listed(foot.missed.iter().map(|miss| stretch(&(miss.start_frame..miss.end_frame))))
    );
    clip.note(Code::FootLockUnreachable, message);
}
