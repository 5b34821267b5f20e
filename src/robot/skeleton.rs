//! A robot as a skeleton with roles, so that all that works on a person's clip works on its own.

use super::Robot;
use super::anatomy::Anatomy;
use super::tree::{Anchor, Tree};
use crate::base::Result;
use crate::math::{Quat, Vec3};
use crate::motion::{Joint, Limits, RawClip, Role, Roles, Side, Skeleton, Unit, Up};

/// Trunk lengths above the shoulders at which a head is marked, if no neck moves one.
const HEAD_HEIGHT: f32 = 0.3;

/// A role goes to the link of the joint that has its centre. Without such a joint it gets a marker.
pub(super) fn with_roles(
    tree: &Tree,
    anatomy: &Anatomy,
    limits: &Limits,
) -> Result<(Skeleton, Roles)> {
    let joint = |link: &super::Link| Joint {
        rest_rotation: link.rotation,
        ..Joint::new(&link.name, link.parent, link.offset)
    };
    let mut joints: Vec<Joint> = tree.model.links.iter().map(joint).collect();
    let mut roles = Roles::from([(Role::Hips, tree.link(anatomy.pelvis.part))]);
    if anatomy.chest.part != anatomy.pelvis.part {
        roles.insert(Role::Chest, tree.link(anatomy.chest.part));
    }
    let mut assign = |role: Role, Anchor { part, at }: Anchor, is_jointed: bool| {
        let mut joint = tree.link(part);
        if !is_jointed {
            let (origin, turn) = tree.placed[joint];
            joints.push(Joint::new(role.to_string(), Some(joint), turn.inverse() * (at - origin)));
            joint = joints.len() - 1;
        }
        roles.insert(role, joint);
    };
    for (limb, side, names) in anatomy.limbs() {
        for (role, centre) in names.into_iter().zip(limb.centres) {
            let is_near =
                (tree.placed[tree.link(centre.part)].0 - centre.at).norm() < 0.15 * limb.length();
            let is_end = centre == limb.centres[2];
            assign(role(side), centre, !is_end || is_near && centre.part != Some(limb.hinge));
        }
    }
    for ((leg, sole), side) in anatomy.legs.iter().zip(&anatomy.soles).zip(Side::BOTH) {
        assign(Role::Toe(side), Anchor { part: Some(leg.last()), at: sole.ends()[1] }, false);
    }
    let [hips, shoulders] =
        [&anatomy.legs, &anatomy.arms].map(|[a, b]| 0.5 * (a.centres[0].at + b.centres[0].at));
    let at = shoulders + anatomy.chest.up * HEAD_HEIGHT * (shoulders - hips).norm();
    let head = anatomy.neck.last().copied();
    assign(Role::Head, Anchor { part: head.or(anatomy.chest.part), at }, head.is_some());

    let corners = anatomy.soles.iter().flat_map(|sole| sole.corners);
    joints[0].offset = Vec3::z() * -corners.map(|at| at.z).fold(0.0, f32::min);
    Ok((Skeleton::new(joints, limits, &mut Vec::new())?, roles))
}

impl Robot {
    /// `roots` has the root link's place in each frame, Z up, and `angles` is frame-major.
    pub(crate) fn motion(&self, roots: &[(Vec3, Quat)], angles: Vec<f32>, fps: f64) -> RawClip {
        let poses = self.mechanism.poses(&self.skeleton, roots, &angles);
        RawClip {
            unit: Some(Unit::METRE),
            up: Some(Up::Z),
            roles: self.roles.clone(),
            robot: Some((self.mechanism.clone(), angles)),
            ..RawClip::new(self.skeleton.clone(), poses, fps)
        }
    }

    /// One frame of it standing at rest, with the notes about its model.
    pub(crate) fn at_rest(&self) -> RawClip {
        let angles = self.mechanism.dofs.iter().map(|dof| dof.rest).collect();
        RawClip {
            notes: self.notes.clone(),
            ..self.motion(&[(self.skeleton[0].offset, Quat::identity())], angles, 30.0)
        }
    }
}
