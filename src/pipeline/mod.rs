//! The one engine: plan a recipe's tasks, build those that are stale, and publish them through its sink.

mod build;
mod clip_files;
mod commit;
mod finish;
mod history;
mod layouts;
mod marking;
mod measures;
mod plan;
mod privacy;
mod process;
mod profiles;
mod publish;
mod ready;
mod receipt;
mod recipe;
mod remote;
pub(crate) mod replay;
mod report;
mod run;
mod scales;
mod scheduler;
#[cfg(feature = "python")]
pub(crate) mod single;
mod sink;
mod split;
mod step;
mod worker;
mod workspace;

pub(crate) use plan::BUILD;
pub(crate) use ready::ReadyRecipe;
pub(crate) use recipe::{Output, Recipe, StageSpec, label_pattern};
pub(crate) use remote::Executor;
#[cfg(feature = "python")]
pub(crate) use remote::Take;
pub(crate) use run::{Outcome, Part, Schedule, run, run_on};
pub(crate) use sink::{ClipFile, FbxOptions, GlbOptions, Sink, StaleFile, StaleReason, is_model};
#[cfg(feature = "python")]
pub(crate) use worker::execute_task;
pub(crate) use workspace::{Workspace, read_json};
