//! A humanoid's motion as VRM Animation 1.0.
//!
//! Players carry each bone's rotation from its rest pose over to an avatar, so the rest pose must
//! be VRM's T-pose. The skeleton is made anew from the clip's anatomical frames: it has only VRM's
//! bones, with the clip's proportions and no rest rotations.

use std::f32::consts::FRAC_PI_4;
use std::slice;

use serde_json::{Map, Value, json};

use super::{Contents, Keying, Model};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Written;
use crate::formats::gltf::vrm::bone_name;
use crate::math::stats::quantile;
use crate::math::{Quat, Vec3, from_axis_angle, from_wxyz, rotation_between};
use crate::motion::{
    Body, Clip, Finger, Joint, Limits, Poses, Role, Roles, Side, Skeleton, world_rotations,
};
use crate::rig::axes::LimbAxes;
use crate::rig::{Anatomy, Jointing, jointed_for};

const EXTENSION: &str = "VRMC_vrm_animation";

/// Leg lengths above its parent, of a required bone that the clip lacks.
const MADE_UP_BONE: f32 = 0.1;
/// This quantile of the lower ankle's heights is that of a foot flat on the floor.
const FLAT_FOOT: f32 = 0.1;
/// Leg lengths. The heights that a standing ankle can have, and a usual one.
const ANKLE_HEIGHTS: std::ops::Range<f32> = 0.0..0.2;
const USUAL_ANKLE_HEIGHT: f32 = 0.09;

struct Bone {
    name: String,
    role: Option<Role>,
    parent: Option<usize>,
    /// The joint that it follows.
    joint: usize,
    /// Leg lengths that it lies above that joint.
    lift: f32,
}

pub(in crate::formats) fn write(clip: &Clip) -> Result<Written> {
    if !clip.body.is_humanoid() {
        let message = format!(
            "VRM Animation is for a person, and {} has no known pair of arms and of legs; give its \
             `roles` in a rule, or write .glb",
            clip.id()
        );
        return Err(Error::new(Code::VrmaNotHumanoid, message));
    }
    let mut working = jointed_for(clip, Jointing::Body).unwrap_or_else(|| clip.clone());
    let frames = Anatomy::of(&working).frames;
    if clip.provenance.faces_back {
        working.turn(&from_wxyz([0.0, 0.0, 1.0, 0.0]));
    }
    let bones = bones(&working);
    let mut posed = on_bones(&working, &bones, &frames)?;
    posed.id.clone_from(&clip.id);

    let mut model = Model::of_clip(&posed, Contents::Bones)?;
    let entry = |(node, bone): (usize, &Bone)| (bone.name.clone(), json!({ "node": node }));
    let table: Map<String, Value> = bones.iter().enumerate().map(entry).collect();
    model.json["extensionsUsed"] = json!([EXTENSION]);
    model.json["extensions"][EXTENSION] =
        json!({ "specVersion": "1.0", "humanoid": { "humanBones": table } });
    let mut written = Written::from(model.animated(slice::from_ref(&posed), &Keying::default())?);

    let is_kept = |name: &&str| bones.iter().any(|it| working.skeleton()[it.joint].name == *name);
    let lost: Vec<_> = clip.names().filter(|name| !is_kept(name)).collect();
    written.notes.extend(lost.first().map(|first| {
        let count = lost.len();
        let message = format!("left out {count} joint(s) that are not VRM's, first {first:?}");
        Note::new(Code::VrmaJointsLeftOut, message)
    }));
    Ok(written)
}

/// VRM's bones that the clip has, and the required ones that it lacks. Parents come first.
fn bones(clip: &Clip) -> Vec<Bone> {
    let (body, hips) = (&clip.body, clip.body.hips);
    let bone = |name: &str, role, parent, joint, lift| Bone {
        name: name.to_owned(),
        role,
        parent: Some(parent),
        joint,
        lift,
    };
    let mut bones = vec![Bone { parent: None, ..bone("hips", Some(Role::Hips), 0, hips, 0.0) }];

    let chest = body.joint(Role::Chest).unwrap_or(hips);
    let spine = match clip.skeleton().chain(hips, chest).unwrap_or_else(|| vec![hips, chest])[1..] {
        [] => vec![hips],
        ref all @ [first, _, .., last] if all.len() > 2 => vec![first, all[all.len() / 2], last],
        ref all => all.to_vec(),
    };
    for (name, joint) in ["spine", "chest", "upperChest"].into_iter().zip(spine) {
        let lift = if joint == hips { MADE_UP_BONE } else { 0.0 };
        let role = (joint == chest).then_some(Role::Chest);
        bones.push(bone(name, role, bones.len() - 1, joint, lift));
    }
    let trunk = bones.len() - 1;

    // Hangs those of `roles` that the clip has below one another, and gives the last.
    let chain = |bones: &mut Vec<Bone>, mut parent: usize, roles: &[Role]| {
        for (role, joint) in roles.iter().filter_map(|&role| Some((role, body.joint(role)?))) {
            bones.push(bone(&bone_name(role, true), Some(role), parent, joint, 0.0));
            parent = bones.len() - 1;
        }
        parent
    };
    let top = chain(&mut bones, trunk, &[Role::Neck, Role::Head]);
    if body.joint(Role::Head).is_none() {
        let Bone { joint, lift, .. } = bones[top];
        bones.push(bone("head", Some(Role::Head), top, joint, lift + MADE_UP_BONE));
    }
    for side in Side::BOTH {
        chain(&mut bones, 0, &[Role::Hip, Role::Knee, Role::Ankle, Role::Toe].map(|at| at(side)));
        let arm = [Role::Clavicle, Role::Shoulder, Role::Elbow, Role::Wrist].map(|at| at(side));
        let hand = chain(&mut bones, trunk, &arm);
        for finger in Finger::ALL {
            // A finger's bone is allowed only with the one before it.
            let roles = (1..=3).map(|n| Role::Finger(side, finger, n));
            let roles: Vec<_> = roles.take_while(|&role| body.joint(role).is_some()).collect();
            chain(&mut bones, hand, &roles);
        }
    }
    bones
}

