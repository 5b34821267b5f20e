//! Properties derived from the roles: size, contact points and facing.

use super::jointed::{is_person, limb_end};
use super::survey::Survey;
use crate::base::{Code, Error, Result, did_you_mean};
use crate::math::{Vec3, direction};
use crate::motion::{
    Body, Clip, ContactPoint, Girdle, LegJoint, Poses, Role, Roles, Side, Sides, Skeleton, Unit,
    is_quadruped,
};

/// A person's leg over their longest chain from the hips, which sizes bodies without legs.
const LEG_PER_REACH: f32 = 0.7;
/// Metres. A smaller skeleton is a point, and gets a leg of 1 m so that thresholds stay usable.
const MIN_LEG: f32 = 1e-6;
/// Share of the skeleton's reach that a joint must move to count as travelling.
const TRAVEL: f32 = 1e-3;
/// The shortest horizontal part of the body's unit left-right axis that still gives a facing.
const MIN_LEVEL: f32 = 0.1;

/// The body of a skeleton in metres whose roles are known.
///
/// `contact_points` names joints, or some of the body's usual points: a person's six, or an
/// animal's four paws. `None` gives all of those.
pub(crate) fn body(
    skeleton: &Skeleton,
    poses: &Poses,
    roles: Roles,
    contact_points: Option<&[String]>,
) -> Result<Body> {
    let size = Size::of(&Survey::of(skeleton, poses), &roles);
    assemble(skeleton, roles, contact_points, &size, Unit::METRE)
}

/// The horizontal unit vector that the body faces, from the lines of its hips and shoulders.
///
/// `None` without those roles, or where the lines are vertical, as when lying on one side.
pub(crate) fn facing(clip: &Clip, frame: usize) -> Option<Vec3> {
    let at = clip.positions_at(frame);
    facing_by(|role| Some(at[clip.body.joint(role)?]))
}

/// [`facing`], given the world position of each role.
pub(crate) fn facing_by(position: impl Fn(Role) -> Option<Vec3>) -> Option<Vec3> {
    let line = |role: fn(Side) -> Role| {
        let [left, right] = Side::BOTH.map(|side| position(role(side)));
        Some(direction(left? - right?))
    };
    let fore = |side| Role::Leg(Girdle::Fore, side, LegJoint::Upper);
    let hind = |side| Role::Leg(Girdle::Hind, side, LegJoint::Upper);
    let lines =
        [line(Role::Hip).or_else(|| line(hind)), line(Role::Shoulder).or_else(|| line(fore))];
    let left: Vec3 = lines.into_iter().flatten().sum();
    direction(left).cross(&Vec3::y()).try_normalize(MIN_LEVEL)
}

/// A body's hips joint and leg length, in the unit of its survey.
#[derive(Clone)]
pub(super) struct Size {
    pub(super) hips: usize,
    /// Thigh plus shin, or a like measure. It may be 0.
    pub(super) leg: f32,
    /// Whether `leg` is a person's.
    pub(super) has_legs: bool,
    /// Whether `leg` is the mean of an animal's four, down to the paws.
    pub(super) is_animal: bool,
}

impl Size {
    pub(super) fn of_body(body: &Body) -> Self {
        Self {
            hips: body.hips,
            leg: body.leg_length,
            has_legs: body.is_humanoid(),
            is_animal: body.is_quadruped(),
        }
    }

    pub(super) fn of(survey: &Survey, roles: &Roles) -> Self {
        let hips = roles.get(&Role::Hips).copied().unwrap_or_else(|| first_traveller(survey));
        if is_quadruped(roles) {
            let leg = |(girdle, side): (Girdle, Side)| {
                let joints: Vec<usize> = girdle.joints(side, roles).collect();
                let paw = paw(survey.skeleton, roles, girdle, side);
                survey.path_length(joints[0], paw.0) + paw.1.norm()
            };
            let leg = 0.25 * Girdle::legs().map(leg).sum::<f32>();
            return Self { hips, leg, has_legs: false, is_animal: true };
        }
        let leg = |side| {
            let [hip, knee] = [Role::Hip, Role::Knee].map(|role| roles.get(&role(side)));
            let (ankle, tip) = limb_end(survey.skeleton, roles, Role::Ankle(side))?;
            Some(survey.distance(*hip?, *knee?) + survey.distance(*knee?, ankle) + tip.norm())
        };
        let legs = leg(Side::Left).zip(leg(Side::Right)).map(|(left, right)| 0.5 * (left + right));
        let leg = legs.unwrap_or(LEG_PER_REACH * survey.reach[hips]);
        Self { hips, leg, has_legs: legs.is_some(), is_animal: false }
    }
}

