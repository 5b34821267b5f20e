//! The shared library that Python imports. Its contents are in `src/python`, where they can use
//! what the crate does not make public.

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    posemill::python::register(module)
}
