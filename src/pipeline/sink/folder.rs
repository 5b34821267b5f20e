//! The sink that writes a file for each clip into a folder.
//!
//! Each input is a task, so that a rerun reuses exactly the inputs that have not changed.

use std::path::Path;

pub(in crate::pipeline) use super::claims::results_in;
use super::claims::{Folder, Owner};
use super::origin::{Method, Origin};
use super::staged::{StagedClip, staged_name};
use super::stale::{self, Call};
use super::{ClipFile, OnFile};
use crate::base::{Code, Note, Result, counted};
use crate::dataset::{Rejected, is_dataset};
use crate::formats::SideFile;
use crate::formats::gltf::write::clip_names;
use crate::output::{TempFile, save_side_file};
use crate::pipeline::plan::{Task, format_checksum, stage_checksum};
use crate::pipeline::receipt::Receipt;
use crate::pipeline::scheduler::Scheduler;
use crate::pipeline::split::Placements;
use crate::pipeline::{Outcome, Schedule};
use crate::source::{Input, Source};

/// Tasks for each thread that are built before their files are published. It bounds the receipts in
/// memory, and lets results appear as the run goes.
const TASKS_PER_THREAD: usize = 128;

impl StagedClip {
    /// The outer error is the output's, such as a full disk. The inner one refuses this clip.
    fn publish(
        self,
        folder: &Folder,
        input: &Input,
        origin: Origin,
    ) -> Result<Result<ClipFile, Rejected>> {
        let (Self { mut clip, file, side_files }, workspace) = (self, folder.workspace);
        let staged = workspace.staged(&staged_name(&clip), file.checksum);
        if staged.exists() {
            let (owner, staged) =
                (Owner::new(input.path(), &clip.clip_id), TempFile::adopt(&staged)?);
            if let Err(error) = folder.place(staged, file.checksum, &clip.path, owner, origin) {
                return Ok(Err(Rejected::new(&clip.source, &clip.clip_id, error)));
            }
        }
        let path = workspace.root.join(&clip.path);
        for (name, text) in side_files {
            clip.notes.extend(save_side_file(&path, &SideFile { name, bytes: text.into() })?);
        }
        Ok(Ok(clip))
    }
}

pub(in crate::pipeline) fn write(
    scheduler: &Scheduler,
    source: &Source,
    tasks: &[Task],
    schedule: Schedule,
    outcome: &mut Outcome,
    on_file: OnFile,
) -> Result<()> {
    let Scheduler { recipe, workspace, monitor, jobs, executor, .. } = *scheduler;
    if source.left_out > 0 {
        let results = counted(source.left_out as u64, "earlier result");
        let message = format!("did not take {results} in the output folder as input");
        outcome.warnings.push(Note::new(Code::InputResultsSkipped, message));
    }
    let writer = &recipe.writers.clips[0];
    let extension = writer.format.extension.to_owned();
    let method =
        Method { recipe: stage_checksum(recipe), extension, writer: Some(format_checksum(recipe)) };
    let folder = Folder { workspace, inputs: super::files_read(recipe, source) };
    let (mut call, mut animations) = (Call::default(), Vec::new());

    monitor.expect(outcome.input_bytes);
    let batch = if executor.is_some() { tasks.len().max(1) } else { jobs * TASKS_PER_THREAD };
    for tasks in tasks.chunks(batch) {
        let fresh = scheduler.fresh_receipts(tasks, true, outcome)?;
        tasks
            .iter()
            .zip(&fresh)
            .filter(|(_, own)| own.is_some())
            .for_each(|(task, _)| monitor.advance(task.bytes()));
        for (task, receipt) in
            tasks.iter().zip(scheduler.complete(tasks, fresh, &Placements::new())?)
        {
            let (Receipt { findings, dependencies, .. }, input) = (receipt, &task.inputs[0]);
            let mut rejected = findings.rejected;
            for staged in findings.staged {
                let published = match schedule.part {
                    Some(_) => Ok(staged.clip),
                    None => staged.publish(
                        &folder,
                        input,
                        Origin::new(&method, input.path(), &dependencies),
                    )?,
                };
                let Ok(clip) = published.map_err(|refusal| rejected.push(refusal)) else {
                    continue;
                };
                call.current.insert(Path::new(&clip.path).to_owned());
                animations.push(clip_names([&*clip.clip_id].into_iter()).swap_remove(0).0);
                outcome.add_file(clip, on_file);
            }
            if !rejected.is_empty() {
                call.refused.insert(input.path().to_owned());
            }
            outcome.add_rejected(rejected);
        }
    }
    if schedule.part.is_none() {
        let unused = writer.keying.mask.check_used(&animations).err();
        outcome.warnings.extend(unused.map(|error| Note::new(error.kind(), error.sentence())));
        outcome.stale = stale::find(workspace, &method, &call);
        // What is still staged is left from runs that were cut short, unless a dataset needs it.
        if !is_dataset(&workspace.root) {
            workspace.clear_staged();
        }
    }
    Ok(())
}
