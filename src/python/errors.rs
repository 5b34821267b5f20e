//! Errors as Python's exceptions, whose classes are in `posemill._errors`.

use pyo3::prelude::*;

use crate::base::Error;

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
