//! `features`: further columns for training, computed from the poses.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::Result;
use crate::features;
use crate::motion::{Clip, Limits};

/// Far more samples than any controller takes, yet no wider than the other columns.
const MOST_SAMPLES: usize = 64;

/// Adds 6D rotations, velocities and other columns for training.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Features(crate::features::Options);

impl Stage for Features {
    fn check(&self) -> Result<(), BadOption> {
        let features::Options { columns, trajectory_s: times, root_cutoff_hz, .. } = &self.0;
        if let Some(again) = (0..columns.len()).find(|&n| columns[..n].contains(&columns[n])) {
            let problem = format!("names `{}` twice", columns[again].name());
            return Err(BadOption { key: "columns", problem });
        }
        if !(1..=MOST_SAMPLES).contains(&times.len()) || !times.iter().all(|t| t.is_finite()) {
            let problem = format!("must list from 1 to {MOST_SAMPLES} times in seconds");
            return Err(BadOption { key: "trajectory_s", problem });
        }
        BadOption::unless_positive("root_cutoff_hz", *root_cutoff_hz)
    }

    fn suits_robots(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect { adds: &[Annotation::Features], ..Effect::default() }
    }

    fn keeps_quality(&self) -> bool {
        true
    }

    fn apply(&self, mut clip: Clip, _: &Limits) -> Result<Vec<Clip>> {
        features::add(&mut clip, &self.0);
        Ok(vec![clip])
    }
}
