//! `mirror`: each clip, and its reflection.

use serde::{Deserialize, Serialize};

use super::{Annotation, Effect, Stage};
use crate::base::{Code, Result};
use crate::motion::{Clip, Limits};
use crate::rig::Jointing;
use crate::scene::Staging;
use crate::{augment, features};

/// Adds each clip's mirror image.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Mirror {}

impl Stage for Mirror {
    fn calibrates(&self) -> bool {
        true
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect { breaks: &[Annotation::SidedHands], ..Effect::default() }
    }

    fn measures(&self) -> Vec<&'static str> {
        vec!["miss_m"]
    }

    fn furnish<'a>(&'a self, staging: &mut Staging<'a>) {
        staging.before_mirror = !staging.is_empty();
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Body)
    }

    fn apply(&self, mut clip: Clip, limits: &Limits) -> Result<Vec<Clip>> {
        // After an earlier `mirror`, each clip's reflection is there already.
        if std::mem::replace(&mut clip.provenance.derived.met_mirror, true) {
            return Ok(vec![clip]);
        }
        limits.check_clips([(clip.skeleton().len(), clip.frames() as u64); 2])?;
        match augment::mirror(&clip) {
            Ok(mut twin) => {
                // On a skeleton with uneven sides the twin is not an exact reflection.
                features::recompute(&mut twin);
                twin.mark_mirrored();
                Ok(vec![clip, twin])
            }
            Err(cause) => {
                let message = format!(
                    "made no mirrored twin, as {cause}; check `roles` and `contact_points` in an \
                     [[input.rule]], or `retarget` first"
                );
                clip.note(Code::MirrorNoTwin, message);
                Ok(vec![clip])
            }
        }
    }
}
