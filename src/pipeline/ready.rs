//! The recipes of `pipelines/` that are built in, for users who have no copy of the repository.

use std::path::Path;

use serde::Serialize;

use crate::base::{Code, Error, Result};
use crate::formats::settings::{Settings, choices};

/// In order, the replacements that free a recipe from its place in the repository.
const RELOCATIONS: [(&str, &str); 4] = [
    ("\"../data/samples\"", "\"path/to/motion\""),
    ("\"../data/robots/miller.xml\"", "\"path/to/robot.xml\""),
    ("\"../", "\""),
    (" pipelines/", " "),
];

#[derive(Clone, Copy, Serialize)]
pub(crate) struct ReadyRecipe {
    pub(crate) name: &'static str,
    pub(crate) purpose: &'static str,
    /// Whether it has paths to fill in besides its inputs.
    pub(crate) needs_editing: bool,
    #[serde(skip)]
    source: &'static str,
}

macro_rules! ready {
    ($name:literal, $purpose:literal) => {
        ReadyRecipe {
            name: $name,
            purpose: $purpose,
            needs_editing: false,
            source: include_str!(concat!("../../pipelines/", $name, ".toml")),
        }
    };
}

impl ReadyRecipe {
    pub(crate) const ALL: [Self; 8] = [
        ready!("train", "Training data: one skeleton at 30 fps, repaired, mirrored and split"),
        ready!("clean", "Clips on their own rigs, repaired, with the bad ones set aside"),
        ready!("basic", "Clips on their own rigs at 30 fps, with contacts and gait"),
        ready!("retarget", "Mixed rigs on one skeleton, on the floor"),
        ready!("cmu", "CMU's BVH conversion without its T-poses, split by subject"),
        ready!("lafan1", "LAFAN1 with no frame changed, split as in its benchmark"),
        ready!("robot", "A robot's joint angles at 50 fps, and an npz for each clip").to_edit(),
        ready!("humanml3d", "HumanML3D's official set, from your own AMASS").to_edit(),
    ];

    const fn to_edit(self) -> Self {
        Self { needs_editing: true, ..self }
    }

    pub(crate) fn named(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|own| own.name == name).ok_or_else(|| {
            let hint = choices(name, &Self::ALL.map(|own| own.name));
            Error::new(Code::SettingsBadValue, format!("no ready recipe is called `{name}`{hint}"))
        })
    }

    /// The one that `path` names, unless it names a file.
    pub(super) fn in_place_of(path: &Path) -> Option<Self> {
        Self::named(path.to_str()?).ok().filter(|_| !path.is_file())
    }

    /// The recipe as a file that may be saved in any folder. It writes to `out/` there.
    pub(crate) fn text(self) -> String {
        RELOCATIONS.iter().fold(self.source.to_owned(), |text, (from, to)| text.replace(from, to))
    }

    pub(crate) fn settings(self) -> Result<Settings> {
        Settings::from_toml(self.name, self.text().as_bytes())
    }

    /// As [`Self::settings`], if the recipe can run on `inputs` as it is.
    pub(super) fn settings_for(self, inputs: &[String]) -> Result<Settings> {
        let name = self.name;
        let lack = if self.needs_editing {
            format!(
                "has paths to fill in; save it with `posemill recipe {name} > {name}.toml`, edit \
                 that file and run it"
            )
        } else if inputs.is_empty() {
            "needs your motion; name it with `--input`, or `inputs` in Python".to_owned()
        } else {
            return self.settings();
        };
        Err(Error::new(Code::SettingsMissingKey, format!("the ready recipe `{name}` {lack}")))
    }
}
