//! One input's way through the recipe: read, label, run the stages, encode.

use std::collections::{BTreeMap, BTreeSet};

use super::clip_files::{self, Encoded};
use super::marking::{self, Marked};
use super::receipt::ClipRecord;
use super::split::{Placement, Placements, Take};
use super::{ClipFile, Recipe, Sink};
use crate::augment::SideLabels;
use crate::base::spelling::composed;
use crate::base::{Code, Error, Result, guarded};
use crate::dataset::{ClipRow, EncodedClip, GaitRows, Rejected, SkeletonEntry, Split, Times};
use crate::formats::Written;
use crate::motion::{Budget, Clip, Limits};
use crate::report::run::Figures;
use crate::rig::{Conformed, Evidence, Frameless, Profiler, ProfilesUsed};
use crate::source::marks::Mark;
use crate::source::table::{Entry, cut};
use crate::source::{Dependencies, Input, InputReader, large, overrides_for};
use crate::twins::Signature;

/// The result of processing one input.
pub(super) struct Processed {
    pub(super) clips: Vec<Finished>,
    pub(crate) rejected: Vec<Rejected>,
    pub(super) unused_marks: Vec<Mark>,
    /// One for each clip as it was read.
    pub(crate) takes: Vec<(Take, Signature)>,
    pub(crate) dependencies: Dependencies,
    pub(super) evidence: Evidence,
    pub(super) profiles: ProfilesUsed,
    /// In the order of [`step_names`].
    pub(crate) times: Times,
    budget: Budget,
}

pub(super) fn step_names(recipe: &Recipe) -> impl Iterator<Item = &'static str> {
    ["read"].into_iter().chain(recipe.steps.iter().map(|step| step.op)).chain(["encode"])
}

pub(crate) struct ProcessedClip {
    pub(crate) record: ClipRecord,
    pub(crate) skeleton: SkeletonEntry,
    pub(crate) frames: EncodedClip,
    pub(super) files: Encoded,
}

/// A clip as its sink takes it.
pub(super) enum Finished {
    Pages(Box<ProcessedClip>),
    File(ClipFile, Written),
    Clip(ClipFile, Box<Clip>),
}

/// Never fails: whatever goes wrong with an input is part of the result.
pub(super) fn process_input(
    input: &Input,
    recipe: &Recipe,
    profiler: &Profiler,
    placements: &Placements,
) -> Processed {
    let met_limit = |processed: &Processed| {
        processed.rejected.iter().any(|rejected| large::is_about_size(&rejected.code))
    };
    let work = |limits: &Limits| process_within(input, recipe, limits, profiler, placements);
    let mut processed = large::within(&recipe.limits, work, met_limit);
    for rejected in &mut processed.rejected {
        rejected.message = recipe.private.hide(&rejected.message);
    }
    processed
}

fn process_within(
    input: &Input,
    recipe: &Recipe,
    limits: &Limits,
    profiler: &Profiler,
    placements: &Placements,
) -> Processed {
    let reader = InputReader::new(input, limits, &recipe.folder);
    let (overrides, labels) = overrides_for(&input.relative_path, &recipe.rules);
    let mut times = Times::default();
    let read = times.time(0, || reader.clips(profiler, Frameless::Refused, &overrides));
    let refused =
        |error| Conformed { clips: vec![(input.id.clone(), Err(error))], ..Conformed::default() };
    let Conformed { clips, evidence, used } = read.unwrap_or_else(refused);
    let mut processed = Processed {
        dependencies: reader.into_dependencies(),
        evidence,
        profiles: used,
        clips: Vec::new(),
        rejected: Vec::new(),
        unused_marks: marking::unused(input, &clips),
        takes: Vec::new(),
        times,
        budget: Budget::new(limits, clips.iter().flat_map(|(_, clip)| clip)),
    };
    let named: BTreeSet<_> = input.rows.iter().filter_map(|row| row.clip_in(&input.id)).collect();
    for id in named.iter().filter(|named| clips.iter().all(|(id, _)| composed(id) != **named)) {
        let error =
            Error::new(Code::TableNoClip, "the table names it, but the file gave no such clip");
        processed.rejected.push(Rejected::new(&input.source, id, error));
    }
    for (id, clip) in clips {
        let outcome = clip.and_then(|clip| {
            guarded(|| process_clip(clip, input, &labels, recipe, placements, &mut processed))
        });
        if let Err(error) = outcome {
            processed.rejected.push(Rejected::new(&input.source, &id, error));
        }
    }
    processed
}

