//! Methods that need no training.

mod blend;
mod damped_velocity;
mod hermite;
mod interpolation;
mod nearest;
mod retrieval;
#[cfg(test)]
mod tests;
mod zero_velocity;

pub(super) use zero_velocity::hold;

use super::{Method, Training};
use crate::base::Result;

/// Every baseline. Adding one is a file and a line here.
#[rustfmt::skip]
pub(crate) const BASELINES: &[Baseline] = &[
    Baseline { name: "zero_velocity", by_default: true, learns: false, build: zero_velocity::build },
    Baseline { name: "interpolation", by_default: true, learns: false, build: interpolation::build },
    Baseline { name: "damped_velocity", by_default: false, learns: false, build: damped_velocity::build },
    Baseline { name: "hermite", by_default: false, learns: false, build: hermite::build },
    Baseline { name: "retrieval", by_default: false, learns: true, build: retrieval::build },
];

pub(crate) struct Baseline {
    pub(crate) name: &'static str,
    /// Whether it runs when no methods are named.
    pub(crate) by_default: bool,
    /// Whether it looks at the training clips, which are otherwise not kept.
    pub(crate) learns: bool,
    pub(crate) build: for<'a> fn(Training<'a>) -> Built<'a>,
}

type Built<'a> = Result<Box<dyn Method + 'a>>;
