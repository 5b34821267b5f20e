//! Fitting the generic body to a take, so that its stance feet stand still on the floor.
//!
//! `trans` moves a subject of unknown size, whose rest pelvis is unknown too. A body of the wrong
//! size slides by the same share of its pace, and floats or sinks.

use crate::math::Vec3;
use crate::math::stats::{median, quantile};
use crate::motion::{Joint, Poses};

/// SMPL's hip, knee, ankle and foot joints, on each side.
const LEGS: [[usize; 4]; 2] = [[1, 4, 7, 10], [2, 5, 8, 11]];
/// Frames that are looked at, so that a long take costs no more than a short one.
const SAMPLE: usize = 512;
/// Seconds either side of a frame over which velocities are taken.
const REACH_S: f64 = 1.0 / 30.0;
/// Metres from a sole up to the pelvis, over which the generic body is on its feet.
const STANDING: f32 = 0.7;
/// Metres over the lowest within which an ankle's or a toe's sole is down too.
const DOWN: f32 = 0.02;
/// Metres a second under which a foot does not rise or fall, and does not slide.
const STILL: f32 = 0.15;
/// Metres a second at which a foot must pass under the pelvis to show the length of a step.
const STEPPING: f32 = 0.3;
/// Seconds of evidence that a fit takes. A foot is still for much less of a run than of a walk.
const ENOUGH_S: f64 = 0.12;
/// Metres that the body must travel over its stance feet to show its size. Swaying does not.
const ENOUGH_WAY: f32 = 0.5;
/// The sizes that a person has, as multiples of the generic 1.75 m. A treadmill gives far less.
const SIZES: std::ops::RangeInclusive<f32> = 0.7..=1.25;
/// The most by which the middle half of the steps may disagree on the size.
const SPREAD: f32 = 0.2;
/// A size this near 1 is the error of the fit. Others are rounded to a percent.
const SAME_SIZE: f32 = 0.015;
/// Metres that the rest pelvis may lie along the model's own up axis, Y, and along any other.
const PELVIS_ALONG_Y: std::ops::Range<f32> = -0.5..0.15;
const PELVIS_ACROSS: std::ops::Range<f32> = -0.15..0.15;
/// Metres over the floor at which the toe joint of a standing foot may be, as it lies inside the foot.
const ON_FLOOR: std::ops::Range<f32> = -0.005..0.025;

#[derive(Debug)]
pub(super) struct Fit {
    /// A multiple of the generic body's size.
    pub(super) scale: f32,
    /// Where the pelvis is when `trans` is zero.
    pub(super) pelvis: Vec3,
}

/// An ankle or a toe that is down, on the generic body.
struct Stance {
    frame: usize,
    /// Metres: the root's height, and how far the sole is below the pelvis.
    height: f32,
    drop: f32,
    /// Metres a second: the root's velocity, and the point's relative to it.
    travel: Vec3,
    relative: Vec3,
}

/// `poses` has `trans` as its translations. `has_floor` tells that the floor is known to be at zero.
/// `None` if the motion shows nothing better than the generic body as it is.
pub(super) fn fit(
    joints: &[Joint],
    poses: &Poses,
    fps: f64,
    up: Vec3,
    has_floor: bool,
) -> Option<Fit> {
    let reach = ((REACH_S * fps).round() as usize).max(1);
    let inner = reach..poses.frames().checked_sub(reach)?;
    let stride = inner.len().div_ceil(SAMPLE).max(1);
    let frames: Vec<usize> = inner.step_by(stride).collect();
    let enough = ((ENOUGH_S * fps) as usize).div_ceil(stride).max(3);
    let of_frame = |&frame: &usize| stances(joints, poses, frame, reach, fps, up);
    let stances: Vec<Stance> = frames.iter().flat_map(of_frame).collect();

    let by_height = || size_by_height(&stances, enough).filter(|_| has_floor);
    let scale =
        size_by_steps(&stances, up, stride as f32 / fps as f32).or_else(by_height).unwrap_or(1.0);
    let scale = if (scale - 1.0).abs() < SAME_SIZE { 1.0 } else { (100.0 * scale).round() / 100.0 };

    let resting = stances.iter().filter(|own| own.speed(scale) < 2.0 * STILL);
    let mut soles: Vec<f32> = resting.map(|own| own.height - scale * own.drop).collect();
    let lift = if soles.len() >= enough { -quantile(&mut soles, 0.25)? } else { 0.0 };
    let possible = if up.y == 0.0 { PELVIS_ACROSS } else { PELVIS_ALONG_Y };
    let is_off = !ON_FLOOR.contains(&-lift) && possible.contains(&(lift * up.sum()));
    let pelvis = is_off.then(|| up * lift);
    (scale != 1.0 || pelvis.is_some()).then(|| Fit { scale, pelvis: pelvis.unwrap_or_default() })
}

/// Each ankle and toe relative to the pelvis, with how far its sole is below it on a flat foot.
fn feet(joints: &[Joint], poses: &Poses, frame: usize) -> [(Vec3, f32); 4] {
    let turns = poses.rotations_at(frame);
    let [left, right] = LEGS.map(|leg| {
        let (mut turn, mut at) = (turns[0], Vec3::zeros());
        let [_, _, ankle, toe] = leg.map(|joint| {
            at += turn * joints[joint].offset;
            turn *= turns[joint];
            at
        });
        [(ankle, -joints[leg[3]].offset.y), (toe, 0.0)]
    });
    [left[0], left[1], right[0], right[1]]
}

