//! A recipe's clips as one motion file each.
//!
//! Unlike a dataset, the folder gathers the results of many calls, so nothing in it is ever removed.

mod folder;
mod gather;
mod stale;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Recipe;
use super::plan::fingerprint;
use super::process::{Processed, process_with};
use super::run::check_inputs;
use super::workspace::{Workspace, read_json};
use crate::base::{
    Checksum, Code, Monitor, Note, Result, counted, for_each_in_order, pool, threads,
};
use crate::dataset::{ClipRow, Rejected};
use crate::formats::{SideFile, Written};
use crate::motion::Clip;
use crate::output::save_side_file;
use crate::source::{Dependencies, FileFingerprint, Input, OpenOptions, Source, Spec};
pub(super) use folder::file_name;
use folder::{Folder, Owner, Staged};
pub(crate) use gather::gather;
use stale::{Call, Method, Origin};
pub(crate) use stale::{StaleFile, StaleReason};

/// In the workspace: a receipt for each input and format.
const RECEIPTS: &str = "exports";

/// A clip that is in the output folder.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ClipFile {
    pub(crate) clip_id: String,
    pub(crate) source: String,
    /// Below the output folder.
    pub(crate) path: String,
    /// Its name in a file that gathers many clips.
    #[serde(skip_serializing_if = "Option::is_none", default)]
    pub(crate) animation: Option<String>,
    pub(crate) frames: u64,
    pub(crate) fps: f64,
    pub(crate) notes: Vec<Note>,
    /// What the stages had to tell, by `op`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty", default)]
    pub(crate) details: BTreeMap<String, Value>,
}

#[derive(Serialize)]
pub(crate) struct Exported {
    pub(crate) output: PathBuf,
    pub(crate) inputs: u64,
    /// Inputs whose results were there from an earlier call.
    pub(crate) inputs_reused: u64,
    /// Files that were not taken for motion, by extension.
    pub(crate) passed_over: BTreeMap<String, u64>,
    pub(crate) rejected: Vec<Rejected>,
    /// Results of earlier calls in the folder that are out of date.
    pub(crate) stale: Vec<StaleFile>,
    #[serde(serialize_with = "Note::messages")]
    pub(crate) warnings: Vec<Note>,
    /// The inputs, for a caller that reads some again.
    #[serde(skip)]
    pub(crate) sources: Vec<Input>,
}

impl ClipFile {
    fn new(clip: &Clip, row: ClipRow, path: String) -> Self {
        let ClipRow { clip_id, source, frames, fps, notes, .. } = row;
        let details = clip.details.clone();
        Self { clip_id, source, path, animation: None, frames, fps, notes, details }
    }
}

impl Exported {
    /// Before any work.
    fn of(found: &Source, recipe: &Recipe) -> Result<Self> {
        Ok(Self {
            output: recipe.output.path.clone(),
            inputs: found.inputs.len() as u64,
            inputs_reused: 0,
            warnings: check_inputs(found, recipe)?,
            passed_over: found.passed_over.clone(),
            rejected: Vec::new(),
            stale: Vec::new(),
            sources: Vec::new(),
        })
    }
}

/// How a clip becomes a file.
pub(crate) struct Writer<'a> {
    pub(crate) extension: &'static str,
    /// Of all that bears on the bytes, beside the clip.
    pub(crate) settings: Checksum,
    pub(crate) write: &'a (dyn Fn(&Clip) -> Result<Written> + Sync),
}

/// The proof that an input is done.
#[derive(Serialize, Deserialize)]
struct Receipt {
    key: Checksum,
    reads: Dependencies,
    files: Vec<(ClipFile, FileFingerprint)>,
    rejected: Vec<Rejected>,
}

/// A clip in its format, not yet in its place.
struct Encoded {
    clip: ClipFile,
    /// A fault here is the output's, such as a full disk, and not the clip's.
    staged: Result<Staged>,
    side_files: Vec<SideFile>,
}

enum Progress {
    Fresh(Receipt),
    Processed(Processed<Encoded>),
}

