//! Python's pickles, read as data alone. Nothing that a pickle names is imported or run.
//!
//! A pickle is a program for a stack machine. `opcodes` reads it and `machine` follows it, building a
//! `graph` of nodes. The few `globals` that stand for data are imitated, and any other is refused.
//! `tree` then turns the graph into a [`Value`].

mod container;
mod globals;
mod graph;
mod machine;
mod numpy;
mod opcodes;
mod sniff;
mod tensor;
#[cfg(test)]
mod tests;
mod torch;
mod tree;
mod value;

use std::fmt::Display;
use std::io::Read;

pub(crate) use sniff::{is_pickle, shows_motion};
pub(crate) use tensor::Tensor;
pub(crate) use value::Value;

use super::{Context, npz};
use crate::base::{Code, Error, Result};
use crate::motion::{Limits, RawClip};
use machine::Machine;

pub(super) fn read(bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    npz::read_value(load(bytes, context.limits)?, context)
}

/// What `pickle.dump`, `joblib.dump` or `torch.save` wrote.
pub(crate) fn load(bytes: &[u8], limits: &Limits) -> Result<Value> {
    if !bytes.starts_with(container::ZIP) {
        return load_from(container::decompressed(bytes)?, limits);
    }
    let mut machine = Machine::new(limits);
    let root = machine.load_zip(bytes)?;
    tree::of(machine.graph, root)
}

/// A pickle that is not compressed, such as follows the header of an npy array of objects.
pub(crate) fn load_from(reader: impl Read, limits: &Limits) -> Result<Value> {
    let mut machine = Machine::new(limits);
    let root = machine.load_stream(container::read_all(reader, limits)?)?;
    tree::of(machine.graph, root)
}

fn damaged(cause: impl Display) -> Error {
    let message =
        format!("the pickle is damaged or cut short ({cause}); copy or save the file again");
    Error::new(Code::PickleDamaged, message)
}

/// For an object that is more than data.
fn refused(what: impl Display) -> Error {
    let message = format!(
        "the pickle holds {what}, which is not plain data and is never loaded; save only arrays, \
         tensors, numbers, strings, lists and dicts"
    );
    Error::new(Code::PickleObject, message)
}

/// For sound data in a form that is not read.
fn unsupported(what: impl Display, advice: &str) -> Error {
    Error::new(Code::PickleUnsupported, format!("{what}; {advice}"))
}

/// A name from the file, short and printable.
fn quoted(name: &[u8]) -> String {
    const LONGEST_BYTES: usize = 120;
    let shown = String::from_utf8_lossy(&name[..name.len().min(LONGEST_BYTES)]);
    format!("`{}`", shown.escape_debug())
}
