//! `gait`: strikes, lift-offs, cycles and phase.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Result};
use crate::contact;
use crate::motion::{Clip, Limits};
use crate::rig::Jointing;

/// Finds foot strikes, gait cycles and phase.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Gait {
    /// Two landings of a foot that are closer together than this make no cycle.
    min_cycle_s: f64,
    /// Two landings that are further apart than this, as around a pause, make no cycle.
    max_cycle_s: f64,
}

impl Default for Gait {
    /// Quicker than a sprint is a stumble, and slower than a creep is a pause.
    fn default() -> Self {
        Self { min_cycle_s: 0.3, max_cycle_s: 3.0 }
    }
}

impl Stage for Gait {
    fn check(&self) -> Result<(), BadOption> {
        BadOption::unless_positive("min_cycle_s", self.min_cycle_s)?;
        let least = ("min_cycle_s", self.min_cycle_s);
        BadOption::unless_at_least("max_cycle_s", self.max_cycle_s, least)
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect { needs: &[Annotation::Contacts], adds: &[Annotation::Gait], breaks: &[] }
    }

    fn keeps_quality(&self) -> bool {
        true
    }

    fn jointing(&self) -> Option<Jointing> {
        Some(Jointing::Ends)
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        let cycle_s = self.min_cycle_s..=self.max_cycle_s;
        let contacts = clip.annotations.contacts.as_ref();
        clip.annotations.gait = contacts.and_then(|found| contact::gait(&clip, found, &cycle_s));
        if clip.annotations.gait.is_none() {
            let message = "found no gait, as the skeleton has no known left and right foot; \
                           if it has two legs, give their `roles` in an [[input.rule]]";
            clip.note(Code::GaitNoFeet, message);
        }
        Ok(vec![clip])
    }
}
