//! Turns folders of raw motion capture into training data.
//!
//! [`run`] builds a Parquet dataset from a recipe and [`verify`] checks one. [`load_all`] and
//! [`save`] read and write single files as [`Clip`]s.

// The layers, lowest first. A module imports only from those above it.
mod base;

mod math;

mod motion;

mod rig;

mod ik;

mod robot;

mod scene;

mod formats;

mod contact;

mod quality;

mod repair;

mod retarget;

mod augment;

mod twins;

mod features;

mod eval;

mod lint;

mod stages;

mod dataset;

mod output;

mod report;

mod source;

mod pipeline;

mod jobs;

// For the binary and the Python package; not a stable interface.
#[doc(hidden)]
pub mod cli;

// For the crate in python/; not a stable interface.
#[cfg(feature = "python")]
#[doc(hidden)]
pub mod python;

// For `cargo bench`; not a stable interface.
#[cfg(feature = "bench")]
#[doc(hidden)]
pub mod bench;

// For `cargo fuzz`; not a stable interface.
#[cfg(any(test, feature = "fuzz"))]
#[doc(hidden)]
pub mod fuzz;

#[cfg(test)]
mod reference;

#[cfg(any(test, feature = "fuzz"))]
#[cfg_attr(not(test), allow(dead_code))]
mod testing;

pub use base::{Error, Note, Result};
pub use jobs::{RunOptions, RunSummary, SaveOptions, load_all, run, save, save_with, verify};
pub use motion::Clip;
/// The version whose arrays a [`Clip`] gives.
pub use ndarray;
