//! The velocity of the supporting foot, by mean shift.
//!
//! Each foot point is weighted by how low it is and how little it rises. A robust mean of their
//! velocities over a short window then narrows in on the points that agree, which are those that
//! bear the body. Lengths here are in leg lengths.

use std::ops::Range;

use super::Slip;
use super::posture::Posture;
use crate::contact::velocity::map_velocities;
use crate::math::filter::{sliding_min, triangle_sums};
use crate::math::stats::{mean, median, quantile};
use crate::math::{Vec3, horizontal, smoothstep};
use crate::motion::Clip;

/// Seconds either side of a frame in which a point's lowest height is its ground: about a step.
const STEP_REACH_S: f32 = 0.5;
/// L of rise at which a point's weight has fallen to a quarter.
const LOW: f32 = 0.04;
/// L that an ankle may be over the lowest toe while its foot is flat.
const ANKLE_HEIGHT: f32 = 0.13;
/// L/s of vertical speed that halve a point's weight, and what is added for each L/s by which it
/// passes under the hips, since a sprinter's foot is down for only two frames.
const LEVEL: [f32; 2] = [0.25, 0.15];
/// L below the hips that a foot must be to bear the body. Otherwise that sits or lies.
const UNDER_HIPS: f32 = 0.45;
/// The least slope of the line from a person's foot to their hips. A swimmer's is flatter.
const STEEP: f32 = 1.0;
/// L/s. The kernel's width in each round.
const SCALES: [f32; 5] = [2.0, 1.0, 0.5, 0.25, 0.15];
/// The share of the legs' pace by which the kernel widens.
const SCALE_GROWTH: f32 = 0.25;
/// Seconds over which velocities are pooled, and the longer window that bridges a flight.
const WINDOWS_S: [f32; 2] = [0.3, 1.2];
/// The weight of the longer window.
const BRIDGE_WEIGHT: f32 = 0.1;
/// Under this weight the slip fades to none, as the body is off its feet.
const LEAST_WEIGHT: f32 = 1e-3;
/// The weight from which a point is taken to support the body.
const SUPPORTS: f32 = 0.2;

/// L/s at which a clean foot seems to slip as it rolls, and what is added for each L/s of pace.
const ROLLING: [f32; 2] = [0.05, 0.04];
/// L/s at which a body may drift, and what is added for each L/s of pace. More is a glide.
const DRIFT: [f32; 2] = [0.7, 0.5];
/// L/s of pace over which legs are surely stepping, and so not gliding at any speed.
const STEPPING: f32 = 0.7;
/// Seconds over which a glide is judged, so that it keeps its slow start and end.
const GLIDE_S: f32 = 2.0;
/// The shares of that time, spent too fast for a drift, over which slip gives way to glide.
const GLIDING: [f32; 2] = [0.1, 0.3];
/// This quantile of the stillest point's speed over its support measures noise.
const NOISE_QUANTILE: f32 = 0.25;
/// L/s of it that clean capture has, and what is added for each L/s of pace.
const CLEAN_NOISE: [f32; 2] = [0.04, 0.025];
/// The share of the legs' pace under which the hips stay in place.
const IN_PLACE: f32 = 0.35;
/// L/s. A slower ground is no treadmill.
const SLOWEST_GROUND: f32 = 0.2;
/// The share of the ground's speed at which a foot goes along with it, and the share of the support
/// that must.
const ALONG: f32 = 0.4;
const MOST: f32 = 0.65;
/// The cosine within which the slip keeps to the ground's direction, and the share of frames that must.
const STRAIGHT: [f32; 2] = [0.9, 0.8];

/// One foot point in one frame.
#[derive(Clone, Copy, Default)]
struct Sample {
    velocity: Vec3,
    weight: f32,
}

