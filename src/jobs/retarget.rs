//! Retargeting files into files: a recipe of one stage.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use crate::dataset::{Amount, Causes, Contents};
use crate::formats::Format;
use crate::formats::settings::Settings;
use crate::motion::{Overrides, Result};
use crate::pipeline::{ClipFile, Exported, Monitor, Recipe, export};
use crate::retarget::Report;
use crate::stages::retarget::{Details, OP, Retarget};

pub(crate) struct RetargetOptions {
    /// Files, folders, globs and zip archives.
    pub(crate) inputs: Vec<String>,
    /// For every input, but not for the rig.
    pub(crate) overrides: Overrides,
    pub(crate) stage: Retarget,
    pub(crate) output: PathBuf,
    /// An extension.
    pub(crate) format: String,
    pub(crate) jobs: Option<NonZeroUsize>,
}

#[derive(Serialize)]
pub(crate) struct RetargetResult {
    #[serde(flatten)]
    pub(crate) exported: Exported,
    pub(crate) total: Amount,
    pub(crate) clips: Vec<ClipResult>,
    pub(crate) notes: Causes,
    pub(crate) refused: Causes,
}

#[derive(Serialize)]
pub(crate) struct ClipResult {
    #[serde(flatten)]
    pub(crate) file: ClipFile,
    pub(crate) report: Report,
}

pub(crate) fn retarget(options: &RetargetOptions, monitor: &dyn Monitor) -> Result<RetargetResult> {
    let format = Format::require(&format!(".{}", options.format.trim_start_matches('.')))?;
    let (mut clips, mut total, mut contents) = (Vec::new(), Amount::default(), Contents::default());
    let exported = export(&recipe(options)?, format, options.jobs, monitor, |mut file| {
        let details =
            file.details.remove(OP).and_then(|details| serde_json::from_value(details).ok());
        let Some(Details { report }) = details else { return };
        let seconds = file.frames as f64 / file.fps;
        total = total.plus(Amount { clips: 1, frames: file.frames, seconds });
        contents.add_notes(&file.clip_id, &file.notes);
        clips.push(ClipResult { file, report });
    })?;
    exported.rejected.iter().for_each(|rejected| contents.add_rejected(rejected));
    Ok(RetargetResult { exported, total, clips, notes: contents.notes, refused: contents.refused })
}

fn recipe(options: &RetargetOptions) -> Result<Recipe> {
    let mut stage = json!(options.stage);
    stage["op"] = OP.into();
    let recipe = json!({ "input": { "rule": [options.overrides] }, "stage": [stage] });
    Recipe::new(&Settings::from_data(recipe), Path::new(""), &options.inputs, Some(&options.output))
}
