//! A model of a foot's sole, and its stances.

use std::ops::Range;

use crate::contact::stance::MIN_SWING_S;
use crate::contact::{FootTrack, HEEL, TOE};
use crate::ik::Limb;
use crate::math::stats::median;
use crate::math::{Quat, Vec3, joined_runs};
use crate::motion::{Clip, ContactPoint, Contacts, Side};

/// L from under the ankle back to where a heel strikes. No skeleton has a joint there.
const HEEL_BACK: f32 = 0.06;
/// L from ball to tip in a foot that has no toes of its own.
const TOES: f32 = 0.07;
/// L. The swing begins once heel and ball are both this far from where they were planted.
const ROLLING: f32 = 0.01;
/// The ankle's height over the toe, in L, for a foot that never stands flat in the clip.
const USUAL_RISE: f32 = 0.07;
/// L from ankle up to hips under which a body lies or sits on the ground, and is not on its soles.
const ON_FEET: f32 = 0.3;
/// L. A foot that shuffles farther than this may be on something else, so it starts a new stance.
const MAX_SHUFFLE: f32 = 0.4;

/// The first two points, heel and ball, bear weight. A third is the tip of the toes.
pub(super) const WEIGHT_BEARING: usize = 2;

/// A point that touches a surface when it is `radius` metres from it.
pub(super) struct SolePoint {
    joint: usize,
    /// In the joint's space.
    offset: Vec3,
    pub(super) radius: f32,
    pub(super) path: Vec<Vec3>,
}

impl SolePoint {
    fn new(clip: &Clip, joint: usize, offset: Vec3, radius: f32) -> Self {
        let mut point = Self { joint, offset, radius, path: Vec::new() };
        point.path = point.path_in(clip);
        point
    }

    pub(super) fn path_in(&self, clip: &Clip) -> Vec<Vec3> {
        let Self { joint, offset, .. } = *self;
        clip.point_path(&ContactPoint { name: String::new(), joint, offset })
    }

    pub(super) fn height(&self, frame: usize) -> f32 {
        self.path[frame].y - self.radius
    }
}

/// A stretch in which a foot touches something, in world space.
pub(super) struct Stance {
    pub(super) frames: Range<usize>,
    /// The middle one of the frames in which the foot is flattest and stillest.
    pub(super) middle: usize,
    /// The height of what it stands on.
    pub(super) level: f32,
    /// The normal of what it stands on.
    pub(super) up: Vec3,
}

pub(super) struct Sole {
    pub(super) side: Side,
    pub(super) leg: Limb,
    pub(super) ankle: Vec<Vec3>,
    pub(super) points: Vec<SolePoint>,
    /// In each frame, whether heel or toe is down and still.
    pub(super) planted: Vec<bool>,
    pub(super) stances: Vec<Stance>,
}

impl Sole {
    /// Stances lie in the frames that are `on_feet`. `toe_height` is the metres from the sole up to
    /// the toe joint.
    pub(super) fn of(
        clip: &Clip,
        side: Side,
        contacts: &Contacts,
        on_feet: &[bool],
        toe_height: f32,
    ) -> Option<Self> {
        let (leg, body) = (Limb::leg(clip, side, None)?, &clip.body);
        let track = FootTrack::of(clip, side, contacts)?;
        let ankle: Vec<Vec3> = clip.path(leg.tip).collect();
        let (mut touching, mut planted, mut flat) = (Vec::new(), Vec::new(), Vec::new());
        for (frame, hips) in clip.path(body.hips).enumerate() {
            let on_feet = on_feet[frame] && hips.y - ankle[frame].y > ON_FEET * body.leg_length;
            let [heel, toe] = [HEEL, TOE].map(|end| on_feet && track.planted[end][frame]);
            touching.push(on_feet && track.touches(frame));
            planted.push(heel || toe);
            flat.push(heel && toe);
        }

        let turns = clip.rotation_path(leg.tip);
        let flattest = |frames: Range<usize>| stillest(frames.filter(|&f| flat[f]), &turns);
        let standing = flattest(0..ankle.len());
        let up = median_direction(standing.iter().map(|&f| turns[f].inverse() * Vec3::y()));
        let points = points(clip, leg.tip, &body.contact_points[track.points[TOE]], up, toe_height);
        let mut foot = Self { side, leg, ankle, points, planted, stances: Vec::new() };

        for span in spans(clip, &touching, &foot.ankle, contacts.ground_velocity) {
            let still: Vec<usize> = span.clone().filter(|&frame| foot.planted[frame]).collect();
            let mut heights: Vec<f32> = still.iter().map(|&frame| foot.height(frame)).collect();
            let Some(level) = median(&mut heights) else { continue };
            let frames = foot.with_roll(clip, contacts, span, [still[0], still[still.len() - 1]]);
            let flat = flattest(frames.clone());
            let up = up.and_then(|up| median_direction(flat.iter().map(|&f| turns[f] * up)));
            let middle = *flat.get(flat.len() / 2).unwrap_or(&still[still.len() / 2]);
            foot.stances.push(Stance { frames, middle, level, up: up.unwrap_or(Vec3::y()) });
        }
        Some(foot)
    }

