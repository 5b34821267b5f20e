//! Pages for people. Each is one HTML file that needs no network.

mod compare;
pub(crate) mod comparison;
mod figure;
mod inbetween;
mod page;
mod playback;
mod plot;
mod retarget;
pub(crate) mod run;
mod scatter;
pub(crate) mod scores;
mod strip;
pub(crate) mod sweep;
mod view;

pub(crate) use compare::ComparePage;
pub(crate) use inbetween::InbetweenPage;
pub(crate) use page::{digits, render};
pub(crate) use playback::{Show, Track};
pub(crate) use retarget::{RetargetPage, RetargetedClip};
pub(crate) use strip::Strip;
pub(crate) use view::{Excerpt, ViewPage};
