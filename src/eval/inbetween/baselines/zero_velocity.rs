//! The protocol's first baseline: stand still.

use super::Built;
use crate::base::Result;
use crate::eval::inbetween::{Method, Prediction, Query, Training};
use crate::motion::Poses;

pub(super) fn build(_: Training<'_>) -> Built<'_> {
    Ok(Box::new(ZeroVelocity))
}

struct ZeroVelocity;

impl Method for ZeroVelocity {
    fn predict(&self, batch: &[Query]) -> Result<Vec<Option<Prediction>>> {
        Ok(batch.iter().map(|query| Some(hold(query).into())).collect())
    }
}

/// The last frame of context, repeated.
pub(crate) fn hold(Query { context, gap, .. }: &Query) -> Poses {
    let last = context.frames() - 1;
    Poses::new(
        context.joints(),
        context.rotations_at(last).repeat(*gap),
        context.translated_joints().to_vec(),
        context.translations_at(last).repeat(*gap),
    )
}
