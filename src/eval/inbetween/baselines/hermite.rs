//! A curve that matches the velocity at both ends, and so sees one frame past the target.

use rayon::prelude::*;

use super::Built;
use super::blend::Blend;
use crate::base::Result;
use crate::eval::inbetween::{Method, Prediction, Query, Training};

/// Chosen on subjects 1 to 4 of LAFAN1. Without the fading this is the cubic Hermite spline, which
/// overshoots on long gaps.
const HERMITE: Blend = Blend { travel_seconds: 2.0, turn_seconds: 0.6, taper: 2.0 };

pub(super) fn build(_: Training<'_>) -> Built<'_> {
    Ok(Box::new(Hermite))
}

struct Hermite;

impl Method for Hermite {
    fn frames_past_target(&self) -> usize {
        1
    }

    fn predict(&self, batch: &[Query]) -> Result<Vec<Option<Prediction>>> {
        Ok(batch.par_iter().map(|query| Some(HERMITE.answer(query).into())).collect())
    }
}
