//! `retarget`: the same motion on another skeleton.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Annotation, BadFile, Effect, Files, Stage};
use crate::base::{Code, Error, Note, Result, Severity, counted};
use crate::formats::robot;
use crate::formats::settings::Settings;
use crate::motion::{Clip, Limits, Overrides, Unit, Up};
use crate::repair::leading_t_pose;
use crate::retarget::{JointMap, Options, Report, Retargeted, Rig, RootMotion};
use crate::retarget::{StatedMap, retarget};
use crate::rig::{BUILTIN, Calibration, builtin};
use crate::scene::Staging;

pub(crate) const OP: &str = "retarget";
/// The option that the command sets by the format that it writes.
pub(crate) const DROP_T_POSE: &str = "drop_t_pose";

/// A note names this many stretches with an unreached goal, so that it stays a sentence.
const MISSES_IN_A_NOTE: usize = 3;

/// Puts the motion on another skeleton or on a robot.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Retarget {
    /// The target rig: a built-in rig's name, a motion file with or without frames, or a robot's
    /// MJCF or URDF.
    pub(crate) to: String,
    /// The unit of the rig's file, in place of the detected one. For a built-in rig, the unit to
    /// write it in.
    pub(crate) rig_unit: Option<Unit>,
    /// The up axis of the rig's file, in place of the detected one. For a built-in rig, the up axis
    /// to write it with.
    pub(crate) rig_up: Option<Up>,
    /// A map file that corrects the automatic joint map.
    pub(crate) map: Option<PathBuf>,
    /// A saved calibration of the inputs' skeleton.
    pub(crate) calibration: Option<PathBuf>,
    /// A saved calibration of the target rig.
    pub(crate) rig_calibration: Option<PathBuf>,
    // These are spelled out because serde loses the place of a fault in a flattened struct.
    /// `"hips"` leaves horizontal travel on the hips, `"extract"` moves it to the rig's root bone,
    /// and `"remove"` drops it.
    pub(crate) root_motion: RootMotion,
    /// Use leg IK to keep planted feet planted.
    pub(crate) foot_ik: bool,
    /// Match the hands' positions, at the cost of the arms' directions.
    pub(crate) match_hands: bool,
    /// On a robot or a character with a mesh, keep the hands out of the body.
    pub(crate) avoid_body: bool,
    /// On a character with a mesh, share each forearm's roll between elbow and wrist.
    pub(crate) share_roll: bool,
    /// Drop a leading T-pose frame, as the `retarget` command does for GLB, FBX and VRMA.
    pub(crate) drop_t_pose: bool,
    /// Add the column `driven`, which flags each joint that follows a source joint or carries one
    /// that does. A finger must also move.
    pub(crate) driven: bool,
    #[serde(skip)]
    pub(crate) loaded: Option<Loaded>,
}

/// The stage with its files taken in.
#[derive(Debug)]
pub(crate) struct Loaded {
    rig: Rig,
    stated: StatedMap,
    options: Options,
}

/// What the stage leaves in a clip's details.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Details {
    pub(crate) map: NamedMap,
    pub(crate) report: Report,
}

/// A map by names, which outlasts the two skeletons.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NamedMap {
    confidence: String,
    pub(crate) summary: String,
    /// The source's joint, then the rig's.
    pub(crate) pairs: Vec<[String; 2]>,
    pub(crate) lines: Vec<String>,
    pub(crate) toml: String,
}

impl Default for Retarget {
    fn default() -> Self {
        let Options { root_motion, foot_ik, match_hands, avoid_body, share_roll, .. } =
            Options::default();
        Self {
            to: BUILTIN[0].to_owned(),
            rig_unit: None,
            rig_up: None,
            map: None,
            calibration: None,
            rig_calibration: None,
            root_motion,
            foot_ik,
            match_hands,
            avoid_body,
            share_roll,
            drop_t_pose: false,
            driven: false,
            loaded: None,
        }
    }
}

