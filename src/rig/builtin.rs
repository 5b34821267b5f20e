//! The rigs that need no file: a body of the project's own proportions, and HumanML3D's.

use super::body::body;
use super::smpl;
use crate::math::{Quat, Vec3};
use crate::motion::Side::{Left, Right};
use crate::motion::{Clip, Joint, Limits, Poses, Role, Roles, Side, Skeleton};

/// The names that [`builtin`] knows.
pub(crate) const BUILTIN: [&str; 4] = ["humanoid22", "smpl22", "smplx55", "humanml3d"];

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

/// Each joint with its name and its index in the first two of [`BUILTIN`].
const JOINTS: [(BodyPart, [(&str, usize); 2]); 22] = [
    (Is(Role::Hips), [("Hips", 0), ("pelvis", 0)]),
    (Waist, [("Spine", 1), ("spine1", 3)]),
    (Ribs, [("Spine1", 2), ("spine2", 6)]),
    (Is(Role::Chest), [("Spine2", 3), ("spine3", 9)]),
    (Is(Role::Neck), [("Neck", 4), ("neck", 12)]),
    (Is(Role::Head), [("Head", 5), ("head", 15)]),
    (Is(Role::Clavicle(Left)), [("LeftShoulder", 6), ("left_collar", 13)]),
    (Is(Role::Shoulder(Left)), [("LeftArm", 7), ("left_shoulder", 16)]),
    (Is(Role::Elbow(Left)), [("LeftForeArm", 8), ("left_elbow", 18)]),
    (Is(Role::Wrist(Left)), [("LeftHand", 9), ("left_wrist", 20)]),
    (Is(Role::Clavicle(Right)), [("RightShoulder", 10), ("right_collar", 14)]),
    (Is(Role::Shoulder(Right)), [("RightArm", 11), ("right_shoulder", 17)]),
    (Is(Role::Elbow(Right)), [("RightForeArm", 12), ("right_elbow", 19)]),
    (Is(Role::Wrist(Right)), [("RightHand", 13), ("right_wrist", 21)]),
    (Is(Role::Hip(Left)), [("LeftUpLeg", 14), ("left_hip", 1)]),
    (Is(Role::Knee(Left)), [("LeftLeg", 15), ("left_knee", 4)]),
    (Is(Role::Ankle(Left)), [("LeftFoot", 16), ("left_ankle", 7)]),
    (Is(Role::Toe(Left)), [("LeftToeBase", 17), ("left_foot", 10)]),
    (Is(Role::Hip(Right)), [("RightUpLeg", 18), ("right_hip", 2)]),
    (Is(Role::Knee(Right)), [("RightLeg", 19), ("right_knee", 5)]),
    (Is(Role::Ankle(Right)), [("RightFoot", 20), ("right_ankle", 8)]),
    (Is(Role::Toe(Right)), [("RightToeBase", 21), ("right_foot", 11)]),
];

/// A T-pose as one frame: in metres, Y up, facing +Z, with the soles on y = 0.
pub(crate) fn builtin(name: &str) -> Option<Clip> {
    let (mut joints, roles) = match name {
        "smplx55" => (smpl::joints(smpl::SMPL_X), smpl::roles(smpl::SMPL_X)),
        "humanml3d" => own_body(1),
        _ => own_body(BUILTIN.iter().position(|&known| known == name)?),
    };
    joints[0].offset = attachment(Is(Role::Hips)).1;
    if name == "humanml3d" {
        smpl::shape_as_real(&mut joints);
        let leg = std::iter::successors(Some(roles[&Role::Toe(Left)]), |&own| joints[own].parent);
        joints[0].offset.y -= leg.map(|own| joints[own].offset.y).sum::<f32>();
    }
    let rotations = vec![Quat::identity(); joints.len()];
    let poses = Poses::new(joints.len(), rotations, vec![0], vec![joints[0].offset]);
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).ok()?;
    let body = body(&skeleton, &poses, roles, None).ok()?;
    let mut clip = Clip::new(skeleton, poses, FPS, body);
    clip.id = name.to_owned();
    Some(clip)
}

/// Under the names of one of the first two of [`BUILTIN`].
fn own_body(rig: usize) -> (Vec<Joint>, Roles) {
    let mut parts = JOINTS;
    parts.sort_by_key(|(_, names)| names[rig].1);
    let parts = parts.map(|(part, names)| (names[rig].0, part));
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
    (joints, roles)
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
        Is(Role::Hips | Role::Finger(..) | Role::Tail | Role::Leg(..)) => return (None, up(0.97)),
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
