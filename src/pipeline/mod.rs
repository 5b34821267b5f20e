//! From a recipe to a dataset: plan the tasks, build those that are stale, publish the result.

mod build;
mod clip_files;
mod commit;
mod export;
mod finish;
mod history;
mod measures;
mod plan;
mod privacy;
mod process;
mod publish;
mod receipt;
mod recipe;
mod remote;
mod report;
mod run;
mod scheduler;
#[cfg(feature = "python")]
pub(crate) mod single;
mod split;
mod workspace;

pub(crate) use export::{ClipFile, Exported, StaleFile, StaleReason, Writer, export, gather};
pub(crate) use plan::BUILD;
pub(crate) use recipe::{Recipe, label_pattern};
pub(crate) use run::{Outcome, Part, Schedule, run};
pub(crate) use workspace::{Workspace, read_json};
#[cfg(feature = "python")]
pub(crate) use {
    remote::{Executor, Take, execute_task},
    run::run_on,
};
