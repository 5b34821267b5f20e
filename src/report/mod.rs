//! Pages for people. Each is one HTML file that needs no network.

mod page;
mod plot;

pub(crate) use page::render;
