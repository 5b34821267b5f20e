//! Turns folders of raw motion capture into training data.
//!
//! A module imports only from those listed before it; `docs/design.md` gives the reasons.

// Groups of modules, lowest layer first.
mod math;

mod motion;

mod rig;

mod formats;

mod contact;

mod repair;

mod stages;

mod pipeline;

mod jobs;

#[cfg(test)]
mod testing;

pub use jobs::load;
pub use motion::{Clip, Error, Note, Result};
