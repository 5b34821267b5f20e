//! The sink that writes the one file that the user named. Its clips stay in memory until then.

use std::path::{Path, PathBuf};

use super::{ClipFile, ClipWriter, OnFile};
use crate::base::{Checksum, Code, Error, Result};
use crate::formats::stem;
use crate::motion::Clip;
use crate::output::{Policy, Replace, save_side_file};
use crate::pipeline::plan::Task;
use crate::pipeline::scheduler::Scheduler;
use crate::pipeline::split::Placements;
use crate::pipeline::{Outcome, Schedule, Sink};
use crate::source::Source;

pub(in crate::pipeline) fn write(
    scheduler: &Scheduler,
    source: &Source,
    tasks: &[Task],
    schedule: Schedule,
    outcome: &mut Outcome,
    on_file: OnFile,
) -> Result<()> {
    let recipe = scheduler.recipe;
    let (path, writer) = (&recipe.output.path, &recipe.writers.clips[0]);
    let inputs = super::files_read(recipe, source);
    let policy = Policy::new(Replace::if_told(schedule.force)).sparing(&inputs);
    if writer.holds_many() {
        policy.check_before_work(path)?;
    } else if tasks.len() > 1 {
        let message = "only .glb, .anim.glb and .fbx hold several inputs; for a file each, name a \
                       folder and give `--format`";
        return Err(Error::new(Code::OutputNotGlb, message));
    }

    scheduler.monitor.expect(outcome.input_bytes);
    let unbuilt = tasks.iter().map(|_| None).collect();
    let (mut files, mut clips) = (Vec::new(), Vec::new());
    for receipt in scheduler.complete(tasks, unbuilt, &Placements::new())? {
        for (file, clip) in receipt.findings.clips {
            files.push(file);
            clips.push(clip);
        }
        outcome.add_rejected(receipt.findings.rejected);
    }
    let first_refusal = outcome.rejected.iter().find_map(|rejected| rejected.error.clone());
    if let (Some(error), Sink::File { all_or_nothing: true }) = (first_refusal, recipe.output.sink)
    {
        return Err(error);
    }
    if clips.is_empty() {
        return Ok(());
    }
    if let Some(library) = writer.library(&mut clips)? {
        policy.save(path, &library.bytes)?;
        for ((file, clip), (name, notes)) in files.iter_mut().zip(&clips).zip(library.clips) {
            (file.path, file.animation) = (file_name(path), Some(name));
            (file.frames, file.fps) = (clip.frames() as u64, clip.fps());
            file.notes.extend(notes);
        }
    } else {
        write_each(&mut files, &clips, writer, path, policy)?;
    }
    files.into_iter().for_each(|file| outcome.add_file(file, on_file));
    Ok(())
}

/// Several clips get `_1`, `_2` and so on before the extension. No file is written unless all may be.
fn write_each(
    files: &mut [ClipFile],
    clips: &[Clip],
    writer: &ClipWriter,
    path: &Path,
    policy: Policy,
) -> Result<()> {
    let mut checked = Vec::new();
    for (index, clip) in clips.iter().enumerate() {
        let path =
            if clips.len() == 1 { path.to_owned() } else { numbered(path, writer, index + 1) };
        let written = writer.write(clip).map_err(|error| error.in_file(path.display()))?;
        policy.check(&path, Some(Checksum::of(&written.bytes)))?;
        checked.push((path, written));
    }
    for (file, (path, written)) in files.iter_mut().zip(checked) {
        policy.save(&path, &written.bytes)?;
        file.path = file_name(&path);
        file.notes.extend(written.notes);
        for side_file in &written.side_files {
            file.notes.extend(save_side_file(&path, side_file)?);
        }
    }
    Ok(())
}

fn numbered(path: &Path, writer: &ClipWriter, number: usize) -> PathBuf {
    let mut name = stem(path).file_name().unwrap_or_default().to_owned();
    name.push(format!("_{number}.{}", writer.format.extension));
    path.with_file_name(name)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