impl Stage for Retarget {
    fn load(&mut self, files: &dyn Files) -> Result<(), BadFile> {
        let file = (!self.is_to_robot()).then(|| self.rig_clip(files));
        let file = file.transpose().map_err(BadFile::at("to"))?;
        let stated = self.map.as_deref().map(|path| read_map(files, path)).transpose();
        let stated = stated.map_err(BadFile::at("map"))?.unwrap_or_default();
        let rig = match file {
            Some(file) => self.skeleton_rig(file, files, &stated)?,
            None => self.robot_rig(files, &stated)?,
        };
        let saved = self.calibration.as_deref().map(|path| read_calibration(files, path));
        let source_calibration = saved.transpose().map_err(BadFile::at("calibration"))?;
        let Self { root_motion, foot_ik, match_hands, avoid_body, share_roll, .. } = *self;
        let options = Options {
            root_motion,
            foot_ik,
            match_hands,
            avoid_body,
            share_roll,
            source_calibration,
        };
        self.loaded = Some(Loaded { rig, stated, options });
        Ok(())
    }

    fn calibrates(&self) -> bool {
        true
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn rig(&self) -> Option<&Clip> {
        Some(self.loaded().rig.own_clip())
    }

    fn measures(&self) -> Vec<&'static str> {
        vec![
            "limb_direction_deg",
            "slide_m_per_s",
            "penetration_m",
            "wrist_roll_deg",
            "hands_inside",
            "self_collision",
        ]
    }

    fn furnish<'a>(&'a self, staging: &mut Staging<'a>) {
        *staging = Staging::default();
    }

    fn apply(&self, source: Clip, limits: &Limits) -> Result<Vec<Clip>> {
        let Loaded { rig, stated, options } = self.loaded();
        limits.check_clip(rig.clip.skeleton().len(), source.frames() as u64)?;
        let source = if self.drop_t_pose { without_t_pose(source) } else { source };
        let Retargeted { mut clip, map, report } = retarget(&source, rig, stated, options)?;
        if self.driven {
            clip.annotations.set_column(crate::retarget::driven(&clip, &map));
        }
        clip.notes.extend(crate::retarget::dropped_fingers(&source, &clip));
        let map = NamedMap::of(&map);
        // A robot's notes have codes of their own.
        let of_rig = if self.is_to_robot() {
            rig.clip.notes.clone()
        } else {
            Vec::from_iter(rig_note(&rig.clip))
        };
        clip.notes.extend(of_rig.into_iter().chain(unreachable_note(&report)));
        (clip.measures, clip.details) = (source.measures, source.details);
        for (name, value) in [
            ("limb_direction_deg", report.limb_direction_deg),
            ("slide_m_per_s", report.slide_m_per_s),
            ("penetration_m", report.penetration_m),
            ("self_collision", report.self_collision),
            ("wrist_roll_deg", report.skin.as_ref().and_then(|skin| skin.wrist_roll_deg)),
            ("hands_inside", report.skin.as_ref().and_then(|skin| skin.hands_inside)),
        ] {
            let Some(value) = value else { continue };
            if !value.is_finite() {
                let message =
                    "the result's lengths or speeds are too large to hold; check the unit and rate";
                return Err(Error::new(Code::RetargetOverflow, message));
            }
            clip.measures.insert(format!("{OP}.{name}"), value);
        }
        clip.details.insert(OP.to_owned(), serde_json::json!(Details { map, report }));
        Ok(vec![clip])
    }
}

impl Retarget {
    /// The calibration that `source` would get, as the text of a file.
    pub(crate) fn calibration_of(&self, source: &Clip) -> Result<String> {
        let Loaded { rig, stated, .. } = self.loaded();
        let calibration = Calibration::of(&*stated.working_source(source, rig)?);
        let table = toml::to_string(&calibration).expect("a calibration has a TOML form");
        Ok(format!("version = 1\n{table}"))
    }

    fn loaded(&self) -> &Loaded {
        self.loaded.as_ref().expect("a stage is loaded before it is used")
    }

    pub(crate) fn is_to_robot(&self) -> bool {
        robot::is_model(self.to.as_ref())
    }

    fn robot_rig(&self, files: &dyn Files, stated: &StatedMap) -> Result<Rig, BadFile> {
        let misfits = [
            ("rig_unit", self.rig_unit.is_some()),
            ("rig_up", self.rig_up.is_some()),
            ("rig_calibration", self.rig_calibration.is_some()),
            ("root_motion", self.root_motion != RootMotion::Hips),
            ("match_hands", self.match_hands),
        ];
        if let Some((key, _)) = misfits.into_iter().find(|(_, is_set)| *is_set) {
            return Err(BadFile {
                key,
                fault: Error::new(
                    Code::RobotStage,
                    format!("`{key}` does not apply to a robot; leave it out"),
                ),
            });
        }
        let corrections = stated.corrections().map_err(BadFile::at("map"))?;
        files
            .robot(self.to.as_ref(), &corrections)
            .and_then(Rig::of_robot)
            .map_err(BadFile::at("to"))
    }

