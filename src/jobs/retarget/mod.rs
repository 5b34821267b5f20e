//! Retargeting files into files: a recipe around the `retarget` stage.

mod editable;
mod report;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::editable::{calibration, save_map, save_text};
use self::report::page;
use super::convert::{file_output, format_of, without_staged_rate};
use super::page::{check_page, save_page};
use crate::base::{Code, Error, Monitor, Note, Result};
use crate::dataset::{CountsByCode, Rejected, Totals};
use crate::formats::gltf::write::{Contents, Keying};
use crate::motion::Overrides;
use crate::pipeline::{
    self, ClipFile, Executor, GlbOptions, Part, Recipe, Schedule, Sink, StageSpec, StaleFile,
    is_model,
};
use crate::retarget::Report;
use crate::source::Spec;
use crate::stages::retarget::{Details, NamedMap, OP, Retarget};
use crate::stages::{Clean, Ground, Resample};

/// Frames a second at which BeyondMimic and mjlab train.
pub(crate) const TRAINING_FPS: f64 = 50.0;

#[derive(Deserialize)]
pub(crate) struct RetargetOptions {
    /// Files, folders, globs, zip archives and datasets.
    pub(crate) inputs: Vec<String>,
    /// For every input, but not for the rig.
    #[serde(skip)]
    pub(crate) overrides: Overrides,
    /// A dataset, or a copy of its profiles, to which the inputs' rigs are pinned.
    pub(crate) rigs: Option<PathBuf>,
    pub(crate) stage: Retarget,
    /// Whether the stages of these names come first, with their defaults.
    pub(crate) clean: bool,
    pub(crate) ground: bool,
    /// Whether `contacts` and `foot_lock` come after it. A robot's feet are locked anyway.
    pub(crate) lock_feet: bool,
    /// Keeps a leading T-pose that `clean` or an engine's format would drop.
    pub(crate) keep_t_pose: bool,
    pub(crate) output: PathBuf,
    /// Whether `output` is one GLB or FBX of all the clips, and not a folder.
    pub(crate) is_library: bool,
    /// The extension of the files in a folder, if not the usual one for the rig.
    pub(crate) format: Option<String>,
    /// Lets that file replace a file that holds something else.
    pub(crate) overwrite: bool,
    pub(crate) keying: Keying,
    pub(crate) jobs: Option<NonZeroUsize>,
    #[serde(skip)]
    pub(crate) part: Option<Part>,
    /// A file to write the page to.
    pub(crate) report: Option<PathBuf>,
    pub(crate) save_map: Option<PathBuf>,
    pub(crate) save_calibration: Option<PathBuf>,
}

#[derive(Serialize)]
pub(crate) struct RetargetResult {
    pub(crate) output: PathBuf,
    /// False after a part, whose files are published by a later run.
    pub(crate) finished: bool,
    pub(crate) inputs: u64,
    /// Inputs whose results were there from an earlier run.
    pub(crate) inputs_reused: u64,
    /// Files that were not taken for motion, by extension.
    pub(crate) passed_over: BTreeMap<String, u64>,
    pub(crate) rejected: Vec<Rejected>,
    /// Results of earlier runs in the folder that are out of date.
    pub(crate) stale: Vec<StaleFile>,
    #[serde(serialize_with = "Note::messages")]
    pub(crate) warnings: Vec<Note>,
    pub(crate) total: Totals,
    /// Each distinct one, in order of first use.
    pub(crate) maps: Vec<MapResult>,
    pub(crate) clips: Vec<ClipResult>,
    pub(crate) notes: CountsByCode,
    pub(crate) refused: CountsByCode,
}

#[derive(Serialize)]
pub(crate) struct MapResult {
    #[serde(flatten)]
    pub(crate) map: NamedMap,
    pub(crate) clips: u64,
    /// The id of the first of them.
    pub(crate) example: String,
}

#[derive(Serialize)]
pub(crate) struct ClipResult {
    #[serde(flatten)]
    pub(crate) file: ClipFile,
    /// An index into the maps.
    map: usize,
    pub(crate) report: Report,
}

