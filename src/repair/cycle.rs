//! Closing a clip into a cycle, by offsets that fade away on either side of the seam.

use std::ops::Range;

use crate::math::{Sample, Vec3, smoothstep};
use crate::motion::Clip;

/// The velocity at each end takes three frames, and one more may be dropped.
pub(crate) const MIN_FRAMES: usize = 7;
/// Seconds over which a difference in velocity fades. Any longer and it would bend the pose.
const VELOCITY_FADE_S: f32 = 0.15;
/// Seconds. Converts a velocity error to a pose error in the cost of a seam.
const LOOK_AHEAD_S: f32 = 0.1;
/// L over the ground in one cycle. Any less is drift, and is closed like the rest of the pose.
const MIN_TRAVEL: f32 = 0.25;
/// Frames tried at each end in a search, which tries every pair.
const MAX_CANDIDATES: usize = 400;

/// Which frame corresponds to frame 0 of the next cycle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Seam {
    /// As in most game clips. Played in a loop, that frame is seen twice.
    LastFrame,
    AfterLastFrame,
}

/// A channel's start minus its end, in radians or metres, and in those per frame.
#[derive(Clone, Copy)]
struct Gap {
    pose: Vec3,
    velocity: Vec3,
}

impl Gap {
    /// Fits a parabola to three frames at each end, so a smooth cycle has almost no gap.
    fn of<V: Sample>(at: impl Fn(usize) -> V, frames: &Range<usize>, seam: Seam) -> Self {
        let (first, last) = (frames.start, frames.end - 1);
        let [next, after] = [1, 2].map(|step| at(first + step).since(at(first)));
        let [previous, before] = [1, 2].map(|step| at(last - step).since(at(last)));
        let (mut end, mut arriving) = (at(last), before * 0.5 - previous * 2.0);
        if seam == Seam::AfterLastFrame {
            let acceleration = before - previous * 2.0;
            end = end.moved(arriving + acceleration * 0.5);
            arriving += acceleration;
        }
        Self { pose: at(first).since(end), velocity: next * 2.0 - after * 0.5 - arriving }
    }
}

fn rotation_gaps(clip: &Clip, frames: Range<usize>, seam: Seam) -> impl Iterator<Item = Gap> + '_ {
    let at = move |joint: usize| move |frame| clip.poses().rotations_at(frame)[joint];
    (0..clip.skeleton().len()).map(move |joint| Gap::of(at(joint), &frames, seam))
}

/// The largest difference across the seam of any joint, in degrees and in degrees a second.
pub(crate) fn mismatch(clip: &Clip, seam: Seam) -> [f32; 2] {
    let sizes = rotation_gaps(clip, 0..clip.frames(), seam)
        .map(|gap| [gap.pose.norm(), gap.velocity.norm() * clip.fps() as f32]);
    sizes.fold([0.0_f32; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]).map(f32::to_degrees)
}

/// The range that loops best. Each end loses at most `search_s`, and at most a third of the clip.
pub(crate) fn best_cycle(clip: &Clip, search_s: f32) -> (Range<usize>, Seam) {
    let frames = clip.frames();
    let reach = clip.frames_in(search_s).min(frames / 3).min((frames - MIN_FRAMES) / 2);
    let cuts = (0..=reach).step_by(reach / MAX_CANDIDATES + 1);
    let ahead = LOOK_AHEAD_S * clip.fps() as f32;
    let cost = |kept: &Range<usize>, seam| -> f32 {
        let gaps = rotation_gaps(clip, kept.clone(), seam);
        gaps.map(|gap| gap.pose.norm_squared() + (gap.velocity * ahead).norm_squared()).sum()
    };
    let ranges = cuts.clone().flat_map(|lead| cuts.clone().map(move |tail| lead..frames - tail));
    // Of equal seams the first wins, so a still clip keeps every frame.
    let seams = [Seam::AfterLastFrame, Seam::LastFrame];
    let tried = ranges.flat_map(|kept| seams.map(|seam| (cost(&kept, seam), kept.clone(), seam)));
    let best = tried.min_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or((0..frames, seams[0]), |(_, kept, seam)| (kept, seam))
}

/// Makes the seam's frame equal the first, and returns the travel that is kept between the two,
/// in world space. `clip` has at least [`MIN_FRAMES`].
pub(crate) fn close(clip: &mut Clip, seam: Seam, fade_s: f32, weight: f32) -> Vec3 {
    let all = 0..clip.frames();
    let period = all.end - usize::from(seam == Seam::LastFrame);
    let span = |seconds: f32| clip.frames_in(seconds).clamp(2, period / 2) as f32;
    let fade = Fade { period, pose: span(fade_s), velocity: span(VELOCITY_FADE_S), weight };

    let turns: Vec<Gap> = rotation_gaps(clip, all.clone(), seam).collect();
    let shift =
        |slot: usize| Gap::of(|frame| clip.poses().translations_at(frame)[slot], &all, seam);
    let mut shifts: Vec<Gap> = (0..clip.poses().translated_joints().len()).map(shift).collect();
    let travel = take_out_travel(clip, &mut shifts);

    let poses = clip.poses_mut();
    fade.apply(&mut poses.rotations, &turns);
    fade.apply(&mut poses.translations, &shifts);
    poses.make_continuous();
    travel
}

/// Removes the horizontal travel from the gap of the joint that carries the hips furthest, so that
/// closing the cycle keeps it. Returns that travel.
fn take_out_travel(clip: &Clip, shifts: &mut [Gap]) -> Vec3 {
    let way = |joint: usize| {
        let (slot, above) = (clip.poses().slot(joint)?, clip.parent_rotation(0, joint));
        let back = above * shifts[slot].pose;
        Some((slot, above, Vec3::new(-back.x, 0.0, -back.z)))
    };
    let ways = clip.skeleton().ancestors(clip.body.hips).filter_map(way);
    let longest = ways.max_by(|a, b| a.2.norm().total_cmp(&b.2.norm()));
    match longest.filter(|way| way.2.norm() >= MIN_TRAVEL * clip.body.leg_length) {
        Some((slot, above, travel)) => {
            shifts[slot].pose += above.inverse() * travel;
            travel
        }
        None => Vec3::zeros(),
    }
}

/// Lengths in frames.
struct Fade {
    period: usize,
    pose: f32,
    velocity: f32,
    weight: f32,
}

impl Fade {
    /// Each end takes half of the correction, which decays as a cubic.
    fn apply<V: Sample>(&self, values: &mut [V], gaps: &[Gap]) {
        for (frame, values) in values.chunks_exact_mut(gaps.len()).enumerate() {
            let is_head = 2 * frame < self.period;
            let away = if is_head { frame } else { self.period - frame } as f32;
            if away >= self.pose.max(self.velocity) {
                continue;
            }
            let level = (1.0 - smoothstep(away / self.pose)) * if is_head { -1.0 } else { 1.0 };
            let left = (1.0 - away / self.velocity).max(0.0);
            for (value, gap) in values.iter_mut().zip(gaps) {
                let offset = gap.pose * level - gap.velocity * (away * left * left);
                *value = value.moved(offset * (0.5 * self.weight));
            }
        }
    }
}
