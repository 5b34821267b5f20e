//! Tests through `conform`, on rigs built in code and on real files.

mod animals;
pub(crate) mod beast;
mod builtin;
mod corpus;
pub(crate) mod figure;
pub(crate) mod loose;
mod mending;
mod profiles;
mod roles;
mod space;

use crate::motion::Clip;

fn has_note(clip: &Clip, code: &str) -> bool {
    clip.notes().iter().any(|note| note.code() == code)
}
