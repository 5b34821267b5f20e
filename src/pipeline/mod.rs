//! From a recipe to a dataset: plan the tasks, build those that are stale, publish the result.

mod build;
mod clip_files;
mod commit;
mod crew;
mod export;
mod finish;
mod history;
mod inputs;
mod large;
mod measures;
mod mill;
mod ordered;
mod plan;
mod privacy;
mod publish;
mod receipt;
mod recipe;
mod remote;
mod report;
mod rules;
mod run;
#[cfg(feature = "python")]
pub(crate) mod single;
mod split;
mod stage_files;
mod stamp;
mod table;
mod workspace;

pub(crate) use export::{ClipFile, Exported, StaleFile, StaleReason, Writer, export, gather};
pub(crate) use inputs::{Input, Reading, discover, glob};
pub(crate) use ordered::pool;
pub(crate) use plan::BUILD;
pub(crate) use recipe::{Recipe, label_pattern, resolve};
pub(crate) use rules::Rule;
pub(crate) use run::{Monitor, Outcome, Part, Schedule, run};
pub(crate) use stage_files::StageFiles;
pub(crate) use workspace::{Workspace, recall};
#[cfg(feature = "python")]
pub(crate) use {
    remote::{Executor, Take, carry_out},
    run::run_on,
};