    /// Extends the planted frames `first..=last`, within `span`, while the heel or ball stays put.
    fn with_roll(
        &self,
        clip: &Clip,
        contacts: &Contacts,
        span: Range<usize>,
        [first, last]: [usize; 2],
    ) -> Range<usize> {
        let rolls = |frame: usize, from: usize| {
            let seconds = ((frame as f64 - from as f64) / clip.fps()) as f32;
            self.points[..WEIGHT_BEARING].iter().any(|SolePoint { path, .. }| {
                let slip = path[frame] - path[from] - contacts.ground_velocity * seconds;
                slip.xz().norm() < ROLLING * clip.body.leg_length
            })
        };
        let before = (span.start..first).rev().take_while(|&f| rolls(f, first)).count();
        let after = (last + 1..span.end).take_while(|&f| rolls(f, last)).count();
        first - before..last + 1 + after
    }

    /// The height of the lower end of the sole.
    pub(super) fn height(&self, frame: usize) -> f32 {
        self.points[0].height(frame).min(self.points[1].height(frame))
    }
}

/// The half of `frames` in which the foot turns least, in order. A slow roll also counts as planted.
fn stillest(frames: impl Iterator<Item = usize>, turns: &[Quat]) -> Vec<usize> {
    let turning = |frame: usize| {
        let [before, after] = [frame.saturating_sub(1), (frame + 1).min(turns.len() - 1)];
        (turns[after].coords - turns[before].coords).norm()
    };
    // The bits of a length are in its order, and a tie goes to the earlier frame.
    let keys: Vec<(u32, usize)> = frames.map(|frame| (turning(frame).to_bits(), frame)).collect();
    if keys.is_empty() {
        return Vec::new();
    }
    let last = *keys.clone().select_nth_unstable((keys.len() - 1) / 2).1;
    keys.into_iter().filter(|&key| key <= last).map(|(_, frame)| frame).collect()
}

fn median_direction(directions: impl Iterator<Item = Vec3>) -> Option<Vec3> {
    let directions: Vec<Vec3> = directions.collect();
    let along = |axis: usize| median(&mut directions.iter().map(|v| v[axis]).collect::<Vec<_>>());
    Vec3::new(along(0)?, along(1)?, along(2)?).try_normalize(f32::EPSILON)
}

/// Heel, ball and any tip. `up` is the sole's normal in the ankle's space, if the clip shows it.
fn points(
    clip: &Clip,
    ankle: usize,
    toe: &ContactPoint,
    up: Option<Vec3>,
    toe_height: f32,
) -> Vec<SolePoint> {
    let (skeleton, leg) = (clip.skeleton(), clip.body.leg_length);
    let mut ball = SolePoint::new(clip, toe.joint, toe.offset, toe_height);
    let to_ball =
        clip.world_rotation(0, ankle).inverse() * (ball.path[0] - clip.positions_at(0)[ankle]);
    let back = |up: Vec3| (up * up.dot(&to_ball) - to_ball).try_normalize(f32::EPSILON);
    let heel = if let Some((up, back)) = up.zip(up.and_then(back)) {
        let offset = up * (up.dot(&to_ball) - toe_height) + back * (HEEL_BACK * leg);
        SolePoint::new(clip, ankle, offset, 0.0)
    } else {
        SolePoint::new(clip, ankle, Vec3::zeros(), toe_height + USUAL_RISE * leg)
    };
    if to_ball == Vec3::zeros() {
        ball.radius = heel.radius;
    }
    let child = || skeleton.children(toe.joint).next();
    let tip = skeleton[toe.joint].end_site.or_else(|| Some(skeleton[child()?].offset));
    let made_up = || Some(to_ball - back(up?)? * (TOES * leg));
    let tip = if toe.joint == ankle { made_up() } else { tip };
    let tip = tip.map(|tip| SolePoint::new(clip, toe.joint, tip, 0.0));
    [heel, ball].into_iter().chain(tip).collect()
}

/// The runs of `touching`, joined across short lifts and split during long shuffles.
fn spans(clip: &Clip, touching: &[bool], ankle: &[Vec3], ground: Vec3) -> Vec<Range<usize>> {
    let swing = clip.frames_in(MIN_SWING_S).min(touching.len());
    let place = |frame: usize| (ankle[frame] - ground * (frame as f64 / clip.fps()) as f32).xz();
    let mut spans = Vec::new();
    for Range { mut start, end } in joined_runs(touching, swing) {
        while start < end {
            let has_left = |&frame: &usize| {
                (place(frame) - place(start)).norm() > MAX_SHUFFLE * clip.body.leg_length
            };
            let stop = (start + 1..end).find(has_left).unwrap_or(end);
            spans.push(start..stop);
            start = stop + 2 * swing;
        }
    }
    spans
}
