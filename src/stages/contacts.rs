//! `contacts`: when each contact point touches something.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Result};
use crate::contact::{self, Preset, Thresholds};
use crate::motion::{self, Clip, Column, Flags, Limits, Role, Side};
use crate::rig::Jointing;

/// Even a sprint has a foot down in more than this share of its frames.
const LEAST_TOUCHING: f32 = 0.3;
/// Seconds. A shorter clip may well be one leap.
const LONGEST_FLIGHT_S: f32 = 1.5;
/// Metres between wrist and joint: about the length of a hand.
const HANDS_WITHIN_M: f64 = 0.15;

/// Detects when heels, toes and hands touch something.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Contacts {
    /// `"detect"` finds contacts from the motion, and `"source"` takes the file's own labels.
    /// `"lafan1"` and `"humanml3d"` apply the rules of those code bases.
    method: Method,
    /// The speed in L/s under which a touching point is planted.
    planted_speed: f64,
    /// The speed in L/s under which a contact continues.
    touching_speed: f64,
    /// The height in L above its support at which a point has left it.
    height: f64,
    /// A role such as `"chest"`, or a joint's name. It adds the column `hands_near`, which flags
    /// the left and the right wrist when close to that joint.
    hands_near: Option<String>,
    /// The distance that counts as close. Joints lie inside the body, so a hand laid on the chest
    /// may need more.
    hands_within_m: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Method {
    Detect,
    Source,
    Lafan1,
    Humanml3d,
}

impl Default for Contacts {
    fn default() -> Self {
        let [planted_speed, touching_speed, height] = Thresholds::USUAL;
        Self {
            method: Method::Detect,
            planted_speed,
            touching_speed,
            height,
            hands_near: None,
            hands_within_m: HANDS_WITHIN_M,
        }
    }
}

impl Stage for Contacts {
    fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_positive("planted_speed", self.planted_speed)?;
        BadOption::unless_positive("height", self.height)?;
        BadOption::unless_positive("hands_within_m", self.hands_within_m)?;
        let least = ("planted_speed", self.planted_speed);
        BadOption::unless_at_least("touching_speed", self.touching_speed, least)
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        let is_central = |name: &str| name.parse().is_ok_and(|role: Role| role == role.mirrored());
        let adds: &[_] = match &self.hands_near {
            Some(name) if !is_central(name) => &[Annotation::Contacts, Annotation::SidedHands],
            _ => &[Annotation::Contacts],
        };
        Effect { needs: &[], adds, breaks: &[Annotation::Gait] }
    }

    fn keeps_quality(&self) -> bool {
        true
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Ends)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        self.flag_hands(&mut clip)?;
        if clip.body.contact_points.is_empty() {
            let message = "found no contacts, as the skeleton has no known feet or hands; \
                           name its `contact_points` in an [[input.rule]]";
            clip.note(Code::ContactsNoPoints, message);
            return Ok(vec![clip]);
        }
        let thresholds = Thresholds {
            planted_speed: self.planted_speed as f32,
            touching_speed: self.touching_speed as f32,
            height: self.height as f32,
            ..Thresholds::default()
        };
        let contacts = match self.method {
            Method::Detect => contact::detect(&clip, &thresholds),
            Method::Source => contact::from_labels(&clip, &thresholds)?,
            Method::Lafan1 => by_preset(&mut clip, Preset::LAFAN1, &thresholds)?,
            Method::Humanml3d => by_preset(&mut clip, Preset::HUMANML3D, &thresholds)?,
        };
        note_moving_ground(&mut clip, contacts.ground_velocity.norm());
        note_if_airborne(&mut clip, &contacts.touching);
        clip.annotations.contacts = Some(contacts);
        Ok(vec![clip])
    }
}

impl Contacts {
    fn flag_hands(&self, clip: &mut Clip) -> Result<()> {
        let Some(target) = &self.hands_near else { return Ok(()) };
        if let Some(flags) = contact::hands_near(clip, target, self.hands_within_m as f32)? {
            let values = flags.values.into_iter().map(f32::from).collect();
            clip.annotations.set_column(Column { channel: contact::hands_near_channel(), values });
        } else {
            let message = "left out `hands_near`, as the skeleton has no known wrists; \
                           give its `roles` in an [[input.rule]]";
            clip.note(Code::ContactsNoHands, message);
        }
        Ok(())
    }
}

/// The preset judges the feet. It has no rule for hands, so they are detected as usual.
fn by_preset(clip: &mut Clip, preset: Preset, thresholds: &Thresholds) -> Result<motion::Contacts> {
    let mut contacts = contact::detect(clip, thresholds);
    preset.overwrite(clip, &mut contacts)?;
    if Side::BOTH.into_iter().any(|side| clip.body.joint(Role::Toe(side)).is_none()) {
        clip.note(
            Code::ContactsNoToes,
            "a foot has no toe joint, so its ankle stands for the toe too",
        );
    }
    Ok(contacts)
}

fn note_moving_ground(clip: &mut Clip, speed: f32) {
    if speed > 0.0 {
        let message = format!("the clip moves in place; took its ground to pass at {speed:.2} m/s");
        clip.note(Code::ContactsInPlace, message);
    }
}

fn note_if_airborne(clip: &mut Clip, touching: &Flags) {
    let frames = touching.values.chunks_exact(touching.width);
    let share = frames.filter(|frame| frame.iter().any(|&flag| flag != 0)).count() as f32
        / clip.frames() as f32;
    if share < LEAST_TOUCHING && clip.frames() > clip.frames_in(LONGEST_FLIGHT_S) {
        let message = format!(
            "found a contact in only {:.0}% of frames; if the feet slide, raise `planted_speed` \
             and `touching_speed`",
            100.0 * share
        );
        clip.note(Code::ContactsMostlyAirborne, message);
    }
}