pub(crate) fn retarget(
    mut options: RetargetOptions,
    monitor: &dyn Monitor,
    executor: Option<&dyn Executor>,
) -> Result<RetargetResult> {
    let usual = if options.stage.is_to_robot() { "csv" } else { "bvh" };
    options.format = options.format.or(Some(usual.to_owned())).filter(|_| !options.is_library);
    if options.is_library && (executor.is_some() || options.part.is_some()) {
        let message =
            "a library is made in one process; write a folder, and `convert` that to one file";
        return Err(Error::new(Code::SettingsBadValue, message));
    }
    let recipe = recipe(&mut options)?;
    options.report.as_deref().map(check_page).transpose()?;
    if let Some(path) = options.save_calibration.take() {
        save_text(&path, &calibration(&mut options, &recipe)?)?;
    }
    let (mut maps, mut clips) = (Vec::new(), Vec::new());
    let schedule = Schedule {
        jobs: options.jobs,
        part: options.part,
        force: options.overwrite,
        dry_run: false,
    };
    let mut add = |file| clips.extend(ClipResult::new(file, &mut maps));
    let outcome = pipeline::run_on(&recipe, schedule, monitor, executor, &mut add)?;
    let result = RetargetResult {
        output: outcome.output,
        finished: outcome.finished,
        inputs: outcome.inputs,
        inputs_reused: outcome.inputs_reused,
        passed_over: outcome.passed_over,
        rejected: outcome.rejected,
        stale: outcome.stale,
        warnings: outcome.warnings,
        total: outcome.total,
        maps,
        clips,
        notes: outcome.contents.notes,
        refused: outcome.contents.refused,
    };
    if let Some(path) = &options.report {
        save_page(path, &page(&result, &options, &recipe, &outcome.profiles)?)?;
    }
    if let Some(path) = &options.save_map {
        save_map(path, &result.maps)?;
    }
    Ok(result)
}

fn recipe(options: &mut RetargetOptions) -> Result<Recipe> {
    let RetargetOptions { stage, output, format, keying, .. } = options;
    let extension = format_of(output, format.as_deref())?.extension;
    let is_glb = Contents::of(extension).is_some();
    if format.is_none() && !is_glb && extension != "fbx" {
        return Err(Error::new(
            Code::OutputNotGlb,
            "a library's name must end in .glb, .anim.glb or .fbx",
        ));
    }
    let is_for_training =
        stage.is_to_robot() && format.as_deref().is_some_and(|own| own.ends_with("npz"));
    let rate = keying.rate.or(is_for_training.then_some(TRAINING_FPS));
    let keying = without_staged_rate(keying.clone(), format_of(output, format.as_deref())?);
    let sink = if format.is_some() { Sink::Folder } else { Sink::File { all_or_nothing: false } };
    let model = Some(PathBuf::from(&stage.to)).filter(|rig| is_glb && is_model(rig));
    let output = file_output(output, format.as_deref(), sink, GlbOptions::new(model, keying))?;
    let mut stages = Vec::new();
    if options.clean {
        let clean = Clean { drop_calibration: !options.keep_t_pose, ..Clean::default() };
        stages.push(StageSpec::new("clean", &clean)?);
    }
    // The source is grounded, so that the rig's feet follow level ones and the report stays true.
    if options.ground {
        stages.push(StageSpec::new("ground", &Ground::default())?);
    }
    // An engine plays every frame, and would flash the pose at each loop.
    let is_for_engine = is_glb || matches!(extension, "fbx" | "vrma");
    stage.drop_t_pose = (is_for_engine || is_for_training) && !options.keep_t_pose;
    stages.push(StageSpec::new(OP, &*stage)?);
    if let Some(fps) = rate {
        stages.push(StageSpec::new("resample", &Resample::to(fps))?);
    }
    if options.lock_feet && !stage.is_to_robot() {
        stages.extend(["contacts", "foot_lock"].map(StageSpec::with_defaults));
    }
    Recipe::of_stages(
        Spec::paths(&options.inputs),
        &options.overrides,
        options.rigs.as_deref(),
        stages,
        output,
    )
}

impl ClipResult {
    /// Counts the clip's map among `maps`. `None` only for a receipt that was edited by hand.
    fn new(mut file: ClipFile, maps: &mut Vec<MapResult>) -> Option<Self> {
        let Details { map, report } = serde_json::from_value(file.details.remove(OP)?).ok()?;
        let index = maps.iter().position(|known| known.map == map).unwrap_or_else(|| {
            maps.push(MapResult { map, clips: 0, example: file.clip_id.clone() });
            maps.len() - 1
        });
        maps[index].clips += 1;
        Some(Self { file, map: index, report })
    }
}
