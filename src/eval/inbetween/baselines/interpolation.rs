//! The protocol's second baseline: straight lines and shortest arcs.

use nalgebra::Quaternion;
use rayon::prelude::*;

use super::{Built, hold};
use crate::base::Result;
use crate::eval::inbetween::{Method, Prediction, Query, Training};
use crate::math::Quat;
use crate::motion::Poses;

/// The reference blends in a straight line where `1 - |dot|` is under this. `math::slerp` keeps to
/// the arc for much longer, which would change the benchmark's numbers.
const STRAIGHT_BLEND: f32 = 0.01;

pub(super) fn build(_: Training<'_>) -> Built<'_> {
    Ok(Box::new(Interpolation))
}

struct Interpolation;

impl Method for Interpolation {
    fn predict(&self, batch: &[Query]) -> Result<Vec<Option<Prediction>>> {
        Ok(batch.par_iter().map(|query| Some(interpolate(query).into())).collect())
    }
}

pub(super) fn interpolate(query: &Query) -> Poses {
    let mut poses = hold(query);
    let (joints, translated_joints) = (poses.joints(), poses.translated_joints().len());
    let weights = || (1..).map(|frame| frame as f32 / (query.gap + 1) as f32);
    for (joint, to) in query.target.rotations_at(0).iter().enumerate() {
        let arc = arc(poses.rotations[joint], *to);
        let track = poses.rotations[joint..].iter_mut().step_by(joints);
        track.zip(weights()).for_each(|(rotation, weight)| *rotation = arc(weight));
    }
    for (frame, weight) in poses.translations.chunks_exact_mut(translated_joints).zip(weights()) {
        for (at, to) in frame.iter_mut().zip(query.target.translations_at(0)) {
            *at += (to - *at) * weight;
        }
    }
    poses
}

/// The shorter way from one rotation to another, in the hemisphere of the first.
fn arc(from: Quat, to: Quat) -> impl Fn(f32) -> Quat {
    let dot = from.coords.dot(&to.coords);
    let to = if dot < 0.0 { -to.coords } else { to.coords };
    let angle = (1.0 - dot.abs() >= STRAIGHT_BLEND).then(|| libm::acosf(dot.abs()));
    move |weight| {
        let share = |weight: f32| angle.map_or(weight, |angle| libm::sinf(weight * angle));
        Quat::new_normalize(Quaternion::from(
            from.coords * share(1.0 - weight) + to * share(weight),
        ))
    }
}
