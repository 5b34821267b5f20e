//! What every stage offers to the pipeline.

use std::fmt::Debug;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{Error, Result};
use crate::formats::SideFile;
use crate::motion::{Clip, Limits, Overrides};
use crate::rig::Jointing;
use crate::robot::{Corrections, Robot};
use crate::scene::Staging;

/// A step of a recipe. The implementing type is its options, each with a default.
/// The doc comments of that type and its fields are the stage's entry in the manual.
///
/// A stage knows nothing of files, threads or Parquet. Which annotations a clip has afterwards must
/// follow from the options and the clip's body alone, since a shard's columns follow from them.
pub(crate) trait Stage: Debug + Send + Sync {
    /// Refuses values that the options' types allow but that make no sense.
    fn check(&self) -> Result<(), BadOption> {
        Ok(())
    }

    /// Takes in the files that the options name: once, after `check` and before any clip.
    fn load(&mut self, _files: &dyn Files) -> Result<(), BadFile> {
        Ok(())
    }

    fn effect(&self) -> Effect;

    /// Whether it uses the calibration of a clip's rig, which a run must then decide first.
    fn calibrates(&self) -> bool {
        false
    }

    /// A clip on the skeleton that all its results have, if the options decide that. After `load`.
    fn rig(&self) -> Option<&Clip> {
        None
    }

    /// Adds its scene and goals to what the viewer shows, or takes away what it would leave untrue.
    fn furnish<'a>(&'a self, _staging: &mut Staging<'a>) {}

    /// The names of the measures that it may take, each without the `op` and dot that it starts with.
    fn measures(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// What it reads of a clip beside the motion, each with the key of the option that names it.
    fn asks(&self) -> Vec<(&'static str, Asked<'_>)> {
        Vec::new()
    }

    /// Whether the measures of an earlier `quality` stay true. If not, they are dropped.
    fn keeps_quality(&self) -> bool {
        false
    }

    /// Refuses, before any work, the skeleton that an earlier stage gives all its results.
    fn check_rig(&self, _rig: &Clip) -> Result<()> {
        Ok(())
    }

    /// Whether a robot's hinges stay on their axes and within their limits through it.
    fn suits_robots(&self) -> bool {
        false
    }

    /// How much of a proper tree it needs. `None` takes any clip on its own tree.
    fn jointing(&self) -> Option<Jointing> {
        None
    }

    /// Maps one clip to none, one or several.
    fn apply(&self, clip: Clip, limits: &Limits) -> Result<Vec<Clip>>;
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Asked<'a> {
    Measure(&'a str),
    Label(&'a str),
}

/// A stage's only way to files. Paths start from the recipe's folder, and a change to any file
/// that was read makes the stage's results stale.
pub(crate) trait Files {
    fn bytes(&self, path: &Path) -> Result<SideFile>;

    fn robot(&self, path: &Path, corrections: &Corrections) -> Result<Robot>;

    /// The first clip of a motion file, or its rest pose if it has no frames, with the profile that
    /// all its clips give.
    fn rig(&self, path: &Path, overrides: &Overrides) -> Result<Clip>;
}

#[derive(Debug)]
pub(crate) struct BadFile {
    /// The option that names the file.
    pub(crate) key: &'static str,
    pub(crate) fault: Error,
}

impl BadFile {
    pub(super) fn at(key: &'static str) -> impl Fn(Error) -> Self {
        move |fault| Self { key, fault }
    }
}

#[derive(Debug)]
pub(crate) struct BadOption {
    pub(crate) key: &'static str,
    /// Goes on from the key's name, as in "must be above 0".
    pub(crate) problem: String,
}

impl BadOption {
    pub(super) fn unless_within(
        key: &'static str,
        value: f64,
        [least, most]: [f64; 2],
    ) -> Result<(), Self> {
        if (least..=most).contains(&value) {
            return Ok(());
        }
        Err(Self { key, problem: format!("must be from {least} to {most}, not {value}") })
    }

    pub(super) fn unless_positive(key: &'static str, value: f64) -> Result<(), Self> {
        if value > 0.0 && value.is_finite() {
            return Ok(());
        }
        Err(Self { key, problem: format!("must be a number above 0, not {value}") })
    }

    pub(super) fn unless_share(key: &'static str, value: f64) -> Result<(), Self> {
        Self::unless_within(key, value, [0.0, 1.0])
    }

    pub(super) fn unless_from_zero(key: &'static str, value: f64) -> Result<(), Self> {
        if value >= 0.0 && value.is_finite() {
            return Ok(());
        }
        Err(Self { key, problem: format!("must be a number from 0 up, not {value}") })
    }

    /// `least` is another option's key and value.
    pub(super) fn unless_at_least(
        key: &'static str,
        value: f64,
        (other, least): (&str, f64),
    ) -> Result<(), Self> {
        if value >= least {
            return Ok(());
        }
        Err(Self { key, problem: format!("must be at least `{other}` ({least}), not {value}") })
    }
}

/// What a stage does to annotations, so that a wrong order is refused before any work.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effect {
    pub(crate) needs: &'static [Annotation],
    pub(crate) adds: &'static [Annotation],
    /// Those that it would leave untrue.
    pub(crate) breaks: &'static [Annotation],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Annotation {
    Contacts,
    /// Hand flags about a joint that may be off the midline, which a swap would not mirror.
    SidedHands,
    Gait,
    /// Columns that are computed from the poses, so that any change to those breaks them.
    Features,
}

impl Annotation {
    pub(super) const ALL: &[Self] = &[Self::Contacts, Self::Gait, Self::Features];

    /// The stage that adds it.
    pub(crate) fn op(self) -> &'static str {
        match self {
            Self::Contacts | Self::SidedHands => "contacts",
            Self::Gait => "gait",
            Self::Features => "features",
        }
    }
}

/// A stage, and its options with every default filled in.
type Built = (Box<dyn Stage>, Value);

/// A name in a recipe, and the way from its options to a stage.
pub(crate) struct Op {
    pub(crate) name: &'static str,
    pub(crate) build: fn(Value) -> Result<Built, serde_path_to_error::Error<serde_json::Error>>,
    /// The path of its options' type, whose doc comments the manual shows.
    #[cfg(test)]
    pub(crate) type_name: fn() -> &'static str,
}

impl Op {
    pub(super) const fn of<S: Stage + Serialize + DeserializeOwned + 'static>(
        name: &'static str,
    ) -> Self {
        Self {
            name,
            build: |options| {
                let stage: S = serde_path_to_error::deserialize(options)?;
                let resolved =
                    serde_path_to_error::serialize(&stage, serde_json::value::Serializer)?;
                Ok((Box::new(stage), resolved))
            },
            #[cfg(test)]
            type_name: std::any::type_name::<S>,
        }
    }
}