fn stances(
    joints: &[Joint],
    poses: &Poses,
    frame: usize,
    reach: usize,
    fps: f64,
    up: Vec3,
) -> Vec<Stance> {
    let [before, now, after] =
        [frame - reach, frame, frame + reach].map(|at| feet(joints, poses, at));
    let (root, rate) = (|frame| poses.translations_at(frame)[0], fps as f32 / (2 * reach) as f32);
    let drops = now.map(|(at, sole)| sole - at.dot(&up));
    let deepest = drops.into_iter().fold(STANDING, f32::max);
    let stance = |point: usize| Stance {
        frame,
        height: root(frame).dot(&up),
        drop: drops[point],
        travel: (root(frame + reach) - root(frame - reach)) * rate,
        relative: (after[point].0 - before[point].0) * rate,
    };
    (0..4).filter(|&point| drops[point] > deepest - DOWN).map(stance).collect()
}

impl Stance {
    fn speed(&self, scale: f32) -> f32 {
        (self.travel + self.relative * scale).norm()
    }
}

/// The size at which the foot passes under the pelvis as fast as the root travels.
fn size_by_steps(stances: &[Stance], up: Vec3, seconds_each: f32) -> Option<f32> {
    let level = |velocity: Vec3| velocity - up * velocity.dot(&up);
    let size = |own: &Stance| {
        let (relative, rise) = (level(own.relative), (own.travel + own.relative).dot(&up));
        (relative.norm() > STEPPING && rise.abs() < STILL)
            .then(|| -own.travel.dot(&relative) / relative.norm_squared())
    };
    // Of the points that are down, those that roll or swing go forward, and make the body too large.
    let least = |points: &[Stance]| {
        points.iter().filter_map(size).filter(|&own| own > 0.0).reduce(f32::min)
    };
    let (mut sizes, mut way) = (Vec::new(), 0.0);
    for points in stances.chunk_by(|a, b| a.frame == b.frame) {
        let Some(size) = least(points) else { continue };
        sizes.push(size);
        way += level(points[0].travel).norm() * seconds_each;
    }
    let spread = quantile(&mut sizes, 0.75)? - quantile(&mut sizes, 0.25)?;
    median(&mut sizes).filter(|size| way >= ENOUGH_WAY && spread < SPREAD && SIZES.contains(size))
}

/// The size at which the soles reach a floor at zero.
fn size_by_height(stances: &[Stance], enough: usize) -> Option<f32> {
    let mut sizes = Vec::from_iter(stances.iter().map(|own| own.height / own.drop));
    quantile(&mut sizes, 0.25).filter(|size| sizes.len() >= enough && SIZES.contains(size))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::npz::smpl;
    use crate::math::Quat;

    const FPS: f64 = 60.0;

    /// Three seconds on the generic body's joints, for a person `size` times as large, whose stance
    /// foot is flat and still. `trans` is the pelvis less `rest`.
    fn walk(size: f32, swing: f32, turn: Quat, rest: Vec3) -> Poses {
        let (mut rotations, mut trans) = (Vec::new(), Vec::new());
        for frame in 0..180 {
            let (step, part) = (frame / 30, (frame % 30) as f32 / 30.0);
            let angle = swing * (2.0 * part - 1.0);
            let mut pose = vec![Quat::identity(); smpl::BODY];
            let [stance, free] = [LEGS[step % 2], LEGS[1 - step % 2]];
            let about_x = |radians: f32| Quat::new(Vec3::x() * radians);
            (pose[0], pose[stance[0]], pose[stance[2]]) = (turn, about_x(angle), about_x(-angle));
            let bend = 0.7 * libm::sinf(std::f32::consts::PI * part);
            (pose[free[0]], pose[free[1]]) = (about_x(-angle - bend), about_x(2.0 * bend));
            rotations.extend(pose);
            let ahead = libm::sinf(angle) + 2.0 * step as f32 * libm::sinf(swing);
            trans.push(
                turn * Vec3::new(0.0, 0.13 + 0.84 * libm::cosf(angle), 0.84 * ahead) * size - rest,
            );
        }
        Poses::new(smpl::BODY, rotations, vec![0], trans)
    }

    #[test]
    fn people_of_any_height_get_their_size_and_stand_on_the_floor() {
        let z_up = Quat::new(Vec3::x() * std::f32::consts::FRAC_PI_2);
        for height in [1.5, 1.62, 1.85, 1.95] {
            for (swing, turn, rest) in [
                (0.35, z_up, Vec3::z() * 0.03),
                (0.35, Quat::identity(), Vec3::y() * -0.35),
                (0.0, z_up, Vec3::zeros()),
            ] {
                let poses = walk(height / 1.75, swing, turn, rest);
                let found = fit(
                    &smpl::joints(smpl::BODY),
                    &poses,
                    FPS,
                    (turn * Vec3::y()).map(f32::round),
                    turn == z_up,
                )
                .unwrap();
                let is_right = (1.75 * found.scale - height).abs() < 0.015;
                assert!(is_right && (found.pelvis - rest).norm() < 0.011, "{height}: {found:?}");
            }
        }
    }

    #[test]
    fn a_treadmill_and_the_generic_body_itself_change_nothing() {
        let joints = smpl::joints(smpl::BODY);
        let mut poses = walk(1.0, 0.35, Quat::identity(), Vec3::zeros());
        assert!(fit(&joints, &poses, FPS, Vec3::y(), false).is_none());
        let on_soles = walk(1.0, 0.35, Quat::identity(), Vec3::y() * -0.02);
        assert!(fit(&joints, &on_soles, FPS, Vec3::y(), false).is_none());
        poses.translations.iter_mut().for_each(|at| at.z = 0.0);
        assert!(fit(&joints, &poses, FPS, Vec3::y(), false).is_none());
    }
}
