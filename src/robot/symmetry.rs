//! Which degree of freedom is each one's mirror image.

use super::anatomy::Anatomy;
use super::tree::Tree;
use crate::math::Vec3;
use crate::motion::{Coupling, DofKind, Mechanism, RigidLink};

/// L by which the two sides' joint centres may differ in a rest pose that is symmetrical.
const SYMMETRICAL: f32 = 0.02;
/// The least cosine between an axis and its twin's reflection.
const ALIGNED: f32 = 0.3;

pub(super) fn mechanism(tree: &Tree, anatomy: &Anatomy) -> Mechanism {
    let is_on_chest = anatomy.chest.part.is_none();
    let (axes, pair) =
        if is_on_chest { (anatomy.chest, &anatomy.arms) } else { (anatomy.pelvis, &anatomy.legs) };
    let left = axes.left;
    let distance = 0.5 * left.dot(&(tree.origin(pair[0].dofs[0]) + tree.origin(pair[1].dofs[0])));
    let reflected = |at: Vec3| at - left * 2.0 * (left.dot(&at) - distance);
    let is_even = |[a, b]: &[super::Limb; 2]| {
        let gap = |at: usize| (reflected(a.centres[at].at) - b.centres[at].at).norm();
        (0..3).all(|at| gap(at) < SYMMETRICAL * anatomy.leg_length())
    };
    let rests_evenly = is_even(&anatomy.legs) && is_even(&anatomy.arms);

    let mut dofs = tree.model.dofs.clone();
    let mut twins: Vec<Option<usize>> = vec![None; dofs.len()];
    for &dof in &tree.order {
        let Some(mount) = tree.mounts[dof].map_or(Some(None), |own| twins[own].map(Some)) else {
            continue;
        };
        let size =
            |dof: usize| tree.order.iter().filter(|&&other| tree.moves(dof, Some(other))).count();
        let gap = |other: &usize| (reflected(tree.origin(dof)) - tree.origin(*other)).norm();
        let alike = tree.children(mount).filter(|&other| dofs[other].kind == dofs[dof].kind);
        let alike =
            alike.filter(|&other| tree.children(mount).count() == 1 || size(other) == size(dof));
        twins[dof] = alike.min_by(|a, b| gap(a).total_cmp(&gap(b)));
    }
    for (dof, twin) in twins.iter().enumerate().filter_map(|(dof, twin)| Some((dof, (*twin)?))) {
        let cosine = (reflected(tree.axis(dof)) - reflected(Vec3::zeros())).dot(&tree.axis(twin));
        // A reflection reverses a turn.
        let factor = cosine.signum() * if dofs[dof].kind == DofKind::Hinge { -1.0 } else { 1.0 };
        // The middles of two ranges are images of each other in any rest pose.
        let like = |dof: usize| {
            dofs[dof]
                .range
                .filter(|_| !rests_evenly)
                .map_or(dofs[dof].rest, |[low, high]| 0.5 * (low + high))
        };
        let coupling = Coupling { dof: twin, factor, offset: like(dof) - factor * like(twin) };
        dofs[dof].mirror =
            Some(coupling).filter(|_| cosine.abs() > ALIGNED && twins[twin] == Some(dof));
    }

    let links = tree.model.links.iter().enumerate().filter(|(_, link)| !link.is_virtual);
    let links = links.map(|(joint, link)| RigidLink {
        joint,
        centre_of_mass: link.mass.unwrap_or_default().1.into(),
    });
    Mechanism { dofs, links: links.collect(), midplane: (left.into(), distance) }
}
