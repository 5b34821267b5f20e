//! Making the files that span all tasks: the tables, statistics, library, card and manifest.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;

use serde_json::Value;

use super::layouts::stage_folder;
use super::receipt::Receipt;
use super::scales::Scales;
use super::scheduler::Scheduler;
use super::split::Assignment;
use super::workspace::Workspace;
use super::{Recipe, clip_files};
use crate::base::{Checksum, Code, Error, HashingWriter, Note, Result, pool};
use crate::dataset::{
    CARD, CLIP_FILES, CLIPS, CYCLES, ClipRow, ClipTable, DatasetSummary, EVENTS, FileEntry,
    GaitTables, MANIFEST, Manifest, REJECTED, RIGS, SCENERY, STATS, Shard, SkeletonEntry, Split,
    Stats, card,
};
use crate::formats::npz::vectors::Layout;
use crate::report::run::Survey;
use crate::scene::Scenery;
use crate::source::FileFingerprint;
use crate::stages::Annotation;

/// Threads that parse clip records. More would outrun the one that writes the tables.
const RECORD_THREADS: usize = 2;

/// A dataset whose files are all staged, or in place from an earlier run.
pub(crate) struct Finished {
    /// By path in the dataset, with the manifest last.
    pub(crate) files: Vec<(String, FileFingerprint)>,
    pub(crate) contents: DatasetSummary,
    pub(crate) skeletons: BTreeMap<String, SkeletonEntry>,
    pub(super) ids: Ids,
    pub(super) warnings: Vec<Note>,
}

/// The files beside the shards that `recipe` makes.
pub(crate) fn top_files(recipe: &Recipe) -> Vec<&'static str> {
    let gait = [EVENTS, CYCLES].into_iter().filter(|_| recipe.adds(Annotation::Gait));
    let scenery = (!recipe.staging().is_empty()).then_some(SCENERY);
    [MANIFEST, CLIPS, STATS, RIGS, REJECTED].into_iter().chain(gait).chain(scenery).collect()
}

/// `survey` receives each clip and each rejection.
pub(super) fn finish(
    scheduler: &Scheduler,
    receipts: &[Receipt],
    assignment: &Assignment,
    with_card: bool,
    scenery: Option<&Scenery>,
    survey: Option<&mut Survey>,
) -> Result<Finished> {
    let Scheduler { recipe, workspace, profiles, .. } = *scheduler;
    let skeletons: BTreeMap<String, SkeletonEntry> =
        receipts.iter().flat_map(|receipt| receipt.findings.skeletons.clone()).collect();
    let shards = receipts.iter().flat_map(|receipt| &receipt.shards);
    let mut finisher = Finisher {
        workspace,
        files: shards.map(|shard| (shard.path.clone(), shard.fingerprint)).collect(),
        contents: DatasetSummary::default(),
        warnings: Vec::new(),
        survey,
    };
    let ids = finisher.tables(scheduler, receipts, assignment, &skeletons)?;
    let files = receipts.iter().flat_map(|receipt| &receipt.files);
    finisher.files.extend(clip_files::assign_names(files, workspace)?);
    finisher.rejected(receipts)?;
    finisher.write(STATS, &stats(receipts).to_string())?;
    finisher.write(RIGS, &profiles.to_json())?;
    if let Some(scenery) = scenery {
        let text = serde_json::to_string(scenery).expect("plain data has a JSON form");
        finisher.write(SCENERY, &text)?;
    }
    if with_card {
        finisher.write(CARD, &card(&skeletons, &finisher.contents, &recipe.output.clips))?;
    }
    finisher.files.sort_by(|a, b| a.0.cmp(&b.0));
    let entry = |(path, fingerprint): &(String, FileFingerprint)| FileEntry {
        path: path.clone(),
        size: fingerprint.size,
        checksum: fingerprint.checksum,
    };
    let manifest = Manifest::new(
        recipe.published(),
        skeletons.clone(),
        finisher.files.iter().map(entry).collect(),
    );
    finisher.write(
        MANIFEST,
        &(serde_json::to_string_pretty(&manifest).expect("plain data has a JSON form") + "\n"),
    )?;
    Ok(Finished {
        files: finisher.files,
        contents: finisher.contents,
        skeletons,
        ids,
        warnings: finisher.warnings,
    })
}

struct Finisher<'a> {
    workspace: &'a Workspace,
    files: Vec<(String, FileFingerprint)>,
    contents: DatasetSummary,
    warnings: Vec<Note>,
    survey: Option<&'a mut Survey>,
}

