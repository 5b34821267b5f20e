//! A model at rest, as a tree of degrees of freedom. Links that are fixed to each other are one part.

use super::model::{Model, Shape};
use crate::math::{Quat, Vec3};
use crate::motion::DofKind;

/// The sine of 15 degrees. Axes at a smaller angle have no clear crossing.
const PARALLEL: f32 = 0.26;

/// A rigid part: the degree of freedom that moves it, or `None` for the root's.
pub(crate) type Part = Option<usize>;

/// A point that goes with a part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Anchor {
    pub(crate) part: Part,
    pub(crate) at: Vec3,
}

#[derive(Debug)]
pub(crate) struct Tree {
    pub(crate) model: Model,
    /// Each link's position and rotation.
    pub(crate) placed: Vec<(Vec3, Quat)>,
    /// Each link's part.
    pub(crate) parts: Vec<Part>,
    /// For each degree of freedom, the part that it is mounted on.
    pub(crate) mounts: Vec<Part>,
    /// The degrees of freedom, parents first.
    pub(crate) order: Vec<usize>,
}

impl Tree {
    pub(super) fn new(model: Model) -> Self {
        let mut parts: Vec<Part> = vec![None; model.links.len()];
        model.dofs.iter().enumerate().for_each(|(index, dof)| parts[dof.joint] = Some(index));
        let (mut placed, mut order) = (Vec::<(Vec3, Quat)>::new(), Vec::new());
        let mut mounts = vec![None; model.dofs.len()];
        for (index, link) in model.links.iter().enumerate() {
            let (origin, above) = link.parent.map(|parent| placed[parent]).unwrap_or_default();
            placed.push((origin + above * link.offset, above * link.rotation));
            let mount = link.parent.and_then(|parent| parts[parent]);
            if let Some(dof) = parts[index] {
                mounts[dof] = mount;
                order.push(dof);
            }
            parts[index] = parts[index].or(mount);
        }
        Self { model, placed, parts, mounts, order }
    }

    /// The first link of a part.
    pub(crate) fn link(&self, part: Part) -> usize {
        part.map_or(0, |dof| self.model.dofs[dof].joint)
    }

    /// A point of the axis. It may lie anywhere along that, as on the face of the motor.
    pub(crate) fn origin(&self, dof: usize) -> Vec3 {
        self.placed[self.link(Some(dof))].0
    }

    pub(crate) fn axis(&self, dof: usize) -> Vec3 {
        self.placed[self.link(Some(dof))].1 * Vec3::from(self.model.dofs[dof].axis)
    }

    /// Whether it is a hinge that moves by itself.
    pub(super) fn is_free_hinge(&self, dof: usize) -> bool {
        self.model.dofs[dof].kind == DofKind::Hinge && self.model.dofs[dof].mimics.is_none()
    }

    /// The degrees of freedom that move a part, from its own up to the root.
    pub(crate) fn movers(&self, part: Part) -> impl Iterator<Item = usize> + Clone + '_ {
        std::iter::successors(part, |&dof| self.mounts[dof])
    }

    pub(crate) fn moves(&self, dof: usize, part: Part) -> bool {
        self.movers(part).any(|mover| mover == dof)
    }

    pub(super) fn children(&self, part: Part) -> impl Iterator<Item = usize> + '_ {
        self.order.iter().copied().filter(move |&dof| self.mounts[dof] == part)
    }

    /// The links that a degree of freedom moves, its own first.
    pub(super) fn links_below(&self, dof: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        (self.link(Some(dof))..self.parts.len())
            .take_while(move |&link| self.moves(dof, self.parts[link]))
    }

    pub(super) fn shapes(&self, link: usize) -> impl Iterator<Item = Shape> + '_ {
        let (at, turn) = self.placed[link];
        self.model.links[link].shapes.iter().map(move |shape| shape.clone().placed(at, turn))
    }

    /// The kilograms that a degree of freedom moves, and their centre. Without masses, that is the
    /// centre of its shapes, or else of its links.
    pub(super) fn mass_below(&self, dof: usize) -> (f32, Vec3) {
        let mean = |points: &mut dyn Iterator<Item = (f32, Vec3)>| {
            let (all, sum) = points
                .fold((0.0, Vec3::zeros()), |(all, sum), (own, at)| (all + own, sum + at * own));
            (all > 0.0).then(|| (all, sum / all))
        };
        let links = self.links_below(dof);
        let weighed = |link: usize| {
            let ((origin, turn), (mass, at)) = (self.placed[link], self.model.links[link].mass?);
            Some((mass, origin + turn * at))
        };
        mean(&mut links.clone().filter_map(weighed)).unwrap_or_else(|| {
            let mut shapes =
                links.clone().flat_map(|link| self.shapes(link)).map(|own| (1.0, own.centre()));
            let of_links = || mean(&mut links.clone().map(|link| (1.0, self.placed[link].0)));
            (0.0, mean(&mut shapes).or_else(of_links).unwrap_or_default().1)
        })
    }

    /// The point of an axis that is nearest to `point`.
    pub(super) fn nearest_to(&self, dof: usize, point: Vec3) -> Vec3 {
        let (origin, axis) = (self.origin(dof), self.axis(dof));
        origin + axis * axis.dot(&(point - origin))
    }

    pub(super) fn distance_to(&self, dof: usize, point: Vec3) -> f32 {
        (self.nearest_to(dof, point) - point).norm()
    }

    /// The point of an axis that is nearest to the `other`. `None` if they are about parallel.
    pub(super) fn crossing(&self, dof: usize, other: usize) -> Option<Vec3> {
        let (axis, normal) = (self.axis(dof), self.axis(dof).cross(&self.axis(other)));
        let gap = self.origin(other) - self.origin(dof);
        let along = gap.cross(&self.axis(other)).dot(&normal) / normal.norm_squared();
        (normal.norm() > PARALLEL).then(|| self.origin(dof) + axis * along)
    }

    /// The range of a degree of freedom, counted from its rest.
    pub(crate) fn travel(&self, dof: usize) -> Option<[f32; 2]> {
        let dof = &self.model.dofs[dof];
        dof.range.map(|range| range.map(|end| end - dof.rest))
    }
}
