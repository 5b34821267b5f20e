//! Strikes, lift-offs, cycles and phase.

use std::ops::RangeInclusive;

use super::track::Part;
use crate::math::runs;
use crate::motion::{Body, Clip, Contacts, Cycle, Event, EventKind, Flags, Gait, Role, Side};

/// The gait that `contacts` show, or `None` for a body without two feet.
/// Two strikes make a cycle only if the seconds between them are in `cycle_s`.
pub(crate) fn gait(
    clip: &Clip,
    contacts: &Contacts,
    cycle_s: &RangeInclusive<f64>,
) -> Option<Gait> {
    let feet = [foot(&clip.body, Side::Left)?, foot(&clip.body, Side::Right)?];
    let down = feet.each_ref().map(|points| any_touching(&contacts.touching, points));
    let mut phase = vec![[Gait::NO_PHASE; 2]; clip.frames()];
    let mut cycles = Vec::new();
    for side in Side::BOTH {
        let (own, other) = (&down[side as usize], &down[side.other() as usize]);
        let joint = clip.body.contact_points[feet[side as usize][0]].joint;
        // A foot that is down in frame 0 struck at some unknown time before.
        let stances: Vec<_> = runs(own).filter(|stance| stance.start > 0).collect();
        for pair in stances.windows(2) {
            let (stance, start, end) = (pair[0].clone(), pair[0].start, pair[1].start);
            let duration_s = (end - start) as f64 / clip.fps();
            if !cycle_s.contains(&duration_s) {
                continue;
            }
            let share = |frames: usize| frames as f32 / (end - start) as f32;
            for (elapsed, phase) in phase[start..end].iter_mut().enumerate() {
                phase[side as usize] = share(elapsed);
            }
            let step = clip.positions_at(end)[joint] - clip.positions_at(start)[joint];
            cycles.push(Cycle {
                side,
                start,
                end,
                stance_ratio: share(stance.len()),
                double_support_ratio: share(other[stance].iter().filter(|&&down| down).count()),
                stride_m: (step - contacts.ground_velocity * duration_s as f32).xz().norm(),
            });
        }
    }
    cycles.sort_by_key(|cycle| cycle.start);
    Some(Gait { phase, events: events(&contacts.touching), cycles })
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
    (!points.is_empty()).then_some(points)
}

fn any_touching(touching: &Flags, points: &[usize]) -> Vec<bool> {
    let frames = touching.values.chunks_exact(touching.width);
    frames.map(|frame| points.iter().fold(0, |any, &point| any | frame[point]) != 0).collect()
}

fn events(touching: &Flags) -> Vec<Event> {
    let (values, width) = (&touching.values, touching.width);
    let pairs = values.iter().zip(&values[width..]).enumerate();
    let event = |(index, (_, &now)): (usize, (_, &u8))| Event {
        point: index % width,
        kind: if now == 0 { EventKind::LiftOff } else { EventKind::Strike },
        frame: index / width + 1,
    };
    pairs.filter(|(_, (before, now))| before != now).map(event).collect()
}
