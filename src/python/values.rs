//! Python's plain data to JSON values and back, so that options and results are defined once.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};

use crate::base::{Code, Error};
use crate::formats::settings::Settings;

/// Levels of nesting. Far more than any recipe has, and it stops a list that holds itself.
const DEEPEST: usize = 32;

/// Numbers from one iterable. Far more than any option takes, and it stops an endless generator.
const MOST_NUMBERS: usize = 100_000;

/// Takes what JSON can hold, and also paths, tuples, any mapping, any iterable of numbers, and
/// NumPy's scalars and arrays.
pub(super) fn from_python(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    value_at(object, &[])
}

/// Keyword arguments or a dict as a table of options.
pub(super) fn table(object: &Bound<'_, PyAny>) -> PyResult<Map<String, Value>> {
    parse(object)
}

/// Reads options with the checks and suggestions that a recipe gets.
pub(super) fn parse<T: DeserializeOwned>(object: &Bound<'_, PyAny>) -> PyResult<T> {
    Ok(Settings::from_data(Value::Null).parse("", from_python(object)?)?)
}

/// What `json.loads` makes of `--json`'s text, down to the digits of a float32.
pub(super) fn to_python<'py>(
    py: Python<'py>,
    value: &impl Serialize,
) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(value)
        .map_err(|cause| Error::writing("the result".as_ref(), &cause.into()))?;
    py.import("json")?.call_method1("loads", (text,))
}

fn value_at(object: &Bound<'_, PyAny>, place: &[String]) -> PyResult<Value> {
    let refuse = |problem: &str| -> PyErr {
        let key =
            if place.is_empty() { "the value".into() } else { format!("`{}`", place.join(".")) };
        Error::new(Code::SettingsBadValue, format!("{key} {problem}")).into()
    };
    let below = |step: String, item: &Bound<'_, PyAny>| value_at(item, &[place, &[step]].concat());
    if place.len() > DEEPEST {
        Err(refuse("is nested too deeply"))
    } else if object.is_none() {
        Ok(Value::Null)
    } else if object.is_instance_of::<PyBool>() {
        Ok(object.is_truthy()?.into())
    } else if object.is_instance_of::<PyInt>() {
        let whole = object.extract::<u64>().map(Value::from);
        whole
            .or_else(|_| object.extract::<i64>().map(Value::from))
            .map_err(|_| refuse("is too large"))
    } else if object.is_instance_of::<PyFloat>() {
        let number = Number::from_f64(object.extract()?);
        number.map(Value::Number).ok_or_else(|| refuse("must be finite"))
    } else if object.is_instance_of::<PyString>() || object.hasattr("__fspath__")? {
        let text = object.extract::<PathBuf>()?.into_os_string().into_string();
        text.map(Value::String).map_err(|_| refuse("is not valid Unicode"))
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        object
            .try_iter()?
            .enumerate()
            .map(|(index, item)| below(index.to_string(), &item?))
            .collect()
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        let mut table = Map::new();
        for item in mapping.items()? {
            let key: String =
                item.get_item(0)?.extract().map_err(|_| refuse("has a key that is not text"))?;
            table.insert(key.clone(), below(key, &item.get_item(1)?)?);
        }
        Ok(table.into())
    } else if let Some(plain) = without_numpy(object)? {
        value_at(&plain, place)
    } else if let Some(numbers) = numbers_in(object)? {
        if numbers.len() > MOST_NUMBERS {
            return Err(refuse(&format!("has more than {MOST_NUMBERS} numbers")));
        }
        value_at(&numbers, place)
    } else {
        let kind = object.get_type().name()?;
        Err(refuse(&format!("cannot be a {kind}; use text, a path, a number, a list or a dict")))
    }
}

/// What a range or the like yields, up to one past [`MOST_NUMBERS`], if it is all numbers.
///
/// Not text, since a set of it comes in another order in each process.
fn numbers_in<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyList>>> {
    let Ok(items) = object.try_iter() else { return Ok(None) };
    if object.is_instance_of::<PyBytes>() {
        return Ok(None);
    }
    let numbers = PyList::empty(object.py());
    for item in items.take(MOST_NUMBERS + 1) {
        let item = item?;
        if item.extract::<f64>().is_err() {
            return Ok(None);
        }
        numbers.append(item)?;
    }
    Ok(Some(numbers))
}

/// A NumPy scalar or array as Python's own numbers and lists, where it has such a form.
fn without_numpy<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
    if !object.hasattr("tolist")? {
        return Ok(None);
    }
    let plain = object.call_method0("tolist")?;
    Ok((!plain.hasattr("tolist")?).then_some(plain))
}
