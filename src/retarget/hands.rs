//! Bringing hands, and the tips of other chains, to where the source has them.

use super::report::Miss;
use super::{JointMap, Options, Rig, StatedMap};
use crate::motion::Clip;

pub(super) fn reach(
    _source: &Clip,
    _clip: &mut Clip,
    _rig: &Rig,
    _map: &JointMap,
    _stated: &StatedMap,
    _options: &Options,
) -> Vec<Miss> {
    Vec::new()
}
