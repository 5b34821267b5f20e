//! Mirrors contacts, gait and further columns.

use super::axes::Flip;
use super::twins::Twins;
use crate::base::Code;
use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Column, ContactPoint, Flags, Isometry, Mirror, Skeleton, Space};

/// The twin of each of [`ContactPoint::HUMANOID`].
const HUMANOID_TWINS: [usize; 6] = [2, 3, 0, 1, 5, 4];
/// The same for a file's labels of left foot, right foot, left hand and right hand.
const LIMB_TWINS: [usize; 4] = [1, 0, 3, 2];

/// Without each joint's twin and flip, columns that go by joint are left to be computed again.
pub(super) fn swap(clip: &mut Clip, joints: Option<(&Twins, &[Flip])>) -> Result<(), String> {
    let points = &clip.body.contact_points;
    let columns: Result<Vec<usize>, String> =
        points.iter().map(|point| twin_point(point, points, joints.map(|own| own.0))).collect();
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
    for mut column in std::mem::take(&mut clip.annotations.columns) {
        let sources = match (column.channel.mirror, joints) {
            (Mirror::Dofs, _) | (Mirror::Joints, None) => {
                clip.annotations.columns.push(column);
                continue;
            }
            (Mirror::InPlace, _) => vec![Some((0, Reflection::world()))],
            (Mirror::Sides, _) => {
                vec![Some((1, Reflection::world())), Some((0, Reflection::world()))]
            }
            (Mirror::ContactPoints, _) => {
                columns.clone()?.into_iter().map(|twin| Some((twin, Reflection::world()))).collect()
            }
            (Mirror::Joints, Some((twins, flips))) => {
                joint_sources(clip.skeleton(), twins, flips, column.channel.space)
            }
            (Mirror::Unknown, _) => Vec::new(),
        };
        reflect(&mut column, &sources)?;
        clip.annotations.columns.push(column);
    }
    let Some(contacts) = &mut clip.annotations.contacts else { return Ok(()) };
    let columns = columns?;
    reorder(&mut contacts.touching, &columns);
    reorder(&mut contacts.planted, &columns);
    contacts.ground_velocity = super::across_x(contacts.ground_velocity);

    if let Some(gait) = &mut clip.annotations.gait {
        gait.phase.iter_mut().for_each(|phase| phase.reverse());
        gait.events.iter_mut().for_each(|event| event.point = columns[event.point]);
        gait.events.sort_by_key(|event| (event.frame, event.point));
        gait.cycles.iter_mut().for_each(|cycle| cycle.side = cycle.side.other());
        gait.cycles.sort_by_key(|cycle| (cycle.start, cycle.side));
    }
    Ok(())
}

/// A reflection from a twin's spaces to a joint's own.
struct Reflection {
    /// Of the space that the values are expressed in.
    outer: Flip,
    /// Of the joint's own axes, which only rotations depend on.
    inner: Flip,
}

impl Reflection {
    fn world() -> Self {
        Self { outer: Flip::world(), inner: Flip::world() }
    }
}

impl Isometry for Reflection {
    const REFLECTS: bool = true;

    fn point(&self, point: Vec3) -> Vec3 {
        self.outer.of(point)
    }

    fn vector(&self, vector: Vec3) -> Vec3 {
        self.outer.of(vector)
    }

    fn rotation(&self, rotation: &Quat) -> Quat {
        self.outer.around(rotation, self.inner)
    }
}

/// For an index of a column's first axis: which index it is taken from, and how. `None` keeps it.
type TwinEntry = Option<(usize, Reflection)>;

/// A joint with no twin keeps its local values, and has its others reflected.
fn joint_sources(
    skeleton: &Skeleton,
    twins: &Twins,
    flips: &[Flip],
    space: Space,
) -> Vec<TwinEntry> {
    let source = |joint: usize| {
        let twin = twins.of(joint).or((space != Space::Parent).then_some(joint))?;
        let parent = skeleton[joint].parent.filter(|_| space == Space::Parent);
        let outer = parent.map_or(Flip::world(), |parent| flips[parent]).inverse();
        Some((twin, Reflection { outer, inner: flips[joint] }))
    };
    (0..skeleton.len()).map(source).collect()
}

fn reflect(column: &mut Column, sources: &[TwinEntry]) -> Result<(), String> {
    let (quantity, width) = (column.channel.quantity, column.width());
    if !width.is_multiple_of(sources.len() * quantity.width()) {
        return Err(format!("the column {:?} does not fit its description", column.channel.name));
    }
    let (group, original) = (width / sources.len(), column.values.clone());
    for (frame, before) in column.values.chunks_exact_mut(width).zip(original.chunks_exact(width)) {
        for (values, source) in frame.chunks_exact_mut(group).zip(sources) {
            let Some((twin, reflection)) = source else { continue };
            values.copy_from_slice(&before[twin * group..][..group]);
            for entry in values.chunks_exact_mut(quantity.width()) {
                quantity.transform(entry, reflection);
            }
        }
    }
    Ok(())
}

fn twin_point(
    point: &ContactPoint,
    all: &[ContactPoint],
    twins: Option<&Twins>,
) -> Result<usize, String> {
    let usual = ContactPoint::HUMANOID.iter().position(|name| *name == point.name);
    let by_name = usual.and_then(|index| {
        all.iter().position(|other| other.name == ContactPoint::HUMANOID[HUMANOID_TWINS[index]])
    });
    by_name
        .or_else(|| {
            all.iter()
                .position(|other| Some(other.joint) == twins.and_then(|own| own.of(point.joint)))
        })
        .ok_or_else(|| format!("the contact point {:?} has none on the other side", point.name))
}

fn reorder(flags: &mut Flags, columns: &[usize]) {
    let frames = flags.values.chunks_exact(flags.width);
    flags.values = frames.flat_map(|frame| columns.iter().map(|&column| frame[column])).collect();
}
