//! Building one task that another process sent.

use std::path::{Path, PathBuf};

use super::Recipe;
use super::plan::{Task, method_checksum};
use super::remote::{RunSpec, TaskSpec};
use super::scheduler::Scheduler;
use super::workspace::{Workspace, read_json};
use crate::base::{Code, Error, Monitor, Result, threads};
use crate::formats::settings::Settings;
use crate::source::{Spec, not_shared};

/// Builds the task that `spec` describes, and returns its receipt.
#[cfg_attr(not(feature = "python"), expect(dead_code))]
pub(crate) fn execute_task(spec: &[u8], monitor: &dyn Monitor) -> Result<Vec<u8>> {
    let spec = TaskSpec::unpack(spec)?;
    let (output, path) = (PathBuf::from(spec.output), PathBuf::from(spec.run_spec));
    let run_spec: RunSpec = read_json(&path).ok_or_else(|| {
        not_shared("a worker does not see the run's files in this folder", &output)
    })?;
    let (settings, folder) = (Settings::from_data(run_spec.recipe), PathBuf::from(run_spec.folder));
    let recipe = Recipe::for_sink(
        &settings,
        &folder,
        Spec::paths(run_spec.paths),
        Some(&output),
        run_spec.sink,
    )
    .map_err(|fault| {
        not_shared(&format!("a worker cannot follow the recipe ({})", fault.sentence()), &folder)
    })?;
    let inputs = spec.inputs.open()?;
    let task = Task::new(&inputs, &recipe, method_checksum(&recipe));
    if task.key != spec.key {
        return Err(not_shared("a worker sees other archives, rigs or skeletons", &folder));
    }
    let scheduler = Scheduler {
        recipe: &recipe,
        workspace: &Workspace::unlocked(&output),
        monitor: &WhileWanted { run_spec: &path, monitor },
        profiles: &run_spec.profiles,
        jobs: threads(run_spec.jobs, inputs.len()),
        executor: None,
    };
    let receipts = scheduler.complete(&[task], vec![None], &spec.placements)?;
    Ok(serde_json::to_vec(&receipts[0]).expect("plain data has a JSON form"))
}

/// Executors cannot cancel a task that has begun, so it stops itself once the run's spec is gone.
struct WhileWanted<'a> {
    run_spec: &'a Path,
    monitor: &'a dyn Monitor,
}

impl Monitor for WhileWanted<'_> {
    fn proceed(&self) -> Result<()> {
        if !self.run_spec.try_exists().unwrap_or(true) {
            return Err(Error::new(Code::RunStopped, "the run that sent this task has ended"));
        }
        self.monitor.proceed()
    }
}
