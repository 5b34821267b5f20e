//! Interpolation that leaves the context at the speed it had. Sees nothing past the target.

use rayon::prelude::*;

use super::Built;
use super::blend::Blend;
use crate::base::Result;
use crate::eval::inbetween::{Method, Prediction, Query, Training};

/// Chosen on subjects 1 to 4 of LAFAN1. The far end's velocity is unknown, so the taper need not
/// spare it.
pub(super) const DAMPED: Blend = Blend { travel_seconds: 1.0, turn_seconds: 0.25, taper: 1.0 };

pub(super) fn build(_: Training<'_>) -> Built<'_> {
    Ok(Box::new(DampedVelocity))
}

struct DampedVelocity;

impl Method for DampedVelocity {
    fn predict(&self, batch: &[Query]) -> Result<Vec<Option<Prediction>>> {
        Ok(batch.par_iter().map(|query| Some(DAMPED.answer(query).into())).collect())
    }
}
