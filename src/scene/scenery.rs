//! The scenes and goals of a recipe's stages, for the viewer to draw.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Scene, Sketch};
use crate::motion::Clip;

/// A point that a stage aims a hand or the head at.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Goal {
    pub(crate) name: String,
    /// The role or name of the joint that carries it, if one does.
    pub(crate) joint: Option<String>,
    /// In that joint's space, or else the world's.
    pub(crate) point: [f32; 3],
}

/// The scenes and goals of the stages so far.
#[derive(Default)]
pub(crate) struct Staging<'a> {
    /// Keyed by their description in the recipe, since several stages may share one.
    pub(crate) scenes: BTreeMap<String, &'a Scene>,
    pub(crate) goals: Vec<Goal>,
    /// A `mirror` stage came later, so mirrored clips do not match this scenery.
    pub(crate) before_mirror: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Scenery {
    pub(crate) sketch: Arc<Sketch>,
    pub(crate) goals: Vec<Goal>,
    before_mirror: bool,
}

impl Staging<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.scenes.is_empty() && self.goals.is_empty()
    }

    pub(crate) fn into_scenery(self) -> Option<Scenery> {
        (!self.is_empty()).then(|| Scenery {
            sketch: Arc::new(Sketch::of(self.scenes.into_values(), None)),
            goals: self.goals,
            before_mirror: self.before_mirror,
        })
    }
}

impl Scenery {
    pub(crate) fn fits(&self, clip: &Clip) -> bool {
        !(self.before_mirror && clip.provenance.mirrored)
    }
}
