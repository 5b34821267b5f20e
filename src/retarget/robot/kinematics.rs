//! Forward kinematics and Jacobians of eight poses at a time. Lengths are in L.
//!
//! Every part's space is that of the rest pose, so a joint is only an axis and a point of it.

use crate::math::lanes::{LANES, Lanes, Lanes3};
use crate::math::{Quat, Vec3};
use crate::motion::{Coupling, DofKind};
use crate::robot::{Anchor, Robot};

/// Variables of a floating root: a shift along each of the world's axes, and a turn about each.
pub(super) const ROOT: usize = 6;

/// A robot's motion. Angles count from the rest pose.
#[derive(Clone, Debug)]
pub(super) struct Trajectory {
    /// From each frame's origin.
    pub(super) roots: Vec<(Vec3, Quat)>,
    /// Frame-major.
    pub(super) angles: Vec<f32>,
}

#[derive(Debug)]
pub(super) struct Linkage {
    /// Node 0 is the root, and node `dof + 1` is the part that `dof` moves.
    nodes: Vec<Node>,
    /// The degrees of freedom, parents first.
    order: Vec<usize>,
    /// For each of them, the metres or radians in its unit here.
    pub(super) units: Vec<f32>,
    /// Likewise, the leader that it mimics.
    pub(super) mimics: Vec<Option<Coupling>>,
    leg_length: f32,
}

#[derive(Debug, Default)]
struct Node {
    parent: usize,
    is_slide: bool,
    origin: Vec3,
    axis: Vec3,
}

/// A point of a node, from that one's origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub(super) node: usize,
    pub(super) at: Vec3,
}

/// A node in the world.
#[derive(Clone, Copy, Default)]
pub(super) struct Placed {
    /// The columns of its rotation.
    turn: [Lanes3; 3],
    origin: Lanes3,
    axis: Lanes3,
}

impl Placed {
    #[inline(always)]
    fn turned(&self, way: Vec3) -> Lanes3 {
        self.turn[0] * way.x + self.turn[1] * way.y + self.turn[2] * way.z
    }
}

impl Point {
    #[inline(always)]
    pub(super) fn in_world(&self, placed: &[Placed]) -> Lanes3 {
        placed[self.node].origin + placed[self.node].turned(self.at)
    }

    #[inline(always)]
    pub(super) fn height(&self, placed: &[Placed]) -> Lanes {
        let Placed { turn: [x, y, z], origin, .. } = &placed[self.node];
        origin.0[1] + x.0[1] * self.at.x + y.0[1] * self.at.y + z.0[1] * self.at.z
    }
}

impl Linkage {
    pub(super) fn of(robot: &Robot) -> Self {
        let (tree, dofs, leg_length) =
            (&robot.tree, &robot.mechanism.dofs, robot.anatomy.leg_length());
        let node = |dof: usize| Node {
            parent: tree.mounts[dof].map_or(0, |mount| mount + 1),
            is_slide: dofs[dof].kind == DofKind::Slide,
            origin: tree.origin(dof) / leg_length,
            axis: tree.axis(dof),
        };
        let nodes =
            Vec::from_iter(std::iter::once(Node::default()).chain((0..dofs.len()).map(node)));
        let units = Vec::from_iter(
            nodes[1..].iter().map(|node| if node.is_slide { leg_length } else { 1.0 }),
        );
        let mimic = |own: usize| {
            let Coupling { dof, factor, offset } = dofs[own].mimics?;
            let offset = (offset + factor * dofs[dof].rest - dofs[own].rest) / units[own];
            Some(Coupling { dof, factor: factor * units[dof] / units[own], offset })
        };
        Self {
            mimics: (0..dofs.len()).map(mimic).collect(),
            nodes,
            order: tree.order.clone(),
            units,
            leg_length,
        }
    }

    pub(super) fn dofs(&self) -> usize {
        self.order.len()
    }

    pub(super) fn point(&self, Anchor { part, at }: Anchor) -> Point {
        let node = part.map_or(0, |dof| dof + 1);
        Point { node, at: at / self.leg_length - self.nodes[node].origin }
    }

