//! Retargeting onto a rig that is ready, with foot IK and the report.

use super::stages::prepared;
use super::{Sample, Step};
use crate::retarget::{Options, Rig, StatedMap, retarget};

pub(super) fn steps(sample: &Sample) -> Vec<Step<'_>> {
    let Some(last) = sample.clips.last() else { return Vec::new() };
    let (rig, stated, options) = (Rig::new(last.clone()), StatedMap::default(), Options::default());
    let work = move |clip| retarget(&clip, &rig, &stated, &options).expect("humanoid clips");
    vec![Step::new("retarget/whole", || prepared(sample, Vec::new()), work)]
}