/// `None` if the stretch neither slips nor jitters, as in a clean run, or if it glides.
pub(super) fn slip(clip: &Clip, feet: &[&[Vec3]], frames: Range<usize>) -> Option<Slip> {
    let leg = clip.body.leg_length;
    let in_legs = |path: &[Vec3]| Vec::from_iter(path[frames.clone()].iter().map(|at| at / leg));
    let hips = in_legs(&Vec::from_iter(clip.path(clip.body.hips)));
    let feet: Vec<_> = feet.iter().map(|path| in_legs(path)).collect();
    let carried = map_velocities(clip, &hips, horizontal);
    let (mut samples, posture) = (weighted(clip, &feet, &hips, &carried), Posture::of(clip));
    for at in (0..frames.len()).filter(|at| posture.is_down(clip, frames.start + at)) {
        samples.iter_mut().for_each(|point| point[at] = Sample::default());
    }
    let mut velocities = mean_shift(clip, &samples, &carried)?;

    let driven: Vec<_> = carried.iter().zip(&velocities).map(|(hips, slip)| hips - slip).collect();
    let paces: Vec<f32> = local_means(clip, &driven, WINDOWS_S[1]).iter().map(Vec3::norm).collect();
    let pace = median(&mut paces.clone())?;
    let noise = noise(&samples, &velocities)? - line(CLEAN_NOISE, pace);
    let is_glide = discount_glides(clip, &mut velocities, &paces, changes_feet(&samples));
    let travel = mean(local_means(clip, &carried, WINDOWS_S[1]).iter().map(Vec3::norm))?;
    let is_in_place = travel < IN_PLACE * mean(driven.iter().map(Vec3::norm))?;
    let ground = steady_ground(&samples, &velocities).filter(|_| is_in_place).unwrap_or_default();
    for (velocity, &pace) in velocities.iter_mut().zip(&paces) {
        let own = *velocity - ground;
        *velocity = ground + own * smoothstep(own.norm() / line(ROLLING, pace) - 1.0);
    }

    let noise = if is_glide { 0.0 } else { noise.max(0.0) };
    let is_sound = velocities.iter().all(|velocity| (velocity * leg).norm().is_finite());
    let is_rough = noise > 0.0 || velocities.iter().any(|velocity| *velocity != Vec3::zeros());
    (is_sound && is_rough && noise.is_finite()).then(|| Slip {
        frames,
        velocities: velocities.iter().map(|velocity| velocity * leg).collect(),
        noise: noise * leg,
        is_in_place,
        ground: ground * leg,
    })
}

fn line([base, growth]: [f32; 2], speed: f32) -> f32 {
    base + growth * speed
}

/// Falls from 1 at zero to a half at `scale`.
fn cauchy(value: f32, scale: f32) -> f32 {
    1.0 / (1.0 + (value / scale) * (value / scale))
}

/// A list for each point.
fn weighted(clip: &Clip, feet: &[Vec<Vec3>], hips: &[Vec3], carried: &[Vec3]) -> Vec<Vec<Sample>> {
    let lowest = |frame: usize| feet.iter().map(|path| path[frame].y).fold(f32::MAX, f32::min);
    let lowest: Vec<f32> = (0..hips.len()).map(lowest).collect();
    let reach = clip.frames_in(STEP_REACH_S);
    // An animal's forefeet are far ahead of its hips.
    let lean = if clip.body.is_humanoid() { STEEP } else { 0.0 };
    let of_point = |path: &Vec<Vec3>| {
        let grounds = sliding_min(&Vec::from_iter(path.iter().map(|at| at.y)), reach);
        let sample = |(frame, velocity): (usize, Vec3)| {
            let height = path[frame].y;
            let over_lowest = height - lowest[frame];
            let low = cauchy(height - grounds[frame], LOW)
                * cauchy((over_lowest - ANKLE_HEIGHT).max(0.0), LOW)
                * cauchy(over_lowest, 2.0 * ANKLE_HEIGHT);
            let passing = (horizontal(velocity) - carried[frame]).norm();
            let weight = low * low * cauchy(velocity.y, line(LEVEL, passing));
            let to_hips = hips[frame] - path[frame];
            let is_under = to_hips.y > UNDER_HIPS.max(lean * horizontal(to_hips).norm());
            let bears = is_under && weight.is_finite();
            if bears { Sample { velocity, weight } } else { Sample::default() }
        };
        map_velocities(clip, path, |velocity| velocity)
            .into_iter()
            .enumerate()
            .map(sample)
            .collect()
    };
    feet.iter().map(of_point).collect()
}

/// `None` if nothing ever supports the body.
fn mean_shift(clip: &Clip, samples: &[Vec<Sample>], carried: &[Vec3]) -> Option<Vec<Vec3>> {
    let mut slips = vec![usual_velocity(samples)?; carried.len()];
    for scale in SCALES {
        let (mut sums, mut weights) = (vec![Vec3::zeros(); slips.len()], vec![0.0; slips.len()]);
        for (frame, slip) in slips.iter().enumerate() {
            let width = scale * (1.0 + SCALE_GROWTH * (carried[frame] - slip).norm());
            for Sample { velocity, weight } in samples.iter().map(|point| point[frame]) {
                let near = cauchy((horizontal(velocity) - slip).norm(), width);
                sums[frame] += horizontal(velocity) * (weight * near * near);
                weights[frame] += weight * near * near;
            }
        }
        let pooled = |values: &[f32]| {
            let [short, long] =
                WINDOWS_S.map(|own| triangle_sums(values, clip.frames_in(0.5 * own)));
            Vec::from_iter(short.iter().zip(long).map(|(short, long)| short + BRIDGE_WEIGHT * long))
        };
        let [x, z] = [0, 2].map(|axis| pooled(&Vec::from_iter(sums.iter().map(|sum| sum[axis]))));
        for (frame, weight) in pooled(&weights).into_iter().enumerate() {
            slips[frame] = Vec3::new(x[frame], 0.0, z[frame]) / weight.max(LEAST_WEIGHT);
        }
    }
    Some(slips)
}

