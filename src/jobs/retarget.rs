//! Retargeting files into files: a recipe of one stage.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{json, to_value};

use super::library::{GlbWriter, check_not_input, is_model, only_for_glb};
use super::page::{check_replaceable, save_page, settings};
use crate::dataset::{Amount, Causes, Checksum, Contents};
use crate::formats::Format;
use crate::formats::gltf::write::{Keying, Model, clip_names};
use crate::formats::settings::Settings;
use crate::motion::{Clip, Error, Overrides, Result};
use crate::pipeline::{ClipFile, Exported, Input, Monitor, Recipe, StageFiles, Writer};
use crate::pipeline::{discover, export, gather, write_atomically};
use crate::report::{RetargetPage, RetargetedClip};
use crate::retarget::Report;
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
    pub(crate) total: Amount,
    /// Each distinct one, in order of first use.
    pub(crate) maps: Vec<MapResult>,
    pub(crate) clips: Vec<ClipResult>,
    pub(crate) notes: Causes,
    pub(crate) refused: Causes,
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
    options.report.as_deref().map(check_replaceable).transpose()?;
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
    let Contents { notes, refused, .. } = contents;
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
    exported.warnings.extend(unused.err().map(|error| error.sentence()));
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
    check_not_input(&options.output, inputs.chain([options.stage.to.as_ref()]))?;
    if !clips.is_empty() {
        let written = glb.save(&mut clips, &options.output)?;
        for (mut file, (name, notes)) in files.into_iter().zip(written) {
            file.animation = Some(name);
            file.notes.extend(notes);
            tally.add(file);
        }
    }
    Ok(exported)
}

/// The pairs that play are made again, since an earlier call may have done the work.
fn page(result: &RetargetResult, options: &mut RetargetOptions, recipe: &Recipe) -> Result<String> {
    load_stage(options, recipe)?;
    let RetargetOptions { inputs, overrides, stage, output, format, .. } = &*options;
    let replay = |clip: &RetargetedClip| {
        let changed = || Error::new("io.read", "its file has changed; run the command again");
        let input = result.exported.sources.iter().find(|input| input.source == clip.source);
        let sources = input.ok_or_else(changed)?.load(overrides, &recipe.limits)?;
        let source = sources.into_iter().find(|found| found.id() == clip.id).ok_or_else(changed)?;
        let moved = stage.apply(source.clone(), &recipe.limits)?.pop().ok_or_else(changed)?;
        Ok([source, moved])
    };
    let clips = result.clips.iter().map(|ClipResult { file, map, report }| RetargetedClip {
        id: &file.clip_id,
        source: &file.source,
        seconds: file.frames as f64 / file.fps,
        map: *map,
        report,
    });
    let asked = json!({ "inputs": inputs, "output": output.to_string_lossy(), "format": format });
    let page = RetargetPage {
        rig: &stage.to,
        total: result.total,
        maps: result.maps.iter().map(|used| (&used.map, used.clips, &*used.example)).collect(),
        clips: clips.collect(),
        notes: &result.notes,
        refused: &result.refused,
        warnings: &result.exported.warnings,
        settings: settings([to_value(asked), to_value(stage), to_value(overrides)]),
    };
    Ok(page.render(replay))
}

fn load_stage(options: &mut RetargetOptions, recipe: &Recipe) -> Result<()> {
    options.stage.load(&StageFiles::new(&recipe.folder, &recipe.limits)).map_err(|bad| bad.fault)
}

fn recipe(options: &RetargetOptions) -> Result<Recipe> {
    // Only a path that is not Unicode has no JSON form.
    let unusable = |cause| Error::new("io.read", format!("{cause}; rename the file"));
    let rule = to_value(&options.overrides).map_err(unusable)?;
    let mut stage = to_value(&options.stage).map_err(unusable)?;
    stage["op"] = OP.into();
    let resample =
        options.keying.rate.map(|fps| json!({ "op": "resample", "fps": fps, "low_pass": false }));
    let stages = Vec::from_iter([stage].into_iter().chain(resample));
    let recipe = json!({ "input": { "rule": [rule] }, "stage": stages });
    Recipe::new(&Settings::from_data(recipe), Path::new(""), &options.inputs, Some(&options.output))
}

#[derive(Default)]
struct Tally {
    total: Amount,
    maps: Vec<MapResult>,
    clips: Vec<ClipResult>,
    contents: Contents,
}

impl Tally {
    fn add(&mut self, mut file: ClipFile) {
        let seconds = file.frames as f64 / file.fps;
        self.total = self.total.plus(Amount { clips: 1, frames: file.frames, seconds });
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

/// Of the first clip of the one input.
fn calibration(options: &mut RetargetOptions, recipe: &Recipe) -> Result<String> {
    let found = discover(&options.inputs, &recipe.paths_folder, &options.output)?;
    let [input] = &found.inputs[..] else {
        let count = found.inputs.len();
        let message =
            format!("a calibration is saved from one input, not {count}; name the whole take");
        return Err(Error::new("retarget.several_sources", message));
    };
    load_stage(options, recipe)?;
    options.stage.calibration_of(&input.load(&options.overrides, &recipe.limits)?[0])
}

fn save_map(path: &Path, maps: &[MapResult]) -> Result<()> {
    let Some(first) = maps.first() else { return Ok(()) };
    if let Some(other) = maps.iter().find(|other| other.map.pairs != first.map.pairs) {
        let message = format!(
            "the clips were written but no map was saved, since {} and {} need different ones; name inputs on one skeleton",
            first.example, other.example
        );
        return Err(Error::new("retarget.several_sources", message));
    }
    save_text(path, &first.map.toml)
}

/// These files are made to be edited, so one that holds anything else is the user's.
fn save_text(path: &Path, text: &str) -> Result<()> {
    if path.symlink_metadata().is_err() {
        return write_atomically(path, text.as_bytes());
    }
    if path.is_file() && std::fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes()) {
        return Ok(());
    }
    let message =
        "this holds something else, which would be lost; delete it, or choose another name";
    Err(Error::new("output.foreign_file", message).in_file(path.display()))
}