/// Writes what is missing or stale, and shows `visit` every clip of the inputs, in order.
pub(crate) fn export(
    recipe: &Recipe,
    writer: &Writer,
    jobs: Option<NonZeroUsize>,
    monitor: &dyn Monitor,
    mut visit: impl FnMut(ClipFile),
) -> Result<Exported> {
    let output = &recipe.output.path;
    let is_result = folder::results_in(output);
    let found = Source::open(
        &Spec::paths(&recipe.paths),
        &OpenOptions {
            folder: &recipe.paths_folder,
            output,
            is_left_out: &is_result,
            jobs,
            monitor,
        },
    )?;
    let mut exported = Exported::of(&found, recipe)?;
    if found.left_out > 0 {
        let results = counted(found.left_out as u64, "earlier result");
        let message = format!("did not take {results} in the output folder as input");
        exported.warnings.push(Note::new(Code::InputResultsSkipped, message));
    }
    let workspace = Workspace::lock(output, true)?;
    let stage_files = recipe.stage_files.contents().map(|(path, _)| path);
    let inputs = found.inputs.iter().map(Input::path).chain(stage_files).collect();
    let folder = Folder { workspace: &workspace, inputs };
    let method = Method {
        recipe: fingerprint(recipe),
        extension: writer.extension.to_owned(),
        writer: writer.settings,
    };
    let exporter = Exporter { recipe, writer, method: &method, workspace: &workspace, folder };
    let mut call = Call::default();

    monitor.expect(found.inputs.iter().map(|input| input.bytes).fold(0, u64::saturating_add));
    let jobs = threads(jobs, found.inputs.len());
    let work = |input| (input, monitor.proceed().map(|()| exporter.work(input)));
    let done = for_each_in_order(
        &found.inputs,
        pool(jobs)?.as_ref(),
        2 * jobs,
        work,
        |(input, progress)| {
            let receipt = match progress? {
                Progress::Fresh(receipt) => {
                    exported.inputs_reused += 1;
                    receipt
                }
                Progress::Processed(processed) => exporter.publish(input, processed)?,
            };
            monitor.advance(input.bytes);
            call.current.extend(receipt.files.iter().map(|(clip, _)| PathBuf::from(&clip.path)));
            if !receipt.rejected.is_empty() {
                call.refused.insert(input.path().to_owned());
            }
            receipt.files.into_iter().for_each(|(clip, _)| visit(clip));
            exported.rejected.extend(receipt.rejected);
            Ok(())
        },
    );
    workspace.clear_scratch();
    drop(exporter);
    done?;
    Ok(Exported {
        stale: stale::find(&workspace, &method, &call),
        sources: found.inputs,
        ..exported
    })
}

struct Exporter<'a> {
    recipe: &'a Recipe,
    writer: &'a Writer<'a>,
    method: &'a Method,
    workspace: &'a Workspace,
    folder: Folder<'a>,
}

impl Exporter<'_> {
    fn receipt_path(&self, input: &Input) -> PathBuf {
        let name =
            Checksum::of_value(&(input.path().to_string_lossy(), &input.id, self.writer.extension));
        self.workspace.hidden(RECEIPTS).join(format!("{name}.json"))
    }

    fn key(&self, input: &Input) -> Checksum {
        Checksum::of_value(&(self.method, input.identity()))
    }

    /// All that can be done on any thread.
    fn work(&self, input: &Input) -> Progress {
        self.receipt_if_fresh(input).map(Progress::Fresh).unwrap_or_else(|| {
            let encode = |clip: &Clip, row| self.encode(input, clip, row);
            Progress::Processed(process_with(input, self.recipe, None, &encode))
        })
    }

    fn receipt_if_fresh(&self, input: &Input) -> Option<Receipt> {
        let mut receipt: Receipt = read_json(&self.receipt_path(input))?;
        let (root, reads_before) = (&self.workspace.root, receipt.reads.clone());
        let fresh = receipt.key == self.key(input)
            && receipt
                .files
                .iter_mut()
                .all(|(clip, stamp)| stamp.is_unchanged(&root.join(&clip.path)))
            && receipt.reads.are_unchanged();
        if fresh && receipt.reads != reads_before {
            // This only spares the next call from hashing inputs that were merely touched.
            drop(self.workspace.write_json(&self.receipt_path(input), &receipt));
        }
        fresh.then_some(receipt)
    }

    fn encode(&self, input: &Input, clip: &Clip, row: ClipRow) -> Result<Encoded> {
        let written = (self.writer.write)(clip)?;
        let file = file_name(&input.id, &row.clip_id, self.writer.extension);
        let mut clip = ClipFile::new(clip, row, file);
        clip.notes.extend(written.notes);
        Ok(Encoded {
            clip,
            staged: self.folder.stage(&written.bytes),
            side_files: written.side_files,
        })
    }

    /// Runs in the inputs' order, so that the same clip gets a contested name at any thread count.
    fn publish(&self, input: &Input, processed: Processed<Encoded>) -> Result<Receipt> {
        let Processed { clips, rejected, reads, .. } = processed;
        let mut receipt = Receipt { key: self.key(input), reads, files: Vec::new(), rejected };
        let mut all_placed = true;
        for Encoded { mut clip, staged, side_files } in clips {
            let owner = Owner::new(input.path(), &clip.clip_id);
            let origin = Origin::new(self.method, input.path(), &receipt.reads);
            match self.folder.place(staged?, &clip.path, owner, origin) {
                Ok(stamp) => {
                    let path = self.workspace.root.join(&clip.path);
                    for side_file in side_files {
                        clip.notes.extend(save_side_file(&path, &side_file)?);
                    }
                    receipt.files.push((clip, stamp));
                }
                Err(error) => {
                    all_placed = false;
                    receipt.rejected.push(Rejected::new(&clip.source, &clip.clip_id, error));
                }
            }
        }
        // What was in the way may be gone by the next call.
        if all_placed {
            self.workspace.write_json(&self.receipt_path(input), &receipt)?;
        }
        Ok(receipt)
    }
}
