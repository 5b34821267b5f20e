//! The motion in what a pickle holds.

use super::archive::{Archive, Array};
use super::{positions, read_archive};
use crate::base::Result;
use crate::formats::Context;
use crate::formats::pickle::Value;
use crate::motion::RawClip;

pub(in crate::formats) fn read_value(value: Value, context: &Context) -> Result<Vec<RawClip>> {
    let Some(entries) = value.entries() else {
        return positions::read_array(Array::of("array", value.clone(), context.limits), context);
    };
    let members = entries.map(|(key, value)| (key.to_owned(), value.clone())).collect();
    read_archive(&Archive::of(members, context.limits), context)
}
