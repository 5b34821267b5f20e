//! The native half of the Python package: Python objects in, arrays out.

mod command;
mod interrupt;

use pyo3::prelude::*;

/// Fills the module `posemill._native`.
pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    command::register(module)?;
    Ok(())
}
