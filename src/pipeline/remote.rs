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

use super::crew::{Crew, own_share};
use super::inputs::{Parcel, PathText, not_shared};
use super::ordered::threads;
use super::plan::{BUILD, Task, fingerprint};
use super::receipt::Receipt;
use super::split::Placements;
use super::workspace::{Workspace, recall};
use super::{Monitor, Recipe};
use crate::dataset::Checksum;
use crate::formats::settings::Settings;
use crate::motion::{Error, Result};

/// Is shown an order's index and its result.
pub(crate) type Take<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Result<()>;

/// Has [`carry_out`] called somewhere else.
pub(crate) trait Executor: Sync {
    /// Returns once `take` has had every order's result, or at the first failure.
    fn execute(&self, orders: Vec<Vec<u8>>, take: Take) -> Result<()>;
}

/// What a run's tasks have in common. It is a file for as long as their results are wanted.
#[derive(Serialize, Deserialize)]
struct Ticket {
    recipe: Value,
    folder: PathText,
    paths: Vec<String>,
    jobs: Option<NonZeroUsize>,
}

/// One task. It is sent compressed, after the name of the build.
#[derive(Serialize, Deserialize)]
struct Order {
    output: PathText,
    /// Its name is new each time, so no executor can answer from a cache.
    ticket: PathText,
    key: Checksum,
    inputs: Parcel,
    placements: Placements,
}

/// Fills in the receipt of each task. `jobs` is a task's threads.
pub(super) fn delegate(
    crew: &Crew,
    executor: &dyn Executor,
    mut stale: Vec<(&Task, &mut Option<Receipt>)>,
    placements: &Placements,
) -> Result<()> {
    let Crew { recipe, workspace, monitor, jobs, .. } = *crew;
    let (output, path) = (absolute(&workspace.root)?, absolute(&workspace.scratch())?);
    let ticket = Ticket {
        recipe: recipe.written.clone(),
        folder: absolute(&recipe.folder)?.as_path().into(),
        paths: recipe.paths.clone(),
        jobs: NonZeroUsize::new(jobs),
    };
    workspace.store(&path, &ticket)?;
    let order = |task: &Task| {
        monitor.proceed()?;
        let order = Order {
            output: output.as_path().into(),
            ticket: path.as_path().into(),
            key: task.key,
            inputs: Parcel::of(task.inputs),
            placements: own_share(placements, task),
        };
        Ok(order.pack())
    };
    let orders = stale.iter().map(|(task, _)| order(task)).collect::<Result<_>>();
    let done = orders.and_then(|orders| {
        executor.execute(orders, &mut |index, result| {
            let (task, receipt) = &mut stale[index];
            **receipt = Some(accept(result, task, workspace)?);
            monitor.advance(task.bytes());
            Ok(())
        })
    });
    drop(fs::remove_file(path));
    done
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(Path::new(".").join(path)).map_err(|cause| Error::reading(path, &cause))
}

/// The receipt in a worker's answer, if what it wrote can be seen from here.
fn accept(result: &[u8], task: &Task, workspace: &Workspace) -> Result<Receipt> {
    let receipt = serde_json::from_slice::<Receipt>(result).ok();
    let receipt = receipt.filter(|receipt| receipt.task == task.key).ok_or_else(garbled)?;
    let shards = receipt.shards.iter().map(|shard| workspace.pending(&shard.path));
    let files = receipt.files.iter().map(|file| file.waiting(workspace));
    let own = [receipt.records_path(workspace), receipt.signatures_path(workspace)];
    match shards.chain(files).chain(own).find(|path| !path.exists()) {
        Some(path) => Err(not_shared("a worker wrote it, but it cannot be seen here", &path)),
        None => Ok(receipt),
    }
}

/// Builds the task that `order` describes, and returns its receipt.
#[cfg_attr(not(feature = "python"), expect(dead_code))]
pub(crate) fn carry_out(order: &[u8], monitor: &dyn Monitor) -> Result<Vec<u8>> {
    let order = Order::unpack(order)?;
    let (output, path) = (PathBuf::from(order.output), PathBuf::from(order.ticket));
    let ticket: Ticket = recall(&path).ok_or_else(|| {
        not_shared("a worker does not see the run's files in this folder", &output)
    })?;
    let (settings, folder) = (Settings::from_data(ticket.recipe), PathBuf::from(ticket.folder));
    let recipe =
        Recipe::new(&settings, &folder, &ticket.paths, Some(&output)).map_err(|fault| {
            not_shared(
                &format!("a worker cannot follow the recipe ({})", fault.sentence()),
                &folder,
            )
        })?;
    let inputs = order.inputs.open()?;
    let task = Task::new(&inputs, fingerprint(&recipe));
    if task.key != order.key {
        return Err(not_shared("a worker sees other archives, rigs or skeletons", &folder));
    }
    let crew = Crew {
        recipe: &recipe,
        workspace: &Workspace::unlocked(&output),
        monitor: &WhileWanted { ticket: &path, monitor },
        jobs: threads(ticket.jobs, inputs.len()),
        executor: None,
    };
    let receipts = crew.complete(&[task], vec![None], &order.placements)?;
    Ok(serde_json::to_vec(&receipts[0]).expect("plain data has a JSON form"))
}

/// Executors cannot cancel a task that has begun, so it stops itself once its ticket is gone.
struct WhileWanted<'a> {
    ticket: &'a Path,
    monitor: &'a dyn Monitor,
}

impl Monitor for WhileWanted<'_> {
    fn proceed(&self) -> Result<()> {
        if !self.ticket.try_exists().unwrap_or(true) {
            return Err(Error::new("run.stopped", "the run that sent this task has ended"));
        }
        self.monitor.proceed()
    }
}

impl Order {
    fn pack(&self) -> Vec<u8> {
        let json = serde_json::to_vec(self).expect("plain data has a JSON form");
        let packed = zstd::encode_all(&json[..], 0).expect("memory can be read and written");
        [BUILD.as_bytes(), &packed].concat()
    }

    fn unpack(bytes: &[u8]) -> Result<Self> {
        let packed = bytes.strip_prefix(BUILD.as_bytes()).ok_or_else(|| {
            let message = format!(
                "a worker has another build of posemill ({}, build {BUILD}); \
                 install the same wheel everywhere and restart the workers",
                env!("CARGO_PKG_VERSION")
            );
            Error::new("run.other_build", message)
        })?;
        let json = zstd::decode_all(packed).map_err(|_| garbled())?;
        serde_json::from_slice(&json).map_err(|_| garbled())
    }
}

fn garbled() -> Error {
    Error::new("run.executor", "the executor did not pass a task or its result on unchanged")
}
