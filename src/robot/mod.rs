//! Humanoid robots: a model's links, and the anatomy that follows from its kinematics.
//!
//! Positions and directions are those of the rest pose, in the root link's space, unless they say
//! otherwise. L is the robot's thigh plus shin.

mod anatomy;
mod capsules;
mod chains;
mod corrections;
mod limb;
mod model;
mod skeleton;
mod sole;
mod symmetry;
mod tree;

use std::sync::Arc;

pub(crate) use anatomy::Anatomy;
pub(crate) use capsules::BodyCapsule;
pub(crate) use corrections::{Corrections, SoleSize};
pub(crate) use limb::Limb;
pub(crate) use model::{Link, Model, Shape};
pub(crate) use tree::{Anchor, Tree};

use crate::base::{Note, Result};
use crate::motion::{Limits, Mechanism, Roles, Skeleton};

/// A model that is known to be a humanoid.
#[derive(Debug)]
pub(crate) struct Robot {
    pub(crate) tree: Tree,
    pub(crate) anatomy: Anatomy,
    pub(crate) capsules: Vec<BodyCapsule>,
    /// Z up, as in the file. It has the model's links, and then markers such as the toes.
    pub(crate) skeleton: Skeleton,
    pub(crate) roles: Roles,
    pub(crate) mechanism: Arc<Mechanism>,
    pub(crate) notes: Vec<Note>,
}

impl Robot {
    pub(crate) fn new(
        mut model: Model,
        corrections: &Corrections,
        limits: &Limits,
    ) -> Result<Self> {
        let mut notes = std::mem::take(&mut model.notes);
        let tree = Tree::new(model);
        let anatomy = Anatomy::find(&tree, corrections, &mut notes)?;
        let (skeleton, roles) = skeleton::with_roles(&tree, &anatomy, limits)?;
        Ok(Self {
            capsules: capsules::fit(&tree, &anatomy),
            mechanism: Arc::new(symmetry::mechanism(&tree, &anatomy)),
            tree,
            anatomy,
            skeleton,
            roles,
            notes,
        })
    }
}
