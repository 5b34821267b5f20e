//! One file for each `op` of a recipe: its options, and a call to the layers below.

mod stage;

pub(crate) use stage::{Annotation, BadOption, Effect, Op, Stage};

/// Every stage. Adding one is a file and a line here.
pub(crate) const OPS: &[Op] = &[];
