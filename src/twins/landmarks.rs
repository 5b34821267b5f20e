//! Moments that every copy of a take finds again, and the shape of the signature around each.

use super::signature::{Limbs, MARGIN, Signature};
use crate::math::Vec3;

/// Samples from the centre of a window to its ends, which is 0.4 s.
const HALF_WINDOW: usize = 6;
/// Samples. Of maxima closer than this, the sharpest stands for all, and likewise of minima.
const SPACING: f32 = 4.0;
/// Degrees per sample squared. A flatter extremum has no exact time.
const MIN_CURVATURE: f32 = 0.02;
/// Degrees, as a root mean square. Below it, a window's shape is rounding noise.
pub(super) const MIN_VARIATION: f32 = 0.1;
/// Windows at fixed times from the start, which match whole copies that have no sharp extremum.
const FIXED_WINDOWS: usize = 3;
/// A clip of fewer samples also gets narrower windows at its start.
const SHORT_SAMPLES: usize = 24;
/// Extrema that a clip looks up from its start, from its end, and overall, for each pair of limbs.
const PROBES_EACH: usize = 3;

/// Cosine transform terms 1 to 4 of seven points.
const COSINES: [[f32; 7]; 4] = [
    [0.975, 0.782, 0.434, 0.0, -0.434, -0.782, -0.975],
    [0.901, 0.223, -0.623, -1.0, -0.623, 0.223, 0.901],
    [0.782, -0.434, -0.975, 0.0, 0.975, 0.434, -0.782],
    [0.623, -0.901, -0.223, 1.0, -0.223, -0.901, 0.623],
];

pub(super) struct Landmark {
    /// In samples.
    pub(super) time: f32,
    pub(super) limbs: Limbs,
    /// The window's half-width in samples.
    pub(super) reach: f32,
    /// `None` for a window at a fixed time.
    curvature: Option<f32>,
    /// The cosine terms of the three channels, scaled to unit length. Constant offsets, which
    /// differ between rigs, do not show in them.
    pub(super) shape: [f32; 12],
    /// The root mean square of the window about its mean, in degrees.
    pub(super) variation: f32,
}

/// The windows at fixed times, then the extrema of the arms and of the legs in order of time.
pub(super) fn landmarks(signature: &Signature) -> impl Iterator<Item = Landmark> {
    const LIMBS: [Limbs; 2] = [Limbs::Arms, Limbs::Legs];
    let samples = signature.samples.len();
    let parts: &[f32] = if samples < SHORT_SAMPLES { &[1.0, 0.5, 0.25] } else { &[1.0] };
    let fixed = parts.iter().flat_map(move |part| {
        let reach = part * HALF_WINDOW as f32;
        let times = (0..FIXED_WINDOWS).map(move |k| MARGIN as f32 + (2 * k + 1) as f32 * reach);
        let times = times.filter(move |time| time + reach + 1.0 < samples as f32);
        times.flat_map(move |time| LIMBS.map(|limbs| (limbs, time, reach, None)))
    });
    let at_extrema = LIMBS.into_iter().flat_map(move |limbs| {
        let extrema = extrema(signature, limbs).into_iter();
        extrema.map(move |(time, curvature)| (limbs, time, HALF_WINDOW as f32, Some(curvature)))
    });
    (fixed.chain(at_extrema)).filter_map(|(limbs, time, reach, curvature)| {
        window(signature, limbs, time, reach, curvature)
    })
}

/// The few landmarks that a clip looks up. Any overlap with a longer clip holds its start or its
/// end, so those matter most.
pub(super) fn probes(landmarks: &[Landmark]) -> impl Iterator<Item = &Landmark> {
    let mut is_chosen: Vec<bool> = landmarks.iter().map(|own| own.curvature.is_none()).collect();
    for limbs in [Limbs::Arms, Limbs::Legs] {
        let mut extrema: Vec<(usize, f32)> = (landmarks.iter().enumerate())
            .filter(|(_, own)| own.limbs == limbs)
            .filter_map(|(index, own)| Some((index, own.curvature?)))
            .collect();
        let ends = extrema.iter().take(PROBES_EACH).chain(extrema.iter().rev().take(PROBES_EACH));
        ends.for_each(|&(index, _)| is_chosen[index] = true);
        extrema.sort_by(|a, b| b.1.total_cmp(&a.1));
        extrema.iter().take(PROBES_EACH).for_each(|&(index, _)| is_chosen[index] = true);
    }
    landmarks.iter().zip(is_chosen).filter_map(|(landmark, chosen)| chosen.then_some(landmark))
}

/// The time and curvature of each extremum of the channels' sum with no sharper one of its kind near.
fn extrema(signature: &Signature, limbs: Limbs) -> Vec<(f32, f32)> {
    let samples = signature.samples.len();
    let sums: Vec<f32> = (0..samples).map(|sample| signature.at(sample, limbs).sum()).collect();
    let mut all = Vec::new();
    for sample in MARGIN..samples.saturating_sub(MARGIN) {
        let (rise, fall) = (sums[sample] - sums[sample - 1], sums[sample] - sums[sample + 1]);
        let curvature = rise + fall;
        if (rise > 0.0) == (fall >= 0.0) && curvature.abs() >= MIN_CURVATURE {
            // The vertex of the parabola through the three samples.
            all.push((sample as f32 + 0.5 * (rise - fall) / curvature, curvature));
        }
    }
    let edge = (HALF_WINDOW + MARGIN) as f32 - 1.0;
    let is_kept = |&(index, &(time, curvature)): &(usize, &(f32, f32))| {
        let is_near = |other: &&(f32, f32)| (other.0 - time).abs() < SPACING;
        let before = all[..index].iter().rev().take_while(is_near);
        let mut near = before.chain(all[index + 1..].iter().take_while(is_near));
        (edge..samples as f32 - 1.0 - edge).contains(&time)
            && near.all(|other| other.1 / curvature <= 1.0)
    };
    all.iter()
        .enumerate()
        .filter(is_kept)
        .map(|(_, &(time, curvature))| (time, curvature.abs()))
        .collect()
}

/// `None` if the limbs are still there.
fn window(
    signature: &Signature,
    limbs: Limbs,
    time: f32,
    reach: f32,
    curvature: Option<f32>,
) -> Option<Landmark> {
    let points: [Vec3; 7] = if reach == HALF_WINDOW as f32 {
        signature.every(time - reach, HALF_WINDOW / 3, limbs)
    } else {
        std::array::from_fn(|k| signature.between(time + (k as f32 - 3.0) * reach / 3.0, limbs))
    };
    let mut terms = [Vec3::zeros(); 4];
    for (term, cosines) in terms.iter_mut().zip(COSINES) {
        for (point, cosine) in points.iter().zip(cosines) {
            *term += (point - points[3]) * cosine;
        }
    }
    let length = terms.iter().map(Vec3::norm_squared).sum::<f32>().sqrt();
    // Each row of the transform has a squared length of 3.5, and there are 21 values.
    let variation = length / (3.5_f32 * 21.0).sqrt();
    let shape = std::array::from_fn(|k| terms[k / 3][k % 3] * (1.0 / length));
    (variation >= MIN_VARIATION).then_some(Landmark {
        time,
        limbs,
        reach,
        curvature,
        shape,
        variation,
    })
}
