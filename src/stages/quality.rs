//! `quality`: measures of what is wrong with a clip. It changes no pose.

use serde::{Deserialize, Serialize};

use super::scene::SceneOption;
use super::{BadFile, BadOption, Effect, Files, Stage};
use crate::base::Result;
use crate::math::Vec3;
use crate::motion::{Clip, Limits};
use crate::quality;
use crate::rig::Jointing;
use crate::scene::Staging;

pub(crate) const OP: &str = "quality";

/// Measures skating, floating, pops and other faults.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Quality {
    /// A scene to measure against in place of the floor: the path of a scene file, or its shapes as
    /// a table.
    scene: SceneOption,
    /// The depth up to which a joint does not count as penetrating.
    tolerance_m: f64,
}

impl Default for Quality {
    fn default() -> Self {
        Self { scene: SceneOption::default(), tolerance_m: 0.01 }
    }
}

impl Stage for Quality {
    fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_from_zero("tolerance_m", self.tolerance_m)
    }

    fn load(&mut self, files: &dyn Files) -> Result<(), BadFile> {
        self.scene.load(files)
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect::default()
    }

    fn measures(&self) -> Vec<&'static str> {
        quality::names().collect()
    }

    fn furnish<'a>(&'a self, staging: &mut Staging<'a>) {
        self.scene.furnish(staging);
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Body)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let clearance = |at: Vec3| match self.scene.get() {
            Some(scene) => scene.nearest(at).map_or(f32::INFINITY, |hit| hit.distance),
            None => at.y,
        };
        let measures = quality::measure(&clip, clearance, self.tolerance_m as f32);
        clip.measures.extend(measures);
        Ok(vec![clip])
    }
}
