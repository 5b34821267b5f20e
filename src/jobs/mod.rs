//! One function for each command: paths in, a typed result out.

mod actions;
mod compare;
mod convert;
mod explore;
mod inbetween;
mod inspect;
mod lint;
mod page;
mod recipe;
mod retarget;
mod run;
mod sweep;
pub(crate) mod text;
mod verify;
mod view;

pub(crate) use actions::{Assess, Assessed};
#[cfg(feature = "python")]
pub(crate) use compare::compare_monitored;
pub(crate) use compare::{
    BlindOptions, BlindStudy, Combined, CompareOptions, CompareResult, answers, blind, compare,
};
pub(crate) use convert::{Conversion, ConvertOptions, Converted, convert};
pub use convert::{SaveOptions, load_all, save, save_with};
pub(crate) use explore::{ExploreOptions, Explorer};
#[cfg(feature = "python")]
pub(crate) use inbetween::inbetween_benchmark;
pub(crate) use inbetween::{InbetweenOptions, InbetweenResult, inbetween};
pub(crate) use inspect::{
    ClipFacts, DatasetFacts, FolderFacts, Inspection, RigFacts, RobotFacts, inspect,
};
pub(crate) use lint::{LintOptions, LintResult, lint};
#[cfg(feature = "python")]
pub(crate) use page::save_page;
pub(crate) use recipe::{Recipes, recipes};
pub(crate) use retarget::{
    ClipResult, MapResult, RetargetOptions, RetargetResult, TRAINING_FPS, retarget,
};
pub(crate) use run::run_monitored;
pub use run::{RunOptions, RunSummary, run};
pub(crate) use sweep::{SweepOptions, SweepResult, read_plan, sweep};
pub(crate) use verify::Verification;
pub use verify::verify;
#[cfg(feature = "python")]
pub(crate) use view::Selection;
pub(crate) use view::{ViewOptions, Viewed, view};