/// The motion on a skeleton of `bones`. `anatomy` has each joint's anatomical frame.
fn on_bones(clip: &Clip, bones: &[Bone], anatomy: &[Quat]) -> Result<Clip> {
    let world = world_rotations(clip.skeleton(), clip.poses());
    let world: Vec<_> = world.chunks_exact(clip.skeleton().len()).collect();
    let roles: Roles =
        bones.iter().enumerate().filter_map(|(index, bone)| Some((bone.role?, index))).collect();
    // Joints that are left out may move between two bones, so a bone lies where it does on average.
    let in_parent = |bone: &Bone| {
        let from = bones[bone.parent.unwrap_or(0)].joint;
        let vector = |(frame, rotations): (usize, &&[Quat])| {
            let at = clip.positions_at(frame);
            (rotations[from].inverse() * (at[bone.joint] - at[from])).cast::<f64>()
        };
        let sum: nalgebra::Vector3<f64> = world.iter().enumerate().map(vector).sum();
        (sum / world.len() as f64).cast::<f32>()
    };
    let vectors: Vec<Vec3> = bones.iter().map(in_parent).collect();

    let mut axes: Vec<Quat> = bones.iter().map(|bone| anatomy[bone.joint] * thumb(bone)).collect();
    for limb in LimbAxes::all() {
        let [upper, lower, end] = limb.roles.map(|role| roles[&role]);
        for (bone, next) in [(upper, lower), (lower, end)] {
            axes[bone] = rotation_between(axes[bone] * limb.along, vectors[next]) * axes[bone];
        }
    }

    let joint = |(bone, vector): (&Bone, &Vec3)| {
        let parent = bone.parent.unwrap_or(0);
        let lift = (bone.lift - bones[parent].lift) * clip.body.leg_length;
        Joint::new(&bone.name, bone.parent, axes[parent].inverse() * vector + lift * Vec3::y())
    };
    let mut joints: Vec<Joint> = bones.iter().zip(&vectors).map(joint).collect();
    // Players scale the hips' path by their height at rest, so the T-pose stands on the floor.
    let legs = Side::BOTH.into_iter().flat_map(|side| LimbAxes::leg(side).roles);
    let drop = legs.map(|role| joints[roles[&role]].offset.y).sum::<f32>() / 2.0;
    joints[0].offset.y = ankle_height(clip) - drop;

    let mut rotations = Vec::with_capacity(world.len() * bones.len());
    for frame in &world {
        let turned = |bone: usize| frame[bones[bone].joint] * axes[bone];
        rotations.extend(bones.iter().enumerate().map(|(index, bone)| {
            let above = bone.parent.map_or(Quat::identity(), turned);
            Quat::new_normalize(*(above.inverse() * turned(index)))
        }));
    }
    let mut poses =
        Poses::new(bones.len(), rotations, vec![0], clip.path(bones[0].joint).collect());
    poses.make_continuous();
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new())?;
    let body = Body { roles, hips: 0, contact_points: Vec::new(), ..clip.body.clone() };
    Ok(Clip::new(skeleton, poses, clip.fps(), body))
}

/// An anatomical thumb points as the fingers do, and VRM's halfway from there to the front.
fn thumb(bone: &Bone) -> Quat {
    match bone.role {
        Some(Role::Finger(side, Finger::Thumb, _)) => {
            from_axis_angle(LimbAxes::arm(side).hinge, -FRAC_PI_4)
        }
        _ => Quat::identity(),
    }
}

/// Metres above the floor when the body stands.
fn ankle_height(clip: &Clip) -> f32 {
    let [left, right] = Side::BOTH.map(|side| clip.path(clip.body.roles[&Role::Ankle(side)]));
    let mut lower: Vec<f32> = left.zip(right).map(|(left, right)| left.y.min(right.y)).collect();
    let leg = clip.body.leg_length;
    let seen = quantile(&mut lower, FLAT_FOOT).filter(|at| ANKLE_HEIGHTS.contains(&(at / leg)));
    seen.unwrap_or(USUAL_ANKLE_HEIGHT * leg)
}
