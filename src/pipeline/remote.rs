//! Having other processes build tasks, over a shared file system.
//!
//! The run holds the output's lock, and workers take none, so a dead or hanging one keeps nobody
//! waiting. That is safe because each file that the run goes on to read is named by its content
//! and put in place by a rename: any number of attempts at a task can only agree.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::plan::{BUILD, Task};
use super::receipt::Receipt;
use super::scheduler::Scheduler;
use super::split::Placements;
use super::workspace::Workspace;
use super::{Recipe, Sink};
use crate::base::{Checksum, Code, Error, Result, resolve};
use crate::rig::Profiles;
use crate::source::{PathText, SerializedInputs, Spec, not_shared};

/// Called with a task's index and its serialized result.
pub(crate) type Take<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<()>;

/// Has `execute_task` called somewhere else.
pub(crate) trait Executor: Sync {
    /// Returns once `take` has had every task's result, or at the first failure.
    fn execute(&self, specs: Vec<Vec<u8>>, take: Take) -> Result<()>;
}

/// What a run's tasks have in common. It is a file for as long as their results are wanted.
#[derive(Serialize, Deserialize)]
pub(super) struct RunSpec {
    pub(super) recipe: Value,
    pub(super) folder: PathText,
    pub(super) paths: Vec<String>,
    pub(super) sink: Sink,
    pub(super) profiles: Profiles,
    pub(super) jobs: Option<NonZeroUsize>,
}

/// One task. It is sent compressed, after the name of the build.
#[derive(Serialize, Deserialize)]
pub(super) struct TaskSpec {
    pub(super) output: PathText,
    /// Its name is new each time, so no executor can answer from a cache.
    pub(super) run_spec: PathText,
    pub(super) key: Checksum,
    pub(super) inputs: SerializedInputs,
    pub(super) placements: Placements,
}

/// Fills in the receipt of each task.
pub(super) fn delegate(
    executor: &dyn Executor,
    scheduler: &Scheduler,
    mut stale: Vec<(&Task, &mut Option<Receipt>)>,
    placements: &Placements,
) -> Result<()> {
    let Scheduler { recipe, workspace, monitor, profiles, jobs, .. } = *scheduler;
    let (output, path) = (absolute(&workspace.root)?, absolute(&workspace.scratch())?);
    let run_spec = RunSpec {
        recipe: recipe.written.clone(),
        folder: absolute(&recipe.folder)?.as_path().into(),
        paths: recipe
            .inputs
            .iter()
            .map(|input| absolute_name(input, recipe))
            .collect::<Result<_>>()?,
        sink: recipe.output.sink,
        profiles: profiles.clone(),
        jobs: NonZeroUsize::new(jobs),
    };
    workspace.write_json_synced(&path, &run_spec)?;
    let spec = |task: &Task| {
        monitor.proceed()?;
        let spec = TaskSpec {
            output: output.as_path().into(),
            run_spec: path.as_path().into(),
            key: task.key,
            inputs: SerializedInputs::of(task.inputs),
            placements: own_share(placements, task),
        };
        Ok(spec.pack())
    };
    let specs = stale.iter().map(|(task, _)| spec(task)).collect::<Result<_>>();
    let done = specs.and_then(|specs| {
        executor.execute(specs, &mut |index, result| {
            let (task, receipt) = &mut stale[index];
            **receipt = Some(accept(result, task, workspace)?);
            monitor.advance(task.bytes());
            Ok(())
        })
    });
    drop(fs::remove_file(path));
    done
}

/// A worker has another working folder, and it opens the datasets among these for their labels.
pub(super) fn absolute_name(input: &Spec, recipe: &Recipe) -> Result<String> {
    Ok(absolute(&resolve(&recipe.paths_folder, input.name().as_ref()))?.display().to_string())
}

pub(super) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(Path::new(".").join(path)).map_err(|cause| Error::reading(path, &cause))
}

/// The receipt in a worker's answer, if what it wrote can be seen from here.
fn accept(result: &[u8], task: &Task, workspace: &Workspace) -> Result<Receipt> {
    let receipt = serde_json::from_slice::<Receipt>(result).ok();
    let mut receipt = receipt.filter(|receipt| receipt.task == task.key).ok_or_else(garbled)?;
    if !receipt.is_intact(workspace) {
        return Err(not_shared("what a worker wrote cannot be seen here", &workspace.root));
    }
    Ok(receipt)
}

impl TaskSpec {
    fn pack(&self) -> Vec<u8> {
        let json = serde_json::to_vec(self).expect("plain data has a JSON form");
        let packed = zstd::encode_all(&json[..], 0).expect("memory can be read and written");
        [BUILD.as_bytes(), &packed].concat()
    }

    pub(super) fn unpack(bytes: &[u8]) -> Result<Self> {
        let packed = bytes.strip_prefix(BUILD.as_bytes()).ok_or_else(|| {
            let message = format!(
                "a worker has another build of posemill ({}, build {BUILD}); \
                 install the same wheel everywhere and restart the workers",
                env!("CARGO_PKG_VERSION")
            );
            Error::new(Code::RunOtherBuild, message)
        })?;
        let json = zstd::decode_all(packed).map_err(|_| garbled())?;
        serde_json::from_slice(&json).map_err(|_| garbled())
    }
}

fn garbled() -> Error {
    Error::new(Code::RunExecutor, "the executor did not pass a task or its result on unchanged")
}

/// The entries of `placements` that may be clips of `task`.
fn own_share(placements: &Placements, task: &Task) -> Placements {
    let clips_of = |id: &String| {
        let animations = placements.range(format!("{id}#")..format!("{id}$"));
        placements.get_key_value(id).into_iter().chain(animations)
    };
    task.inputs
        .iter()
        .flat_map(|input| clips_of(&input.id))
        .map(|(id, placement)| (id.clone(), placement.clone()))
        .collect()
}
