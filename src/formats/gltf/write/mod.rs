//! Writing GLB.

mod binary;
mod pack;
mod repack;

pub(crate) use pack::replace_animations;
