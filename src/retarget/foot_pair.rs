//! A foot of the source beside the same foot of the target, both at the target's scale.

use crate::contact::{FootTrack, HEEL, TOE};
use crate::math::stats::median;
use crate::motion::{Clip, Contacts, Side};

/// Both tracks have the source's contacts.
pub(super) struct FootPair {
    pub(super) source: FootTrack,
    pub(super) target: FootTrack,
    /// The heel point's height over the toe when the foot is flat: the source's, then the target's.
    ankle_heights: [f32; 2],
}

/// A pair for each foot that both bodies have. `contacts` are the source's.
pub(super) fn foot_pairs(
    source: &Clip,
    contacts: Option<&Contacts>,
    target: &Clip,
) -> Vec<FootPair> {
    let scale = target.body.leg_length / source.body.leg_length;
    let pair = |side| FootPair::of(FootTrack::of(source, side, contacts?)?, scale, target);
    Side::BOTH.into_iter().filter_map(pair).collect()
}

impl FootPair {
    fn of(mut source: FootTrack, scale: f32, target: &Clip) -> Option<Self> {
        source.paths.iter_mut().flatten().for_each(|at| *at *= scale);
        source.ground_step *= scale;
        let mut target = source.in_clip(target)?;
        if [&source, &target].iter().any(|foot| foot.points[HEEL] == foot.points[TOE]) {
            // If either foot has no toe, only the ankles can be compared.
            for foot in [&mut source, &mut target] {
                foot.paths[TOE] = foot.paths[HEEL].clone();
                foot.planted[TOE] = foot.planted[HEEL].clone();
            }
        }
        let ankle_heights = [&source, &target].map(|foot| {
            let [heel, toe] = &foot.touching;
            let flat = (0..heel.len()).filter(|&frame| heel[frame] && toe[frame]);
            median(&mut flat.map(|frame| -foot.bone(frame).y).collect::<Vec<_>>()).unwrap_or(0.0)
        });
        Some(Self { source, target, ankle_heights })
    }

    /// How far the lower end of the target's sole is below the source's, in metres.
    pub(super) fn depth(&self, frame: usize) -> f32 {
        let [source, target] = self.heights(frame).map(|[heel, toe]| heel.min(toe));
        source - target
    }

    /// How far the heel is raised over the toe: the source's, then the target's.
    pub(super) fn heel_lifts(&self, frame: usize) -> [f32; 2] {
        self.heights(frame).map(|[heel, toe]| heel - toe)
    }

    /// The heights of the sole under heel and toe.
    fn heights(&self, frame: usize) -> [[f32; 2]; 2] {
        [(&self.source, self.ankle_heights[0]), (&self.target, self.ankle_heights[1])]
            .map(|(foot, ankle)| [foot.paths[HEEL][frame].y - ankle, foot.paths[TOE][frame].y])
    }
}
