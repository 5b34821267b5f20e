//! `root`: where a clip lies in the world, and which way it faces.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Result};
use crate::math::{Quat, Vec3, horizontal};
use crate::motion::{Clip, Limits};
use crate::scene::Staging;
use crate::{repair, rig};

/// Moves the clip to the origin, turns it and sets its floor height.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Root {
    /// Which position of the hips becomes the origin: their `"mean"`, their `"first"`, or `"none"`.
    origin: Origin,
    /// `"horizontal"` applies `origin` to X and Z only, and `"all"` to the height too.
    axes: Axes,
    /// Turn the clip about the vertical so that its first frame faces +Z.
    face_forward: bool,
    /// Put the floor at height 0. It cannot be combined with `axes = "all"`.
    floor: bool,
}

/// The place of the hips that becomes the origin.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Origin {
    #[default]
    Mean,
    First,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Axes {
    #[default]
    Horizontal,
    All,
}

impl Stage for Root {
    fn check(&self) -> Result<(), BadOption> {
        if self.floor && self.axes == Axes::All {
            let problem = "sets the height, and so does `axes = \"all\"`; choose one".to_owned();
            return Err(BadOption { key: "floor", problem });
        }
        Ok(())
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect { breaks: &[Annotation::Features], ..Effect::default() }
    }

    /// A turn or a level shift changes no measure, but a new height does.
    fn keeps_quality(&self) -> bool {
        !self.floor && self.axes == Axes::Horizontal
    }

    fn measures(&self) -> Vec<&'static str> {
        if self.floor {
            vec!["floor_m", "penetration_before_m", "penetration_after_m"]
        } else {
            Vec::new()
        }
    }

    fn furnish<'a>(&'a self, staging: &mut Staging<'a>) {
        if self.face_forward || self.floor || !matches!(self.origin, Origin::None) {
            *staging = Staging::default();
        }
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let hips = clip.body.hips;
        if repair::move_travel_to_root(&mut clip) {
            let (from, to) = (&clip.skeleton()[hips].name, &clip.skeleton()[0].name);
            let message = format!("moved the travel from {from:?} onto the still root {to:?}");
            clip.note(Code::RootTravelMoved, message);
        }
        if self.face_forward {
            // A turn far from the origin would round every position coarsely.
            let pivot = horizontal(clip.positions_at(0)[hips]);
            clip.shift(-pivot);
            face_forward(&mut clip);
            if matches!(self.origin, Origin::None) {
                clip.shift(pivot);
            }
        }
        let mut origin = match self.origin {
            Origin::Mean => repair::mean_position(&clip, hips),
            Origin::First => clip.positions_at(0)[hips],
            Origin::None => Vec3::zeros(),
        };
        if self.axes == Axes::Horizontal {
            origin.y = if self.floor { repair::floor_height(&clip) } else { 0.0 };
        }
        let before = self.floor.then(|| repair::penetration(&clip));
        clip.shift(-origin);
        if let Some(before) = before {
            let after = repair::penetration(&clip);
            let measures =
                [("floor", origin.y), ("penetration_before", before), ("penetration_after", after)];
            clip.measures.extend(measures.map(|(name, metres)| (format!("root.{name}_m"), metres)));
        }
        Ok(vec![clip])
    }
}

/// Turns the clip about the vertical through the origin.
fn face_forward(clip: &mut Clip) {
    // A body that lies on its side faces nowhere until it rolls over.
    let Some(facing) = (0..clip.frames()).find_map(|frame| rig::facing(clip, frame)) else {
        let message = "left the clip unturned, as nothing shows which way the skeleton faces; \
                       give its `roles` in an [[input.rule]]";
        return clip.note(Code::RootNoFacing, message);
    };
    let turn = Quat::from_axis_angle(&Vec3::y_axis(), -libm::atan2f(facing.x, facing.z));
    clip.turn(&turn);
    clip.provenance.faces_back = false;
}