/// The point that supports the body best, in each frame that has one.
fn supports(samples: &[Vec<Sample>]) -> impl Iterator<Item = (usize, Sample)> + '_ {
    (0..samples.first().map_or(0, Vec::len)).filter_map(|frame| {
        let points = samples.iter().map(|point| point[frame]).enumerate();
        points
            .filter(|(_, own)| own.weight > SUPPORTS)
            .max_by(|a, b| a.1.weight.total_cmp(&b.1.weight))
    })
}

/// Whether the support goes from one foot to another and on again. One sweep of the legs, as in a
/// dash, is no stepping. The first half of the points are a person's left foot, or an animal's forefeet.
fn changes_feet(samples: &[Vec<Sample>]) -> bool {
    let mut feet: Vec<usize> =
        supports(samples).map(|(point, _)| 2 * point / samples.len()).collect();
    feet.dedup();
    feet.len() > 2
}

/// The horizontal median, axis by axis, of the point that supports the body best in each frame.
fn usual_velocity(samples: &[Vec<Sample>]) -> Option<Vec3> {
    let supporting: Vec<Sample> = supports(samples).map(|(_, sample)| sample).collect();
    let along =
        |axis: usize| median(&mut Vec::from_iter(supporting.iter().map(|own| own.velocity[axis])));
    Some(Vec3::new(along(0)?, 0.0, along(2)?))
}

fn local_means(clip: &Clip, values: &[Vec3], window_s: f32) -> Vec<Vec3> {
    let sums = |values: Vec<f32>| triangle_sums(&values, clip.frames_in(0.5 * window_s));
    let [x, z] = [0, 2].map(|axis| sums(values.iter().map(|value| value[axis]).collect()));
    let weights = sums(vec![1.0; values.len()]);
    (0..values.len()).map(|frame| Vec3::new(x[frame], 0.0, z[frame]) / weights[frame]).collect()
}

/// How fast the stillest point moves against the slip, while the body is supported.
fn noise(samples: &[Vec<Sample>], slips: &[Vec3]) -> Option<f32> {
    let stillest = |(frame, slip): (usize, &Vec3)| {
        let points = samples.iter().map(|point| point[frame]);
        let speeds =
            points.clone().filter(|own| own.weight > 0.0).map(|own| (own.velocity - slip).norm());
        points.clone().any(|own| own.weight > SUPPORTS).then(|| speeds.fold(f32::MAX, f32::min))
    };
    quantile(&mut slips.iter().enumerate().filter_map(stillest).collect::<Vec<_>>(), NOISE_QUANTILE)
}

/// Takes the slip out where a body moves fast on feet that do not step, as on skates. Returns whether
/// it does so most of the time.
fn discount_glides(clip: &Clip, slips: &mut [Vec3], paces: &[f32], changes_feet: bool) -> bool {
    let glides = |(slip, &pace): (&Vec3, &f32)| {
        !(changes_feet && pace >= STEPPING) && slip.norm() > line(DRIFT, pace)
    };
    let marks: Vec<_> =
        slips.iter().zip(paces).map(|own| Vec3::x() * f32::from(glides(own))).collect();
    let mut gliding = 0.0;
    for (slip, share) in slips.iter_mut().zip(local_means(clip, &marks, GLIDE_S)) {
        let real = smoothstep((share.x - GLIDING[0]) / (GLIDING[1] - GLIDING[0]));
        *slip *= 1.0 - real;
        gliding += real;
    }
    2.0 * gliding > slips.len() as f32
}

/// The usual velocity, if most of the support goes along with it. Feet that slide apart do not, nor
/// do those of a body that turns a corner.
fn steady_ground(samples: &[Vec<Sample>], slips: &[Vec3]) -> Option<Vec3> {
    let usual = usual_velocity(samples).filter(|usual| usual.norm() > SLOWEST_GROUND)?;
    let keeps_on = |slip: &&Vec3| slip.dot(&usual) >= STRAIGHT[0] * slip.norm() * usual.norm();
    if (slips.iter().filter(keeps_on).count() as f32) < STRAIGHT[1] * slips.len() as f32 {
        return None;
    }
    let (mut along, mut all) = (0.0, 0.0);
    for Sample { velocity, weight } in samples.iter().flatten() {
        along += weight * f32::from(velocity.dot(&usual) > ALONG * usual.norm_squared());
        all += weight;
    }
    (along > MOST * all).then_some(usual)
}
