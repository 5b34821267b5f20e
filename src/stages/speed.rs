//! `speed`: faster and slower copies at the same frame rate.

use serde::{Deserialize, Serialize};

use super::{Annotation, BadOption, Effect, Stage};
use crate::base::Result;
use crate::motion::{Clip, Limits};
use crate::repair;

/// Past these a factor is surely a mistake, such as a percentage.
const FACTORS: std::ops::RangeInclusive<f64> = 0.05..=20.0;

/// Makes faster and slower copies at the same frame rate.
#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Speed {
    /// Each factor gives one clip, that many times as fast. The original is kept only if `1.0` is
    /// listed.
    factors: Vec<f64>,
    /// Apply a low-pass filter before speeding up, to prevent aliasing.
    low_pass: bool,
}

impl Default for Speed {
    fn default() -> Self {
        Self { factors: vec![0.9, 1.0, 1.1], low_pass: true }
    }
}

impl Stage for Speed {
    fn check(&self) -> Result<(), BadOption> {
        let refuse = |problem| Err(BadOption { key: "factors", problem });
        if self.factors.is_empty() {
            return refuse("must hold at least one number".to_owned());
        }
        for (index, factor) in self.factors.iter().enumerate() {
            if !FACTORS.contains(factor) {
                let (least, most) = FACTORS.into_inner();
                return refuse(format!("must each be from {least} to {most}, not {factor}"));
            }
            if self.factors[..index].contains(factor) {
                return refuse(format!("must not hold {factor} twice"));
            }
        }
        Ok(())
    }

    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn apply(&self, clip: Clip, limits: &Limits) -> Result<Vec<Clip>> {
        let size = |factor: &f64| (clip.skeleton().len(), clip.frames_at(clip.fps() / factor));
        limits.check_clips(self.factors.iter().map(size))?;
        let copy = |&factor: &f64| {
            let mut copy = clip.clone();
            if self.low_pass {
                repair::anti_alias(&mut copy, clip.fps() / factor);
            }
            copy.at_speed(factor, limits)
        };
        self.factors.iter().map(copy).collect()
    }
}
