//! Keeping planted feet planted.

use super::report::Miss;
use super::{Options, Rig};
use crate::motion::Clip;

pub(super) fn keep_planted(
    _source: &Clip,
    _clip: &mut Clip,
    _rig: &Rig,
    _options: &Options,
) -> Vec<Miss> {
    Vec::new()
}
