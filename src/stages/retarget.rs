//! `retarget`: the same motion on another skeleton.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Annotation, BadFile, BadOption, Effect, Files, Stage};
use crate::motion::{Clip, Limits, Overrides, Result, Unit, Up};
use crate::retarget::{Options, Report, Retargeted, Rig, RootMotion, StatedMap, retarget};

pub(crate) const OP: &str = "retarget";

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Retarget {
    /// A built-in rig's name, or a motion file.
    pub(crate) to: String,
    pub(crate) rig_unit: Option<Unit>,
    pub(crate) rig_up: Option<Up>,
    pub(crate) map: Option<PathBuf>,
    pub(crate) root_motion: RootMotion,
    pub(crate) foot_ik: bool,
    pub(crate) match_hands: bool,
    #[serde(skip)]
    pub(crate) loaded: Option<Loaded>,
}

/// What the stage's files hold.
#[derive(Debug)]
pub(crate) struct Loaded {
    rig: Rig,
    stated: StatedMap,
}

/// What the stage leaves in a clip's details.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Details {
    pub(crate) report: Report,
}

impl Default for Retarget {
    fn default() -> Self {
        let Options { root_motion, foot_ik, match_hands, .. } = Options::default();
        Self {
            to: "humanoid22".to_owned(),
            rig_unit: None,
            rig_up: None,
            map: None,
            root_motion,
            foot_ik,
            match_hands,
            loaded: None,
        }
    }
}

impl Stage for Retarget {
    fn check(&self) -> Result<(), BadOption> {
        Ok(())
    }

    fn load(&mut self, files: &dyn Files) -> Result<(), BadFile> {
        let overrides = Overrides { unit: self.rig_unit, up: self.rig_up, ..Overrides::default() };
        let rig = Rig::new(files.rig(self.to.as_ref(), &overrides).map_err(BadFile::at("to"))?);
        self.loaded = Some(Loaded { rig, stated: StatedMap::default() });
        Ok(())
    }

    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn apply(&self, source: Clip, limits: &Limits) -> Result<Vec<Clip>> {
        let Loaded { rig, stated } = self.loaded.as_ref().expect("a stage is loaded before use");
        let _ = limits;
        let Self { root_motion, foot_ik, match_hands, .. } = *self;
        let options = Options { root_motion, foot_ik, match_hands, ..Options::default() };
        let Retargeted { mut clip, report, .. } = retarget(&source, rig, stated, &options)?;
        (clip.id, clip.labels, clip.measures) = (source.id, source.labels, source.measures);
        let details = serde_json::to_value(Details { report }).expect("plain data has a JSON form");
        clip.details.insert(OP.to_owned(), details);
        Ok(vec![clip])
    }
}