fn process_clip(
    mut clip: Clip,
    input: &Input,
    stated_labels: &BTreeMap<String, String>,
    recipe: &Recipe,
    placements: &Placements,
    processed: &mut Processed,
) -> Result<()> {
    let rows = prepare(&mut clip, input, stated_labels, recipe);
    let split = match recipe.output.sink {
        Sink::Dataset => place(&clip, input, &rows, recipe, placements, processed)?,
        Sink::Folder | Sink::File { .. } => Split::Train,
    };
    let marked = Marked::of(input, &clip.id);
    marked.check_whole()?;
    let source_clip_id = clip.id.clone();
    let was_mirrored = is_image(&rows).unwrap_or(clip.provenance.mirrored);

    let mut reject =
        |id: &str, error| processed.rejected.push(Rejected::new(&input.source, id, error));
    let pieces = pieces(clip, &rows, &marked, &mut processed.budget).into_iter();
    let pieces = pieces.filter_map(|(id, piece)| piece.map_err(|error| reject(&id, error)).ok());
    let (times, budget) = (&mut processed.times, &mut processed.budget);
    for mut clip in run_stages(pieces.collect(), recipe, &marked, times, budget, &mut reject) {
        if clip.provenance.mirrored != was_mirrored {
            let listed = recipe.table.as_ref().and_then(|table| table.swap_sides());
            SideLabels { listed, group: recipe.split.by() }.swap(&mut clip);
        }
        let row = ClipRow {
            source: input.source.clone(),
            source_clip_id: source_clip_id.clone(),
            split,
            ..ClipRow::of(&clip)
        };
        let id = clip.id.clone();
        match processed.times.time(recipe.steps.len() + 1, || encode(clip, row, input, recipe)) {
            Ok(encoded) => processed.clips.push(encoded),
            Err(error) => reject(&id, error),
        }
    }
    Ok(())
}

/// Labels a clip as it was read, and gives its rows of the recipe's table.
pub(super) fn prepare<'a>(
    clip: &mut Clip,
    input: &'a Input,
    stated_labels: &BTreeMap<String, String>,
    recipe: &Recipe,
) -> Vec<&'a Entry> {
    if let Some((dataset, row)) = input.stored() {
        dataset.resume_tags(clip, row);
        forget_findings(clip, recipe);
    }
    match recipe.labels_in(&input.plain_id(&clip.id)) {
        Some(labels) => clip.labels.extend(labels),
        None => clip.note(
            Code::LabelsNoMatch,
            "the recipe's `labels` pattern is not found in the clip's id",
        ),
    }
    clip.labels.extend(stated_labels.clone());
    let rows = input.rows.iter();
    let rows: Vec<_> = rows
        .filter(|row| row.clip_in(&input.id).is_none_or(|id| id == composed(&clip.id)))
        .collect();
    if recipe.table.is_some() && rows.is_empty() {
        clip.note(Code::TableNoRow, "the recipe's table has no row for the clip");
    }
    rows
}

/// What the first stage gets of a clip, each with its id.
pub(super) fn pieces(
    mut clip: Clip,
    rows: &[&Entry],
    marked: &Marked,
    budget: &mut Budget,
) -> Vec<(String, Result<Clip>)> {
    if let Some(is_image) = is_image(rows) {
        (clip.provenance.mirrored, clip.provenance.derived.met_mirror) = (is_image, true);
    }
    let mut pieces = cut(clip, rows, budget);
    pieces.iter_mut().flat_map(|(_, piece)| piece).for_each(|piece| marked.label(piece));
    pieces
}

fn is_image(rows: &[&Entry]) -> Option<bool> {
    rows.first()?.is_image
}

