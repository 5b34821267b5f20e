//! Retargeting files into files: a recipe of one stage.

mod editable;
mod report;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{json, to_value};

use self::editable::{calibration, save_map, save_text};
use self::report::page;
use super::library::{GlbWriter, is_model, only_for_glb};
use super::page::{check_page, save_page};
use crate::base::{Checksum, Code, Error, Monitor, Note, Result};
use crate::dataset::{CountsByCode, DatasetSummary, Totals};
use crate::formats::Format;
use crate::formats::gltf::write::{Keying, Model, clip_names};
use crate::formats::settings::Settings;
use crate::motion::{Clip, Overrides};
use crate::output::{InputFiles, Policy, Replace};
use crate::pipeline::{ClipFile, Exported, Recipe, Writer};
use crate::pipeline::{export, gather};
use crate::retarget::Report;
use crate::source::{Input, StageFiles};
use crate::stages::Stage;
use crate::stages::retarget::{Details, NamedMap, OP, Retarget};

pub(crate) struct RetargetOptions {
    /// Files, folders, globs and zip archives.
    pub(crate) inputs: Vec<String>,
    /// For every input, but not for the rig.
    pub(crate) overrides: Overrides,
    pub(crate) stage: Retarget,
    pub(crate) output: PathBuf,
    /// The extension of a file for each clip. Without one, `output` is a GLB of them all.
    pub(crate) format: Option<String>,
    /// Lets that GLB replace a file that holds something else.
    pub(crate) overwrite: bool,
    pub(crate) keying: Keying,
    pub(crate) jobs: Option<NonZeroUsize>,
    /// A file to write the page to.
    pub(crate) report: Option<PathBuf>,
    pub(crate) save_map: Option<PathBuf>,
    pub(crate) save_calibration: Option<PathBuf>,
}

#[derive(Serialize)]
pub(crate) struct RetargetResult {
    #[serde(flatten)]
    pub(crate) exported: Exported,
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
) -> Result<RetargetResult> {
    let format = Format::writable(&match &options.format {
        Some(extension) => format!(".{}", extension.trim_start_matches('.')),
        None => options.output.display().to_string(),
    })?;
    let keying = options.keying.clone();
    let mut glb = GlbWriter::new(format, &keying)?;
    let recipe = recipe(&options)?;
    let Retarget { to, rig_unit, rig_up, .. } = &options.stage;
    if let Some(glb) = glb.as_mut().filter(|_| is_model(to.as_ref())) {
        let stated = Overrides { unit: *rig_unit, up: *rig_up, ..Overrides::default() };
        glb.read_model(to.as_ref(), &stated)?;
    }
    options.report.as_deref().map(check_page).transpose()?;
    if let Some(path) = options.save_calibration.take() {
        save_text(&path, &calibration(&mut options, &recipe)?)?;
    }
    let mut tally = Tally::default();
    let exported = match (&options.format, &glb) {
        (Some(_), glb) => into_folder(&options, &recipe, format, glb.as_ref(), monitor, &mut tally),
        (None, Some(glb)) => into_library(&options, &recipe, glb, monitor, &mut tally),
        (None, None) => Err(only_for_glb(format)),
    }?;
    let Tally { total, maps, clips, mut contents } = tally;
    exported.rejected.iter().for_each(|rejected| contents.add_rejected(rejected));
    let DatasetSummary { notes, refused, .. } = contents;
    let result = RetargetResult { exported, total, maps, clips, notes, refused };
    if let Some(path) = options.report.take() {
        save_page(&path, &page(&result, &mut options, &recipe)?)?;
    }
    if let Some(path) = &options.save_map {
        save_map(path, &result.maps)?;
    }
    Ok(result)
}

fn into_folder(
    options: &RetargetOptions,
    recipe: &Recipe,
    format: &Format,
    glb: Option<&GlbWriter>,
    monitor: &dyn Monitor,
    tally: &mut Tally,
) -> Result<Exported> {
    let model = glb.and_then(|glb| glb.model.as_ref()).map(Model::bytes).transpose()?;
    let writer = Writer {
        extension: format.extension,
        settings: Checksum::of_value(&(&options.keying, model.as_deref().map(Checksum::of))),
        write: &|clip: &Clip| match glb {
            Some(glb) => glb.write(&mut [clip.clone()]).map(Into::into),
            None => format.write(clip),
        },
    };
    let mut exported = export(recipe, &writer, options.jobs, monitor, |file| tally.add(file))?;
    let alone = |clip: &ClipResult| clip_names([&*clip.file.clip_id].into_iter()).swap_remove(0).0;
    let unused = options.keying.mask.check_used(&Vec::from_iter(tally.clips.iter().map(alone)));
    exported.warnings.extend(unused.err().map(|error| Note::new(error.kind(), error.sentence())));
    Ok(exported)
}

fn into_library(
    options: &RetargetOptions,
    recipe: &Recipe,
    glb: &GlbWriter,
    monitor: &dyn Monitor,
    tally: &mut Tally,
) -> Result<Exported> {
    let (exported, files, mut clips) = gather(recipe, options.jobs, monitor)?;
    let inputs = exported.sources.iter().map(Input::path);
    let inputs: InputFiles = inputs.chain([options.stage.to.as_ref()]).collect();
    let policy = Policy::new(Replace::if_told(options.overwrite)).sparing(&inputs);
    if !clips.is_empty() {
        let written = glb.save(&mut clips, &options.output, policy)?;
        for (mut file, (name, notes)) in files.into_iter().zip(written) {
            file.animation = Some(name);
            file.notes.extend(notes);
            tally.add(file);
        }
    }
    Ok(exported)
}

fn load_stage(options: &mut RetargetOptions, recipe: &Recipe) -> Result<()> {
    options.stage.load(&StageFiles::new(&recipe.folder, &recipe.limits)).map_err(|bad| bad.fault)
}

fn recipe(options: &RetargetOptions) -> Result<Recipe> {
    // Only a path that is not Unicode has no JSON form.
    let unusable = |cause| Error::new(Code::IoRead, format!("{cause}; rename the file"));
    let rule = to_value(&options.overrides).map_err(unusable)?;
    let mut stage = to_value(&options.stage).map_err(unusable)?;
    stage["op"] = OP.into();
    let resample = options.keying.rate.map(|fps| json!({ "op": "resample", "fps": fps }));
    let stages = Vec::from_iter([stage].into_iter().chain(resample));
    let recipe = json!({ "input": { "rule": [rule] }, "stage": stages });
    Recipe::new(&Settings::from_data(recipe), Path::new(""), &options.inputs, Some(&options.output))
}

#[derive(Default)]
struct Tally {
    total: Totals,
    maps: Vec<MapResult>,
    clips: Vec<ClipResult>,
    contents: DatasetSummary,
}

impl Tally {
    fn add(&mut self, mut file: ClipFile) {
        let seconds = file.frames as f64 / file.fps;
        self.total = self.total.plus(Totals { clips: 1, frames: file.frames, seconds });
        self.contents.add_notes(&file.clip_id, &file.notes);
        let details = file.details.remove(OP).map(serde_json::from_value);
        // Only a receipt that was edited by hand lacks them.
        let Some(Ok(Details { map, report })) = details else { return };
        let index = self.maps.iter().position(|known| known.map == map).unwrap_or_else(|| {
            self.maps.push(MapResult { map, clips: 0, example: file.clip_id.clone() });
            self.maps.len() - 1
        });
        self.maps[index].clips += 1;
        self.clips.push(ClipResult { file, map: index, report });
    }
}