    /// The degrees of freedom that move a node.
    pub(super) fn movers(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(node), |&own| Some(self.nodes[own].parent))
            .take_while(|&own| own > 0)
            .map(|own| own - 1)
    }

    /// Those that move any of some nodes, parents first.
    pub(super) fn needed_for(&self, nodes: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut is_needed = vec![false; self.dofs()];
        nodes.flat_map(|node| self.movers(node)).for_each(|dof| is_needed[dof] = true);
        self.order.iter().copied().filter(|&dof| is_needed[dof]).collect()
    }

    /// Places the root and the `needed` degrees of freedom in one frame for each lane.
    #[inline(always)]
    pub(super) fn place(
        &self,
        motion: &Trajectory,
        frames: &[usize; LANES],
        needed: &[usize],
        placed: &mut [Placed],
    ) {
        let [x, y, z, w] = Lanes::gather(|lane| motion.roots[frames[lane]].1.coords.into());
        let (imaginary, root) = (Lanes3([x, y, z]), &mut placed[0]);
        root.origin = Lanes3::from_fn(|lane| motion.roots[frames[lane]].0);
        for (axis, column) in root.turn.iter_mut().enumerate() {
            let unit = Lanes3::splat(Vec3::ith(axis, 1.0));
            let across = imaginary.cross(unit) * 2.0;
            *column = unit + across * w + imaginary.cross(across);
        }
        for &dof in needed {
            let angle = match self.mimics[dof] {
                None => self.angles(motion, frames, dof),
                Some(own) => {
                    self.angles(motion, frames, own.dof) * own.factor + Lanes::splat(own.offset)
                }
            };
            let (node, mut own) = (&self.nodes[dof + 1], placed[self.nodes[dof + 1].parent]);
            own.origin = own.origin + own.turned(node.origin - self.nodes[node.parent].origin);
            own.axis = own.turned(node.axis);
            if node.is_slide {
                own.origin = own.origin + own.axis * angle;
            } else {
                let (sin, versin) = angle.sin_versin();
                for (axis, column) in own.turn.iter_mut().enumerate() {
                    *column = *column
                        + own.axis.cross(*column) * sin
                        + (own.axis * node.axis[axis] - *column) * versin;
                }
            }
            placed[dof + 1] = own;
        }
    }

    #[inline(always)]
    pub(super) fn angles(&self, motion: &Trajectory, frames: &[usize; LANES], dof: usize) -> Lanes {
        Lanes::from_fn(|lane| motion.angles[frames[lane] * self.dofs() + dof])
    }
}

/// How a weighted sum of points moves with the variables. Most do not move it, and have no column.
#[derive(Debug, Default)]
pub(super) struct Jacobian {
    /// The variable of each column, in ascending order.
    pub(super) variables: Vec<usize>,
    levers: Vec<Lever>,
}

#[derive(Debug)]
struct Lever {
    column: usize,
    mover: Mover,
    /// A bit for each of the points that it carries, and the sum of their weights.
    points: u8,
    weight: f32,
}

#[derive(Clone, Copy, Debug)]
enum Mover {
    /// Along or about an axis of the world.
    Shift(usize),
    Turn(usize),
    /// A node, and how far it moves for each unit of the variable.
    Hinge(usize, f32),
    Slide(usize, f32),
}

impl Jacobian {
    /// `points` are nodes with their weights. `variable` gives that of a degree of freedom, if it has
    /// one. A root that floats has the first [`ROOT`].
    pub(super) fn new(
        linkage: &Linkage,
        points: &[(usize, f32)],
        floats: bool,
        variable: &dyn Fn(usize) -> Option<usize>,
    ) -> Self {
        let all = (1 << points.len()) - 1;
        let root = (0..ROOT)
            .filter(|_| floats)
            .map(|at| (at, if at < 3 { Mover::Shift(at) } else { Mover::Turn(at - 3) }, all));
        let of_dof = |dof: usize| {
            let carried =
                (0..points.len()).filter(|&at| linkage.movers(points[at].0).any(|own| own == dof));
            let (leader, factor) =
                linkage.mimics[dof].map_or((dof, 1.0), |own| (own.dof, own.factor));
            let mover = if linkage.nodes[dof + 1].is_slide { Mover::Slide } else { Mover::Hinge };
            Some((variable(leader)?, mover(dof + 1, factor), carried.map(|at| 1 << at).sum::<u8>()))
        };
        let joints =
            linkage.needed_for(points.iter().map(|point| point.0)).into_iter().filter_map(of_dof);
        let mut movers = Vec::from_iter(root.chain(joints));
        movers.sort_by_key(|(variable, ..)| *variable);

        let mut jacobian = Self::default();
        for (variable, mover, carried) in movers {
            let weight: f32 =
                (0..points.len()).filter(|at| carried >> at & 1 == 1).map(|at| points[at].1).sum();
            if weight == 0.0 && matches!(mover, Mover::Shift(_) | Mover::Slide(..)) {
                continue;
            }
            if jacobian.variables.last() != Some(&variable) {
                jacobian.variables.push(variable);
            }
            jacobian.levers.push(Lever {
                column: jacobian.variables.len() - 1,
                mover,
                points: carried,
                weight,
            });
        }
        jacobian
    }

    /// Fills the start of `columns`. `points` are in the world, each times its weight.
    #[inline(always)]
    pub(super) fn columns(&self, placed: &[Placed], points: &[Lanes3], columns: &mut [Lanes3]) {
        let (mut summed, mut sum, mut last) = (0, Lanes3::default(), usize::MAX);
        for lever in &self.levers {
            if lever.points != summed {
                (summed, sum) = (lever.points, Lanes3::default());
                for (at, point) in points.iter().enumerate() {
                    if summed >> at & 1 == 1 {
                        sum = sum + *point;
                    }
                }
            }
            let column = match lever.mover {
                Mover::Shift(axis) => Lanes3::splat(Vec3::ith(axis, lever.weight)),
                Mover::Turn(axis) => Lanes3::splat(Vec3::ith(axis, 1.0)).cross(sum),
                Mover::Hinge(node, by) => {
                    placed[node].axis.cross(sum - placed[node].origin * lever.weight) * by
                }
                Mover::Slide(node, by) => placed[node].axis * (by * lever.weight),
            };
            columns[lever.column] =
                if lever.column == last { columns[last] + column } else { column };
            last = lever.column;
        }
    }
}
