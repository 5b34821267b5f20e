//! What holding a foot takes, whatever it is held to: its two ends, its stances, and a shift that
//! fades between them.

use std::ops::Range;

use crate::contact::runs;
use crate::math::{Vec3, ease};
use crate::motion::{Clip, ContactPoint, Side};

/// The places of a foot's two points in a pair. The heel point is the ankle joint.
pub(crate) const HEEL: usize = 0;
pub(crate) const TOE: usize = 1;
/// The share of a foot's own movement under cover of which a hold is given up. Without it holds
/// would add up through a long shuffle.
pub(crate) const RELEASE: f32 = 0.2;
/// L from its goal at which a foot has missed it: about a centimetre.
pub(crate) const MISSED: f32 = 0.012;
/// Seconds. A shorter lift leaves no time to change holds unseen, so the stance goes on through it.
pub(crate) const SHORTEST_SWING_S: f32 = 0.15;

/// What is added to a path in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hold {
    /// Already faded.
    pub(crate) shift: Vec3,
    /// 1 in a stance, and 0 far from any.
    pub(crate) weight: f32,
}

/// The places of heel and toe among the contact points. Both are the heel's if there is no toe.
pub(crate) fn foot_columns(clip: &Clip, side: Side) -> Option<[usize; 2]> {
    let points = &clip.body.contact_points;
    let find = |end: usize| {
        let name = ContactPoint::HUMANOID[2 * side as usize + end];
        points.iter().position(|point| point.name == name)
    };
    let heel = find(HEEL)?;
    let is_apart = |&toe: &usize| {
        points[toe].joint != points[heel].joint || points[toe].offset != Vec3::zeros()
    };
    Some([heel, find(TOE).filter(is_apart).unwrap_or(heel)])
}

/// A hold for each frame. `shifts` gives one for each frame of a stance, which is a run of `down`,
/// and the first and last of them fade over `fade_s` before and after it.
pub(crate) fn hold_stances(
    clip: &Clip,
    down: &[bool],
    fade_s: f32,
    shifts: impl Fn(Range<usize>) -> Vec<Vec3>,
) -> Vec<Hold> {
    let mut holds = vec![Hold::default(); down.len()];
    let mut hold = |frame: usize, by: Vec3, weight: f32| {
        holds[frame].shift += by * weight;
        holds[frame].weight += weight;
    };
    let (stances, fade) = (stances(down, clip.frames_in(SHORTEST_SWING_S)), clip.frames_in(fade_s));
    for (index, stance) in stances.iter().enumerate() {
        let shifts = shifts(stance.clone());
        stance.clone().zip(&shifts).for_each(|(frame, &by)| hold(frame, by, 1.0));

        // Over a short swing one hold fades out just as the next fades in.
        let since = index.checked_sub(1).map_or(fade, |last| stance.start - stances[last].end);
        let until = stances.get(index + 1).map_or(fade, |next| next.start - stance.end);
        for (frame, weight) in (0..stance.start).rev().zip(fading(since.min(fade))) {
            hold(frame, shifts[0], weight);
        }
        for (frame, weight) in (stance.end..down.len()).zip(fading(until.min(fade))) {
            hold(frame, shifts[shifts.len() - 1], weight);
        }
    }
    holds
}

/// The runs of `down`, joined across gaps of fewer than `shortest_swing` frames.
pub(crate) fn stances(down: &[bool], shortest_swing: usize) -> Vec<Range<usize>> {
    let mut stances: Vec<Range<usize>> = Vec::new();
    for run in runs(down) {
        match stances.last_mut() {
            Some(last) if run.start - last.end < shortest_swing => last.end = run.end,
            _ => stances.push(run),
        }
    }
    stances
}

/// Weights for `frames` frames that lead from 1 before the first to 0 after the last.
fn fading(frames: usize) -> impl Iterator<Item = f32> {
    (0..frames).map(move |frame| 1.0 - ease((frame as f32 + 1.0) / (frames as f32 + 1.0)))
}
