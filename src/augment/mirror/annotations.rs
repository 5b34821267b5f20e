//! Contacts and gait, with left for right.

use super::across_x;
use super::twins::Twins;
use crate::base::Code;
use crate::motion::{Clip, ContactPoint, Flags};

/// The twin of each of [`ContactPoint::HUMANOID`].
const HUMANOID_TWINS: [usize; 6] = [2, 3, 0, 1, 5, 4];
/// The same for a file's labels of left foot, right foot, left hand and right hand.
const LIMB_TWINS: [usize; 4] = [1, 0, 3, 2];

pub(super) fn swap(clip: &mut Clip, twins: &Twins) -> Result<(), String> {
    let points = &clip.body.contact_points;
    let columns: Result<Vec<usize>, String> =
        points.iter().map(|point| twin_point(point, points, twins)).collect();
    let has_limbs = points.iter().all(|point| ContactPoint::HUMANOID.contains(&&*point.name));

    if let Some(mut labels) = clip.annotations.source_contacts.take() {
        let order = match &columns {
            _ if has_limbs && labels.width == LIMB_TWINS.len() => Some(&LIMB_TWINS[..]),
            Ok(columns) if columns.len() == labels.width => Some(&columns[..]),
            _ => None,
        };
        if let Some(order) = order {
            reorder(&mut labels, order);
            clip.annotations.source_contacts = Some(labels);
        } else {
            let message = "left out the file's contact labels, whose sides are not known";
            clip.note(Code::MirrorLabelsDropped, message);
        }
    }
    if let Some(hands) = &mut clip.annotations.hands_near {
        reorder(hands, &[1, 0]);
    }
    let Some(contacts) = &mut clip.annotations.contacts else { return Ok(()) };
    let columns = columns?;
    reorder(&mut contacts.touching, &columns);
    reorder(&mut contacts.planted, &columns);
    contacts.ground_velocity = across_x(contacts.ground_velocity);

    if let Some(gait) = &mut clip.annotations.gait {
        gait.phase.iter_mut().for_each(|phase| phase.reverse());
        gait.events.iter_mut().for_each(|event| event.point = columns[event.point]);
        gait.events.sort_by_key(|event| (event.frame, event.point));
        gait.cycles.iter_mut().for_each(|cycle| cycle.side = cycle.side.other());
        gait.cycles.sort_by_key(|cycle| (cycle.start, cycle.side));
    }
    Ok(())
}

fn twin_point(point: &ContactPoint, all: &[ContactPoint], twins: &Twins) -> Result<usize, String> {
    let usual = ContactPoint::HUMANOID.iter().position(|name| *name == point.name);
    let by_name = usual.and_then(|index| {
        all.iter().position(|other| other.name == ContactPoint::HUMANOID[HUMANOID_TWINS[index]])
    });
    by_name
        .or_else(|| all.iter().position(|other| Some(other.joint) == twins.of(point.joint)))
        .ok_or_else(|| format!("the contact point {:?} has none on the other side", point.name))
}

fn reorder(flags: &mut Flags, columns: &[usize]) {
    let frames = flags.values.chunks_exact(flags.width);
    flags.values = frames.flat_map(|frame| columns.iter().map(|&column| frame[column])).collect();
}
