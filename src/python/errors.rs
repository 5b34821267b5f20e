//! Errors as Python's exceptions, whose classes are in `posemill._errors`.

use pyo3::prelude::*;

use crate::base::{Class, Code, Error};

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        Python::attach(|py| {
            let fields = (error.code(), error.message(), error.file(), error.line());
            py.import("posemill._errors")
                .and_then(|module| module.call_method1("error", fields))
                .map_or_else(|failure| failure, Self::from_value)
        })
    }
}

/// The name of the exception class that goes with a code.
#[pyfunction]
fn error_class(code: &str) -> &'static str {
    match Code::named(code).map_or(Class::Input, |code| code.entry().class) {
        Class::Input => "InputError",
        Class::Recipe => "RecipeError",
        Class::Dataset => "DatasetError",
        Class::Output => "OutputError",
        Class::Other => "Error",
    }
}

pub(super) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(error_class, module)?)
}