/// The first joint that moves, looking past still dummy roots as far as the first branch.
fn first_traveller(survey: &Survey) -> usize {
    let start = survey.frames().next().unwrap_or_default();
    let travels = |&joint: &usize| {
        survey.frames().any(|at| (at[joint] - start[joint]).norm() > TRAVEL * survey.reach[0])
    };
    let above_is_bare = |&joint: &usize| {
        survey.skeleton[joint].parent.is_none_or(|parent| survey.children[parent].len() == 1)
    };
    survey.chain(0).take_while(above_is_bare).find(travels).unwrap_or(0)
}

/// `skeleton` is in metres, and `size` in `unit`.
pub(super) fn assemble(
    skeleton: &Skeleton,
    roles: Roles,
    contact_points: Option<&[String]>,
    size: &Size,
    unit: Unit,
) -> Result<Body> {
    let leg = (f64::from(size.leg) * unit.metres()) as f32;
    let leg_length = if leg >= MIN_LEG { leg } else { 1.0 };
    let usual = if is_person(skeleton, &roles) {
        humanoid_points(skeleton, &roles)
    } else if is_quadruped(&roles) {
        paws(skeleton, &roles)
    } else {
        Vec::new()
    };
    let contact_points = match contact_points {
        Some(names) => named_points(skeleton, names, &usual)?,
        None => usual,
    };
    Ok(Body { roles, sides: Sides::Stated, contact_points, leg_length, hips: size.hips })
}

/// `key` is the setting that gave the name.
pub(super) fn find_joint(skeleton: &Skeleton, name: &str, key: &str) -> Result<usize> {
    skeleton.find(name).ok_or_else(|| {
        let hint = did_you_mean(name, skeleton.iter().map(|joint| &joint.name));
        let message = format!("`{key}` names {name:?}, which is no joint of this skeleton{hint}");
        Error::new(Code::RigUnknownJoint, message)
    })
}

/// One of the `usual` points wins over a joint of its name, since stages know a point by its name.
fn named_points(
    skeleton: &Skeleton,
    names: &[String],
    usual: &[ContactPoint],
) -> Result<Vec<ContactPoint>> {
    let point = |name: &String| {
        if let Some(point) = usual.iter().find(|point| point.name == *name) {
            return Ok(point.clone());
        }
        let joint = find_joint(skeleton, name, "contact_points")?;
        Ok(ContactPoint { name: name.clone(), joint, offset: Vec3::zeros() })
    };
    names.iter().map(point).collect()
}

/// A quadruped's four paws, in the order of [`Girdle::legs`].
pub(super) fn paws(skeleton: &Skeleton, roles: &Roles) -> Vec<ContactPoint> {
    let point = |((girdle, side), name): (_, &str)| {
        let (joint, offset) = paw(skeleton, roles, girdle, side);
        ContactPoint { name: name.to_owned(), joint, offset }
    };
    Girdle::legs().zip(ContactPoint::PAWS).map(point).collect()
}

/// A leg's last joint with a role, and its End Site if it has one.
fn paw(skeleton: &Skeleton, roles: &Roles, girdle: Girdle, side: Side) -> (usize, Vec3) {
    let joint = girdle.joints(side, roles).last().unwrap_or_default();
    (joint, skeleton[joint].end_site.unwrap_or_default())
}

fn humanoid_points(skeleton: &Skeleton, roles: &Roles) -> Vec<ContactPoint> {
    let at = |joint: usize| (joint, Vec3::zeros());
    let end = |role| limb_end(skeleton, roles, role).unwrap_or_default();
    let toe = |side| {
        let Some(&ankle) = roles.get(&Role::Ankle(side)) else { return end(Role::Ankle(side)) };
        let tip = skeleton[ankle].end_site.map(|offset| (ankle, offset));
        let child = || skeleton.children(ankle).next().map(at);
        roles.get(&Role::Toe(side)).copied().map(at).or(tip).or_else(child).unwrap_or(at(ankle))
    };
    let feet = Side::BOTH.into_iter().flat_map(|side| [end(Role::Ankle(side)), toe(side)]);
    let hands = Side::BOTH.map(|side| end(Role::Wrist(side)));
    (ContactPoint::HUMANOID.into_iter().zip(feet.chain(hands)))
        .map(|(name, (joint, offset))| ContactPoint { name: name.to_owned(), joint, offset })
        .collect()
}
