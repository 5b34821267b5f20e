//! The rigs that need no file: one body of the project's own proportions, under two sets of names.

use super::body::body;
use crate::math::{Quat, Vec3};
use crate::motion::Side::{Left, Right};
use crate::motion::{Clip, Joint, Limits, Poses, Role, Roles, Side, Skeleton};

/// The names that [`builtin`] knows.
pub(crate) const BUILTIN: [&str; 2] = ["humanoid22", "smpl22"];

/// One frame has no rate, but a clip needs one.
const FPS: f64 = 30.0;

/// A joint of the body. The spine's lower two have no role.
#[derive(Clone, Copy, PartialEq)]
enum BodyPart {
    Is(Role),
    Waist,
    Ribs,
}

use BodyPart::{Is, Ribs, Waist};

const HUMANOID22: [(&str, BodyPart); 22] = [
    ("Hips", Is(Role::Hips)),
    ("Spine", Waist),
    ("Spine1", Ribs),
    ("Spine2", Is(Role::Chest)),
    ("Neck", Is(Role::Neck)),
    ("Head", Is(Role::Head)),
    ("LeftShoulder", Is(Role::Clavicle(Left))),
    ("LeftArm", Is(Role::Shoulder(Left))),
    ("LeftForeArm", Is(Role::Elbow(Left))),
    ("LeftHand", Is(Role::Wrist(Left))),
    ("RightShoulder", Is(Role::Clavicle(Right))),
    ("RightArm", Is(Role::Shoulder(Right))),
    ("RightForeArm", Is(Role::Elbow(Right))),
    ("RightHand", Is(Role::Wrist(Right))),
    ("LeftUpLeg", Is(Role::Hip(Left))),
    ("LeftLeg", Is(Role::Knee(Left))),
    ("LeftFoot", Is(Role::Ankle(Left))),
    ("LeftToeBase", Is(Role::Toe(Left))),
    ("RightUpLeg", Is(Role::Hip(Right))),
    ("RightLeg", Is(Role::Knee(Right))),
    ("RightFoot", Is(Role::Ankle(Right))),
    ("RightToeBase", Is(Role::Toe(Right))),
];

const SMPL22: [(&str, BodyPart); 22] = [
    ("pelvis", Is(Role::Hips)),
    ("left_hip", Is(Role::Hip(Left))),
    ("right_hip", Is(Role::Hip(Right))),
    ("spine1", Waist),
    ("left_knee", Is(Role::Knee(Left))),
    ("right_knee", Is(Role::Knee(Right))),
    ("spine2", Ribs),
    ("left_ankle", Is(Role::Ankle(Left))),
    ("right_ankle", Is(Role::Ankle(Right))),
    ("spine3", Is(Role::Chest)),
    ("left_foot", Is(Role::Toe(Left))),
    ("right_foot", Is(Role::Toe(Right))),
    ("neck", Is(Role::Neck)),
    ("left_collar", Is(Role::Clavicle(Left))),
    ("right_collar", Is(Role::Clavicle(Right))),
    ("head", Is(Role::Head)),
    ("left_shoulder", Is(Role::Shoulder(Left))),
    ("right_shoulder", Is(Role::Shoulder(Right))),
    ("left_elbow", Is(Role::Elbow(Left))),
    ("right_elbow", Is(Role::Elbow(Right))),
    ("left_wrist", Is(Role::Wrist(Left))),
    ("right_wrist", Is(Role::Wrist(Right))),
];

/// A T-pose as one frame: in metres, Y up, facing +Z, with the soles on y = 0.
pub(crate) fn builtin(name: &str) -> Option<Clip> {
    let (_, parts) = BUILTIN.iter().zip([HUMANOID22, SMPL22]).find(|(known, _)| **known == name)?;
    let mut joints = Vec::new();
    let mut roles = Roles::new();
    for (index, (name, part)) in parts.into_iter().enumerate() {
        let (parent, offset) = attachment(part);
        let parent = parts.iter().position(|&(_, other)| Some(other) == parent);
        joints.push(Joint { end_site: tip(part), ..Joint::new(name, parent, offset) });
        if let Is(role) = part {
            roles.insert(role, index);
        }
    }
    let rotations = vec![Quat::identity(); joints.len()];
    let poses = Poses::new(joints.len(), rotations, vec![0], vec![joints[0].offset]);
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).ok()?;
    let body = body(&skeleton, &poses, roles, None).ok()?;
    let mut clip = Clip::new(skeleton, poses, FPS, body);
    clip.id = name.to_owned();
    Some(clip)
}

/// A part's parent and its offset in metres, for a person 1.75 m tall.
fn attachment(part: BodyPart) -> (Option<BodyPart>, Vec3) {
    let up = |y| Vec3::new(0.0, y, 0.0);
    let (parent, offset) = match part {
        Waist => (Is(Role::Hips), up(0.10)),
        Ribs => (Waist, up(0.12)),
        Is(Role::Chest) => (Ribs, up(0.12)),
        Is(Role::Neck) => (Is(Role::Chest), up(0.18)),
        Is(Role::Head) => (Is(Role::Neck), up(0.10)),
        Is(Role::Clavicle(side)) => (Is(Role::Chest), on(side, 0.04, 0.12, 0.0)),
        Is(Role::Shoulder(side)) => (Is(Role::Clavicle(side)), on(side, 0.14, 0.0, 0.0)),
        Is(Role::Elbow(side)) => (Is(Role::Shoulder(side)), on(side, 0.29, 0.0, 0.0)),
        Is(Role::Wrist(side)) => (Is(Role::Elbow(side)), on(side, 0.25, 0.0, 0.0)),
        Is(Role::Hip(side)) => (Is(Role::Hips), on(side, 0.09, -0.05, 0.0)),
        Is(Role::Knee(side)) => (Is(Role::Hip(side)), up(-0.43)),
        Is(Role::Ankle(side)) => (Is(Role::Knee(side)), up(-0.41)),
        Is(Role::Toe(side)) => (Is(Role::Ankle(side)), Vec3::new(0.0, -0.08, 0.14)),
        Is(Role::Hips | Role::Finger(..)) => return (None, up(0.97)),
    };
    (Some(parent), offset)
}

fn tip(part: BodyPart) -> Option<Vec3> {
    match part {
        Is(Role::Head) => Some(Vec3::new(0.0, 0.16, 0.0)),
        Is(Role::Wrist(side)) => Some(on(side, 0.17, 0.0, 0.0)),
        Is(Role::Toe(_)) => Some(Vec3::new(0.0, 0.0, 0.06)),
        _ => None,
    }
}

/// A body that faces +Z has its left towards +X.
fn on(side: Side, out: f32, up: f32, forward: f32) -> Vec3 {
    Vec3::new(if side == Left { out } else { -out }, up, forward)
}