    fn skeleton_rig(
        &self,
        file: Clip,
        files: &dyn Files,
        stated: &StatedMap,
    ) -> Result<Rig, BadFile> {
        let clip = stated.working_rig(&file).map_err(BadFile::at("map"))?;
        let rig = match &self.rig_calibration {
            Some(path) => read_calibration(files, path)
                .and_then(|saved| Rig::calibrated(clip, &saved))
                .map_err(BadFile::at("rig_calibration"))?,
            None => Rig::new(clip)
                .checked()
                .map_err(|error| error.in_file(&self.to))
                .map_err(BadFile::at("to"))?,
        };
        Ok(rig.made_from(file))
    }

    fn rig_clip(&self, files: &dyn Files) -> Result<Clip> {
        if let Some(mut clip) = builtin(&self.to) {
            let space = &mut clip.provenance;
            space.unit = self.rig_unit.unwrap_or(space.unit);
            space.up = self.rig_up.unwrap_or(space.up);
            return Ok(clip);
        }
        let path = Path::new(&self.to);
        if path.extension().is_none() {
            let message = format!(
                "`{}` is not a rig; name a motion file, a robot's MJCF or URDF, or one of: {}",
                self.to,
                BUILTIN.join(", ")
            );
            return Err(Error::new(Code::RetargetUnknownRig, message));
        }
        files.rig(path, &Overrides { unit: self.rig_unit, up: self.rig_up, ..Overrides::default() })
    }
}

impl NamedMap {
    fn of(map: &JointMap) -> Self {
        Self {
            confidence: map.confidence.to_string(),
            summary: map.summary(),
            pairs: map.named_pairs(),
            lines: map.lines(),
            toml: map.to_toml(),
        }
    }
}

fn without_t_pose(clip: Clip) -> Clip {
    let frames = leading_t_pose(&clip);
    if frames == 0 {
        return clip;
    }
    let mut clip = clip.slice(frames..clip.frames());
    let dropped = counted(frames as u64, "frame");
    clip.note(Code::RetargetTPose, format!("dropped the opening T-, A- or rest pose, {dropped}"));
    clip
}

fn read_map(files: &dyn Files, path: &Path) -> Result<StatedMap> {
    let file = files.bytes(path)?;
    StatedMap::parse(&file.name, &file.bytes)
}

fn read_calibration(files: &dyn Files, path: &Path) -> Result<Calibration> {
    let file = files.bytes(path)?;
    let settings = Settings::from_toml(&file.name, &file.bytes)?;
    settings.parse("", settings.value.clone())
}

/// Under its own code, so that a guess about the rig is not taken for one about the source.
fn rig_note(rig: &Clip) -> Option<Note> {
    let guesses: Vec<_> = rig.notes.iter().map(Note::message).collect();
    let message = format!(
        "in reading the rig, whose guesses `rig_unit` and `rig_up` overrule: {}",
        guesses.join("; ")
    );
    let in_doubt =
        rig.notes.iter().filter_map(Note::kind).any(|code| code.severity() == Severity::Doubt);
    let code = if in_doubt { Code::RetargetRigDoubt } else { Code::RetargetRig };
    (!guesses.is_empty()).then(|| Note::new(code, message))
}

fn unreachable_note(report: &Report) -> Option<Note> {
    let mut misses: Vec<_> = report.unreachable.iter().collect();
    misses.sort_by(|a, b| b.distance_m.total_cmp(&a.distance_m));
    let worst = misses
        .iter()
        .take(MISSES_IN_A_NOTE)
        .map(|miss| format!("{} by {:.3} m in {}", miss.joint, miss.distance_m, miss.frames()));
    let rest = match misses.len().saturating_sub(MISSES_IN_A_NOTE) {
        0 => String::new(),
        count => format!(", and {count} more by less"),
    };
    let message = format!("goals were missed: {}{rest}", worst.collect::<Vec<_>>().join(", "));
    (!misses.is_empty()).then(|| Note::new(Code::RetargetUnreachable, message))
}
