//! The in-betweening benchmark of Harvey et al. (2020), for any skeleton.
//!
//! Lengths are metres, and everything that a method sees or returns is in its window's space.

mod baselines;
mod benchmark;
mod lafan1;
mod method;
mod metrics;
mod outline;
mod predictions;
mod protocol;
mod report;
mod score;
mod spectrum;
mod statistics;
mod window;

pub(crate) use baselines::BASELINES;
pub(crate) use benchmark::{Benchmark, TrainingClips};
pub(crate) use lafan1::{Lafan1, Used};
pub(crate) use method::{Entrant, Method, Prediction, Proceed, Query, Training};
pub(crate) use outline::Outline;
pub(crate) use predictions::{Findings, Predictions};
pub(crate) use protocol::Protocol;
pub(crate) use report::{MethodReport, Metric, Table, Worst, report};
pub(crate) use statistics::Statistics;
pub(crate) use window::Window;

pub(crate) use crate::features::Facing;
