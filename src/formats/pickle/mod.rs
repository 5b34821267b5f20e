//! Python's pickles, read as data alone. Nothing that a pickle names is imported or run.
#![allow(dead_code)]

mod tensor;
mod value;

use std::io::Read;

pub(crate) use tensor::Tensor;
pub(crate) use value::Value;

use super::{Context, npz};
use crate::base::{Code, Error, Result};
use crate::motion::{Limits, RawClip};

pub(super) fn read(bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    npz::read_value(load(bytes, context.limits)?, context)
}

/// What `pickle.dump`, `joblib.dump` or `torch.save` wrote.
pub(crate) fn load(_bytes: &[u8], _limits: &Limits) -> Result<Value> {
    Err(Error::new(Code::NpzPickle, "this is a pickle, and those are never run"))
}

/// The pickle that follows the header of an npy array of objects.
pub(crate) fn load_from(_reader: impl Read, limits: &Limits) -> Result<Value> {
    load(&[], limits)
}
