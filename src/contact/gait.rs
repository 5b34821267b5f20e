//! Strikes, lift-offs, cycles and phase.

use std::ops::{Range, RangeInclusive};

use super::detect::fill_gaps;
use super::footfall;
use super::track::Part;
use crate::math::{Vec3, runs};
use crate::motion::{Body, Clip, ContactPoint, Contacts, Cycle, Event, EventKind, Flags, Gait};
use crate::motion::{Role, Side};

/// L from a foot that strikes up to the hips. A person with less crawls, lies or swims.
const ON_FEET: f32 = 0.3;

/// The gait that `contacts` show, or `None` for a body without two feet. An animal's are its hind paws.
/// Two strikes make a cycle only if the seconds between them are in `cycle_s`.
pub(crate) fn gait(
    clip: &Clip,
    contacts: &Contacts,
    cycle_s: &RangeInclusive<f64>,
) -> Option<Gait> {
    let (body, laps) = (&clip.body, Laps::of(clip));
    let feet = [foot(body, Side::Left)?, foot(body, Side::Right)?];
    let is_down = |points: &Vec<usize>| {
        let mut down = laps.unroll(any_touching(&contacts.touching, points));
        // A foot that rolls from toe to heel may have neither down for a frame.
        fill_gaps(&mut down, clip.fps());
        down
    };
    let down = feet.each_ref().map(is_down);
    let fore = Side::BOTH.map(|side| paw(body, side as usize).map(|point| is_down(&vec![point])));
    let mut phase = vec![[Gait::NO_PHASE; 2]; clip.frames()];
    let mut cycles = Vec::new();
    for side in Side::BOTH {
        let (own, other) = (&down[side as usize], &down[side.other() as usize]);
        let fore = fore[side as usize].as_deref().zip(fore[side.other() as usize].as_deref());
        let joint = body.contact_points[feet[side as usize][0]].joint;
        // A foot that is down in frame 0 struck at some unknown time before.
        let stances: Vec<_> = runs(own).filter(|stance| stance.start > 0).collect();
        for pair in stances.windows(2) {
            let (stance, start, end) = (pair[0].clone(), pair[0].start, pair[1].start);
            let duration_s = (end - start) as f64 / clip.fps();
            if !cycle_s.contains(&duration_s) {
                continue;
            }
            let share = |frames: usize| frames as f32 / (end - start) as f32;
            for frame in (start..end).filter(|frame| laps.own.contains(frame)) {
                phase[frame - laps.own.start][side as usize] = share(frame - start);
            }
            if !(laps.own.start..laps.own.start + laps.period).contains(&start) {
                continue;
            }
            let step = laps.position(clip, joint, end) - laps.position(clip, joint, start);
            let heights =
                Vec::from_iter((start..=end).map(|at| laps.position(clip, body.hips, at).y));
            let climb = heights[end - start] - heights[0];
            let rises = heights.iter().enumerate().map(|(at, height)| height - climb * share(at));
            let is_on_feet =
                heights[0] - laps.position(clip, joint, start).y > ON_FEET * body.leg_length;
            let name = || {
                footfall::name(
                    start..end,
                    [own, other],
                    fore.map(Into::into),
                    &Vec::from_iter(rises),
                )
            };
            cycles.push(Cycle {
                side,
                start: start - laps.own.start,
                end: end - laps.own.start,
                stance_ratio: share(stance.len()),
                double_support_ratio: share(other[stance].iter().filter(|&&down| down).count()),
                stride_m: (step - contacts.ground_velocity * duration_s as f32).xz().norm(),
                gait: (is_on_feet || fore.is_some()).then(name).flatten(),
            });
        }
    }
    cycles.sort_by_key(|cycle| cycle.start);
    Some(Gait { phase, events: events(&contacts.touching, &laps), cycles })
}

/// A loop's frames three times over, so that its cycles wrap round. Any other clip's once.
struct Laps {
    period: usize,
    /// Where the clip's own frames are among them.
    own: Range<usize>,
}

impl Laps {
    fn of(clip: &Clip) -> Self {
        let period = clip.loop_period();
        let start = period.unwrap_or(0);
        Self { period: period.unwrap_or(clip.frames()), own: start..start + clip.frames() }
    }

    fn is_loop(&self) -> bool {
        self.own.start > 0
    }

    fn unroll(&self, flags: Vec<bool>) -> Vec<bool> {
        if self.is_loop() { [&flags[..self.period].repeat(3), &flags[..1]].concat() } else { flags }
    }

    /// Each lap starts where the one before ended.
    fn position(&self, clip: &Clip, joint: usize, frame: usize) -> Vec3 {
        if frame < self.period {
            return clip.positions_at(frame)[joint];
        }
        let hips = |frame: usize| clip.positions_at(frame)[clip.body.hips];
        let last = clip.frames() - 1;
        let lap = (hips(last) - hips(0)) * self.period as f32 / last as f32;
        clip.positions_at(frame % self.period)[joint] + lap * (frame / self.period) as f32
    }
}

/// The contact point with the name at this place in [`ContactPoint::PAWS`].
fn paw(body: &Body, place: usize) -> Option<usize> {
    body.contact_points.iter().position(|point| point.name == ContactPoint::PAWS[place])
}

/// The contact points of one foot, if it has any.
fn foot(body: &Body, side: Side) -> Option<Vec<usize>> {
    let joints = [Role::Ankle(side), Role::Toe(side)].map(|role| body.joint(role));
    let is_of_foot = |&index: &usize| {
        let point = &body.contact_points[index];
        [Part::Heel(side), Part::Toe(side)].contains(&Part::of(point))
            || joints.contains(&Some(point.joint))
    };
    let points: Vec<_> = (0..body.contact_points.len()).filter(is_of_foot).collect();
    (!points.is_empty()).then_some(points).or_else(|| Some(vec![paw(body, 2 + side as usize)?]))
}

fn any_touching(touching: &Flags, points: &[usize]) -> Vec<bool> {
    let frames = touching.values.chunks_exact(touching.width);
    frames.map(|frame| points.iter().fold(0, |any, &point| any | frame[point]) != 0).collect()
}

fn events(touching: &Flags, laps: &Laps) -> Vec<Event> {
    let (values, width) = (&touching.values, touching.width);
    // In a loop the last frame leads into the first.
    let wrapped = touching.at(if laps.is_loop() { laps.period - 1 } else { 0 });
    let (mut before, mut events) = (wrapped, Vec::new());
    for (frame, flags) in values.chunks_exact(width.max(1)).take(laps.period).enumerate() {
        for (point, (&was, &is)) in before.iter().zip(flags).enumerate() {
            if was != is {
                let kind = if is == 0 { EventKind::LiftOff } else { EventKind::Strike };
                events.push(Event { point, kind, frame });
            }
        }
        before = flags;
    }
    events
}