/// Stages expect a clip as it is read from a file, and the clips of a skeleton need the same columns.
/// So a stored clip keeps what stages found only on its way straight into a motion file.
fn forget_findings(clip: &mut Clip, recipe: &Recipe) {
    if recipe.output.sink != Sink::Dataset && recipe.steps.is_empty() {
        return;
    }
    let source_contacts = std::mem::take(&mut clip.annotations).source_contacts;
    clip.annotations.source_contacts = source_contacts;
    clip.measures.clear();
    // These are about the clip's neighbours in its old dataset.
    let among_clips =
        [Code::DuplicateMotion, Code::DuplicateAcrossSplits, Code::RigDiffersFromOthers];
    clip.notes.retain(|note| !among_clips.iter().any(|&code| note.is(code)));
}

/// Encodes a clip for the recipe's sink. `row.skeleton` is not filled in yet.
fn encode(clip: Clip, row: ClipRow, input: &Input, recipe: &Recipe) -> Result<Finished> {
    let file = |path| ClipFile {
        clip_id: clip.id.clone(),
        source: input.source.clone(),
        path,
        animation: None,
        frames: row.frames,
        fps: row.fps,
        notes: clip.notes.clone(),
        details: clip.details.clone(),
    };
    match recipe.output.sink {
        Sink::Dataset => Ok(Finished::Pages(encode_pages(&clip, row, input, recipe)?.into())),
        Sink::Folder => {
            let writer = &recipe.writers.clips[0];
            let name = clip_files::file_name(&input.id, &clip.id, writer.format.extension);
            Ok(Finished::File(file(name), writer.write(&clip)?))
        }
        Sink::File { .. } => Ok(Finished::Clip(file(String::new()), clip.into())),
    }
}

fn encode_pages(
    clip: &Clip,
    row: ClipRow,
    input: &Input,
    recipe: &Recipe,
) -> Result<ProcessedClip> {
    let frames = EncodedClip::new(clip, recipe.output.compression)?;
    let skeleton = SkeletonEntry::of(clip, frames.columns.clone());
    let mut row = ClipRow { skeleton: skeleton.id(), ..row };
    let files = clip_files::encode(clip, &input.id, &recipe.writers.clips, &mut row.notes);
    for note in &mut row.notes {
        *note = note.reworded(recipe.private.hide(note.message()));
    }
    let record = ClipRecord { row, gait: GaitRows::of(clip), figures: Figures::of(clip) };
    Ok(ProcessedClip { record, skeleton, frames, files })
}

/// Records the clip as a take, and gives its split. A copy that is to be dropped is an error.
fn place(
    clip: &Clip,
    input: &Input,
    rows: &[&Entry],
    recipe: &Recipe,
    placements: &Placements,
    processed: &mut Processed,
) -> Result<Split> {
    let first = processed.takes.first().map(|(take, _)| take);
    let (mut take, signature) = Take::of(clip, input, rows, first, &recipe.split)?;
    if let Some(placement) = placements.get(&clip.id) {
        take.placement = placement.clone();
    }
    let split = match &take.placement {
        Placement::In(split) => Ok(*split),
        Placement::CopyOf(kept) => {
            Err(Error::new(Code::FilterDuplicate, format!("all its motion is in {kept}")))
        }
    };
    processed.takes.push((take, signature));
    split
}

fn run_stages(
    mut clips: Vec<Clip>,
    recipe: &Recipe,
    marked: &Marked,
    times: &mut Times,
    budget: &mut Budget,
    reject: &mut impl FnMut(&str, Error),
) -> Vec<Clip> {
    let mut pass = |apply: &mut dyn FnMut(Clip) -> Result<Vec<Clip>>| {
        for clip in std::mem::take(&mut clips) {
            let id = clip.id.clone();
            clips.extend(apply(clip).map_err(|error| reject(&id, error)).unwrap_or_default());
        }
    };
    for index in 0..=recipe.steps.len() {
        if index == recipe.steps_before_marks() {
            pass(&mut |clip| marked.apply(clip, recipe, budget));
        }
        let Some(step) = recipe.steps.get(index) else { break };
        pass(&mut |clip| {
            let apply = || budget.replace(clip, |clip, left| step.apply(clip, left));
            let results = Some(times.time(index + 1, apply)?).filter(|own| !own.is_empty());
            results.ok_or_else(|| {
                Error::new(Code::FilterNothingLeft, format!("`{}` left nothing of it", step.op))
            })
        });
    }
    clips
}
