//! The native half of the Python package: Python objects in, arrays out.

mod arrays;
mod clip;
mod command;
mod compare;
mod dataset;
mod errors;
mod files;
mod inbetween;
mod interrupt;
mod pickle;
mod run;
mod stages;
mod sweep;
mod values;
mod view;
mod windows;

use pyo3::prelude::*;

/// Fills the module `posemill._native`.
pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    arrays::register(module)?;
    clip::register(module)?;
    command::register(module)?;
    compare::register(module)?;
    dataset::register(module)?;
    errors::register(module)?;
    files::register(module)?;
    inbetween::register(module)?;
    pickle::register(module)?;
    run::register(module)?;
    stages::register(module)?;
    sweep::register(module)?;
    view::register(module)?;
    windows::register(module)?;
    Ok(())
}
