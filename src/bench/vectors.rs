//! The feature vectors of text-to-motion models, and rotations from their positions.

use super::{Sample, Step};
use crate::formats::npz::vectors::{Layout, SmplMotion};
use crate::ik::fit_positions;
use crate::motion::Clip;
use crate::retarget::{Rig, retarget};
use crate::rig::builtin;

pub(super) fn steps(sample: &Sample) -> Vec<Step<'_>> {
    let on_smpl = |clip: &Clip| {
        let rig = Rig::new(builtin("humanml3d").expect("it is built in"));
        let done = retarget(clip, &rig, &Default::default(), &Default::default());
        let clip = done.expect("humanoid clips").clip;
        clip.world_positions();
        clip
    };
    let clips = move || sample.clips.iter().map(on_smpl);
    let encode = |layout: Layout| {
        let work = move |clip: Clip| SmplMotion::of(&clip).map(|own| layout.encode(&own));
        Step::new(format!("vectors/{}", layout.name()), clips, work)
    };
    let fit = |clip: Clip| {
        fit_positions(&mut clip.skeleton().clone(), &clip.body.roles, clip.world_positions())
    };
    Layout::ALL.map(encode).into_iter().chain([Step::new("vectors/fit", clips, fit)]).collect()
}
