//! Pages for people. Each is one HTML file that needs no network.

mod figure;
mod page;
mod playback;
mod plot;
mod strip;
mod view;

pub(crate) use page::render;
pub(crate) use playback::{Show, Track};
pub(crate) use strip::Strip;
pub(crate) use view::{Excerpt, ViewPage};
