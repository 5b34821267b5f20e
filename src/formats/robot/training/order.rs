//! The order in which a simulator lists a robot's joints and links.

use crate::motion::{Mechanism, Skeleton};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Simulator {
    /// Depth first, with every link. That is the order of an MJCF.
    Mujoco,
    /// Breadth first, with siblings by name, and fixed links merged into their parents.
    Isaac,
}

pub(super) struct Order {
    /// Indices into the mechanism's.
    pub(super) dofs: Vec<usize>,
    pub(super) links: Vec<usize>,
}

impl Order {
    pub(super) fn of(simulator: Simulator, mechanism: &Mechanism, skeleton: &Skeleton) -> Self {
        let Mechanism { dofs, links, .. } = mechanism;
        let mut order = Self { dofs: (0..dofs.len()).collect(), links: (0..links.len()).collect() };
        let is_moved = |joint: &usize| dofs.iter().any(|dof| dof.joint == *joint);
        let rank = |joint: usize| {
            let mut path = Vec::from_iter(
                skeleton.ancestors(joint).filter(is_moved).map(|own| &skeleton[own].name),
            );
            path.reverse();
            (path.len(), path)
        };
        if simulator == Simulator::Mujoco {
            order.dofs.sort_by_key(|&dof| dofs[dof].joint);
            return order;
        }
        let is_virtual = |joint: usize| links.iter().all(|link| link.joint != joint);
        let moves =
            |joint: usize| is_moved(&joint) || skeleton[joint].parent.is_none_or(is_virtual);
        order.links.retain(|&link| moves(links[link].joint));
        order.links.sort_by_cached_key(|&link| rank(links[link].joint));
        order.dofs.sort_by_cached_key(|&dof| rank(dofs[dof].joint));
        order
    }
}
