//! Results for people: text tables, and pages that are each one HTML file with no need of a network.

mod actions;
mod blind;
mod compare;
pub(crate) mod comparison;
mod figure;
mod inbetween;
mod packed;
mod page;
mod playback;
mod plot;
mod rejected;
mod retarget;
pub(crate) mod run;
mod scatter;
pub(crate) mod scores;
mod standings;
mod strip;
pub(crate) mod sweep;
pub(crate) mod table;
mod view;

pub(crate) use actions::Actions;
pub(crate) use blind::{BlindPage, BlindPair};
pub(crate) use compare::ComparePage;
pub(crate) use inbetween::InbetweenPage;
pub(crate) use page::{digits, explorer_page};
pub(crate) use playback::{Mark, Show, Track};
pub(crate) use retarget::{RetargetPage, RetargetedClip};
pub(crate) use strip::Strip;
pub(crate) use view::{Excerpt, SERVE, ViewPage};
