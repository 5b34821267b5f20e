//! FBX nodes for a skeleton that came from another format: a bone for each joint, in centimetres
//! and Y up. None has a pre-rotation, which some readers apply twice.

use nalgebra::Isometry3;

use super::transform::{ORDERS, angles};
use crate::formats::fbx::hierarchy::USUAL_AXES;
use crate::math::{Quat, Vec3, direction, to_wxyz};
use crate::motion::{Clip, Hierarchy, NodeKind, NodeTransform, RigNode, Role, Unit, Up};

const CM_PER_M: f32 = 100.0;

pub(super) fn of(clip: &Clip) -> Hierarchy {
    let (mut nodes, mut rests) = (Vec::new(), Vec::<Isometry3<f64>>::new());
    for (index, joint) in clip.skeleton().iter().enumerate() {
        let offset = joint.offset * CM_PER_M;
        let local = Isometry3::from_parts(offset.into(), joint.rest_rotation).cast();
        rests.push(joint.parent.map_or(local, |parent| rests[parent] * local));
        let parent_rest = joint.parent.map(|parent| rests[parent].rotation.cast());
        let rotation_order = rotation_order(clip, index, parent_rest.unwrap_or_default());
        let transform = NodeTransform {
            translation: offset.cast().into(),
            scaling: [1.0; 3],
            rotation: angles(&joint.rest_rotation, rotation_order, [0.0; 3]),
            rotation_order,
            inherit_type: 1,
            ..NodeTransform::default()
        };
        nodes.push(RigNode {
            name: joint.name.clone(),
            parent: joint.parent,
            kind: NodeKind::Bone,
            transform,
            bind: bytemuck::cast(rests[index].to_homogeneous()),
            rest: (offset.into(), to_wxyz(&joint.rest_rotation), [1.0; 3]),
            translation_scale: [1.0; 3],
            end_site: joint.end_site.map(|tip| (tip * CM_PER_M).cast().into()),
        });
    }
    Hierarchy {
        nodes: nodes.into(),
        ancestors: 0,
        axes: USUAL_AXES,
        unit_cm: 1.0,
        mirror_axis: None,
        front_turn: to_wxyz(&Quat::identity()),
        unit: Unit::CENTIMETRE,
        up: Up::Y,
    }
}

/// An order that seldom meets gimbal lock, where the joint's first axis lies along its parent's last.
///
/// The hips and their ancestors turn freely about the vertical, so that is their last axis. Other
/// joints twist less than they bend, so the bone is best as their middle one. The motion has no
/// say, so that all files of one skeleton agree.
fn rotation_order(clip: &Clip, joint: usize, parent_rest: Quat) -> u8 {
    let (skeleton, hips) = (clip.skeleton(), clip.body.hips);
    let (rest, vertical) = (skeleton[joint].rest_rotation, parent_rest.inverse() * Vec3::y());
    // A rest pose may lie down, so the spine shows best which way is up in the hips.
    let spine = clip.body.joint(Role::Chest).and_then(|chest| skeleton.chain(hips, chest));
    let spine = spine
        .filter(|_| joint == hips)
        .map(|chain| direction(chain[1..].iter().take(1).map(|&next| skeleton[next].offset).sum()));
    let own_up = spine.unwrap_or(rest.inverse() * vertical);
    let tips = skeleton.children(joint).map(|child| skeleton[child].offset);
    let bone = tips.chain(skeleton[joint].end_site).sum::<Vec3>();

    // The sine of the middle angle, which is 1 at the lock, and a charge for an unsuitable axis.
    let risk = |&order: &usize| {
        let [first, middle, last] = ORDERS[order].map(|axis| axis as usize);
        if skeleton.is_ancestor(joint, hips) {
            own_up[first].abs() + if last == vertical.iamax() { 0.0 } else { 2.0 }
        } else {
            let is_along_bone = bone == Vec3::zeros() || middle == bone.iamax();
            (rest * Vec3::ith(first, 1.0))[last].abs() + if is_along_bone { 0.0 } else { 0.5 }
        }
    };
    (0..ORDERS.len()).min_by(|a, b| risk(a).total_cmp(&risk(b))).unwrap_or_default() as u8
}