impl Finisher<'_> {
    fn tables(
        &mut self,
        scheduler: &Scheduler,
        receipts: &[Receipt],
        assignment: &Assignment,
        skeletons: &BTreeMap<String, SkeletonEntry>,
    ) -> Result<Ids> {
        let Scheduler { recipe, workspace, monitor, jobs, .. } = *scheduler;
        let pool = pool(jobs.min(RECORD_THREADS))?;
        let takes = receipts.iter().flat_map(|receipt| &receipt.findings.takes).enumerate();
        let takes: HashMap<_, _> = takes.map(|(at, own)| (&*own.clip_id, (at, own.key))).collect();
        let scales = scales(receipts);
        let mut clips = ClipTable::create(workspace.staged_by_name(CLIPS))?;
        let gait = recipe
            .adds(Annotation::Gait)
            .then(|| GaitTables::create(|name| workspace.staged_by_name(name)));
        let mut gait = gait.transpose()?;
        let (mut ids, mut rows) = (Ids::default(), Vec::new());
        let keeps_rows = !recipe.writers.libraries.is_empty() || !recipe.output.layouts.is_empty();
        for receipt in receipts {
            monitor.proceed()?;
            receipt.for_each_clip(workspace, pool.as_ref(), |mut record| {
                let row = &mut record.row;
                ids.claim(row)?;
                let (take, key) = takes[row.source_clip_id.as_str()];
                (row.take, row.group) = (format!("{key:016x}"), assignment.groups[take].clone());
                row.notes.extend(assignment.notes.get(&take).cloned());
                row.notes.extend(scales[row.skeleton.as_str()].note(row));
                self.contents.add_clip(row);
                if let Some(survey) = &mut self.survey {
                    survey.add_clip(row, record.figures);
                }
                if let Some(gait) = &mut gait {
                    gait.push(row, &skeletons[&row.skeleton].contact_points, &record.gait)?;
                }
                rows.extend(keeps_rows.then(|| record.row.clone()));
                clips.push(record.row)
            })?;
        }
        self.add(CLIPS, clips.finish()?)?;
        self.files.extend(libraries(scheduler, &rows, skeletons)?);
        for layout in Layout::ALL.into_iter().filter(|own| recipe.output.layouts.contains(own)) {
            self.files.extend(stage_folder(
                scheduler,
                layout,
                &rows,
                skeletons,
                &mut self.warnings,
            )?);
        }
        let gait_files = gait.map(GaitTables::finish).transpose()?;
        gait_files
            .into_iter()
            .flatten()
            .try_for_each(|(name, checksum)| self.add(name, checksum))?;
        Ok(ids)
    }

    fn rejected(&mut self, receipts: &[Receipt]) -> Result<()> {
        let mut lines = String::new();
        for rejected in receipts.iter().flat_map(|receipt| &receipt.findings.rejected) {
            self.contents.add_rejected(rejected);
            if let Some(survey) = &mut self.survey {
                survey.add_rejected(rejected);
            }
            lines += &serde_json::to_string(rejected).expect("plain data has a JSON form");
            lines.push('\n');
        }
        self.write(REJECTED, &lines)
    }

    fn write(&mut self, name: &str, text: &str) -> Result<()> {
        let path = self.workspace.staged_by_name(name);
        let written = HashingWriter::create(path.clone()).and_then(|mut spool| {
            spool.write_all(text.as_bytes())?;
            spool.finish()
        });
        self.add(name, written.map_err(|cause| Error::writing(&path, &cause))?)
    }

    fn add(&mut self, name: &str, checksum: Checksum) -> Result<()> {
        let path = self.workspace.staged_by_name(name);
        let fingerprint =
            FileFingerprint::of(&path, checksum).map_err(|cause| Error::reading(&path, &cause))?;
        self.files.push((name.to_owned(), fingerprint));
        Ok(())
    }
}

/// The source of each clip so far, by its id.
///
/// A file may be named as a stage names its results, and only here are all tasks' ids seen together.
#[derive(Default)]
pub(super) struct Ids(HashMap<String, String>);

impl Ids {
    pub(super) fn contains(&self, clip_id: &str) -> bool {
        self.0.contains_key(clip_id)
    }

    fn claim(&mut self, ClipRow { clip_id, source, .. }: &ClipRow) -> Result<()> {
        let Some(other) = self.0.insert(clip_id.clone(), source.clone()) else { return Ok(()) };
        let message = format!(
            "{other} and {source} both give a clip with the id `{clip_id}`, so nothing was \
             written; rename one of the files, or leave it out"
        );
        Err(Error::new(Code::RunRepeatedId, message))
    }
}

fn stats(receipts: &[Receipt]) -> Value {
    let mut all = BTreeMap::<&str, Stats>::new();
    for shard in receipts
        .iter()
        .flat_map(|receipt| &receipt.shards)
        .filter(|shard| shard.split == Split::Train)
    {
        all.entry(&shard.skeleton).or_default().merge(&shard.stats);
    }
    all.into_iter().map(|(skeleton, stats)| (skeleton, stats.to_json())).collect()
}

/// By skeleton.
fn scales(receipts: &[Receipt]) -> BTreeMap<&str, Scales> {
    let mut all = BTreeMap::<&str, Scales>::new();
    for shard in receipts.iter().flat_map(|receipt| &receipt.shards) {
        all.entry(&shard.skeleton).or_default().merge(&shard.scales);
    }
    all
}

/// Stages each library of `rows`, from their shards, and gives its path in the dataset.
fn libraries(
    scheduler: &Scheduler,
    rows: &[ClipRow],
    skeletons: &BTreeMap<String, SkeletonEntry>,
) -> Result<Vec<(String, FileFingerprint)>> {
    let Scheduler { recipe, workspace, monitor, .. } = *scheduler;
    if recipe.writers.libraries.is_empty() || rows.is_empty() {
        return Ok(Vec::new());
    }
    let mut clips = Vec::new();
    for rows in rows.chunk_by(|one, next| one.shard == next.shard) {
        monitor.proceed()?;
        let shard = Shard::open(workspace.locate(&rows[0].shard))?;
        for row in rows {
            clips.push(shard.excerpt(row, &skeletons[&row.skeleton], 0..row.frames)?);
        }
    }
    let mut staged = Vec::new();
    for (name, writer) in &recipe.writers.libraries {
        let path = format!("{CLIP_FILES}/{name}");
        if let Some(library) = writer.library(&mut clips).map_err(|error| error.in_file(&path))? {
            let file = clip_files::stage_file(&path, &library.bytes, workspace)?;
            staged.push((path, file));
        }
    }
    Ok(staged)
}
