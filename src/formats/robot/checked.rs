//! What both readers check and settle before a model is used.

use std::collections::BTreeMap;

use super::xml::Element;
use crate::base::{Code, Error, Result, did_you_mean};
use crate::motion::{Coupling, Limits};
use crate::robot::{Model, Shape};

/// Degrees of freedom. A humanoid with two dexterous hands has under a hundred.
const MOST_DOFS: usize = 256;
/// Shapes in one model.
const MOST_SHAPES: usize = 4096;
/// Metres from its parent at which a link or a shape may be.
const FURTHEST: f32 = 1000.0;

/// A model whose mimics are still names.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) model: Model,
    pub(super) mimics: Vec<Mimic>,
}

/// `follower` is `factor` times `leader`, plus `offset`.
pub(super) struct Mimic {
    pub(super) follower: String,
    pub(super) leader: String,
    pub(super) factor: f32,
    pub(super) offset: f32,
    /// Whether both are counted from their rest.
    pub(super) is_from_rest: bool,
    pub(super) place: Element,
}

impl Draft {
    /// Refuses the `element` that made the last link, if that or the model has outgrown a robot.
    pub(super) fn check_last(&self, element: &Element, limits: &Limits) -> Result<()> {
        let Model { links, dofs, .. } = &self.model;
        limits
            .check_joints(links.len())
            .map_err(|error| element.error(error.kind(), error.message()))?;
        if dofs.len() > MOST_DOFS {
            return Err(element.fault(format!("the model has over {MOST_DOFS} joints that move")));
        }
        if links.last().is_some_and(|link| link.offset.norm() > FURTHEST) {
            return Err(element.fault(format!(
                "this is over {FURTHEST} m from its parent; lengths are in metres"
            )));
        }
        Ok(())
    }

    /// Gives a link the shape that `element` describes.
    pub(super) fn add_shape(&mut self, link: usize, shape: Shape, element: &Element) -> Result<()> {
        let is_near = |at: &crate::math::Vec3| at.norm() + shape.radius <= FURTHEST;
        if shape.radius < 0.0 || !shape.points.iter().all(is_near) {
            return Err(element.fault(format!(
                "a shape needs sizes from 0 to {FURTHEST} m; a mesh may lack its `scale`"
            )));
        }
        if self.model.links.iter().map(|link| link.shapes.len()).sum::<usize>() >= MOST_SHAPES {
            return Err(element.fault(format!("the model has over {MOST_SHAPES} shapes")));
        }
        self.model.links[link].shapes.push(shape);
        Ok(())
    }

    /// Whether a link should take its looks for its bulk: it has no collision shape, and it is a foot,
    /// a hand or a head, or no link has any.
    pub(super) fn wants_looks(&self) -> Vec<bool> {
        let Model { links, dofs, .. } = &self.model;
        let mut carries_joint = vec![false; links.len()];
        for dof in dofs {
            let above = std::iter::successors(links[dof.joint].parent, |&link| links[link].parent);
            above.for_each(|link| carries_joint[link] = true);
        }
        let is_bare = links.iter().all(|link| link.shapes.is_empty());
        let wants = |(link, carries): (&crate::robot::Link, bool)| {
            link.shapes.is_empty() && (is_bare || !carries)
        };
        links.iter().zip(carries_joint).map(wants).collect()
    }

    pub(super) fn checked(self, limits: &Limits) -> Result<Model> {
        let Self { mut model, mimics } = self;
        if model.dofs.is_empty() {
            return Err(Error::new(Code::RobotBadModel, "the model has no hinge or slide joint"));
        }
        let depth =
            |link: usize| std::iter::successors(Some(link), |&own| model.links[own].parent).count();
        limits.check_depth((0..model.links.len()).map(depth).max().unwrap_or_default())?;

        let mut leaders = BTreeMap::new();
        for mimic in &mimics {
            let find = |name: &str| {
                model.dofs.iter().position(|dof| dof.name == name).ok_or_else(|| {
                    let hint = did_you_mean(name, model.dofs.iter().map(|dof| &dof.name));
                    mimic.place.fault(format!("there is no hinge or slide joint {name:?}{hint}"))
                })
            };
            let (follower, dof, factor) =
                (find(&mimic.follower)?, find(&mimic.leader)?, mimic.factor);
            let rests = model.dofs[follower].rest - factor * model.dofs[dof].rest;
            let offset = mimic.offset + if mimic.is_from_rest { rests } else { 0.0 };
            leaders.insert(follower, (Coupling { dof, factor, offset }, &mimic.place));
        }
        for (&follower, &(mut coupling, place)) in &leaders {
            for _ in 0..leaders.len() {
                let Some(&(next, _)) = leaders.get(&coupling.dof) else { break };
                let Coupling { factor, offset, .. } = coupling;
                coupling = Coupling {
                    dof: next.dof,
                    factor: factor * next.factor,
                    offset: factor * next.offset + offset,
                };
            }
            if leaders.contains_key(&coupling.dof) {
                return Err(place.fault("these joints mimic each other in a circle"));
            }
            if !(coupling.factor.abs() <= FURTHEST && coupling.offset.abs() <= FURTHEST) {
                return Err(place
                    .fault(format!("a mimic's multiplier and offset must be within {FURTHEST}")));
            }
            model.dofs[follower].mimics = Some(coupling);
        }
        Ok(model)
    }
}

/// The range that `element` gives, unless it is back to front.
pub(super) fn range(element: &Element, [low, high]: [f32; 2]) -> Result<[f32; 2]> {
    if low > high {
        return Err(element.fault(format!(
            "the joint's range runs from {low} down to {high}; put the lower end first"
        )));
    }
    Ok([low, high])
}
