//! Where a person's positions have their up axis and their floor.

use std::ops::Range;

use super::figure::{Figure, is_known};
use crate::base::{Code, Note};
use crate::math::{Vec3, midpoint};
use crate::motion::Up;

/// Y is last, so that it wins a tie.
const AXES: [Up; 6] = [Up::NegativeX, Up::X, Up::NegativeZ, Up::Z, Up::NegativeY, Up::Y];
/// The axes that a world has up. With each, the leg lengths from its floor within which the lowest
/// joint rests on it, and those that the hips stay above it even lying down. Z's are narrow, since
/// it is also an estimator's depth, which may start from the body.
const FLOORS: [(Up, Range<f32>, f32); 2] = [(Up::Y, -0.15..0.2, -0.05), (Up::Z, -0.06..0.13, 0.03)];
/// The score for always resting on a floor, where standing straight counts 1. It is more, so that a
/// body may lie down.
const RESTING_WEIGHT: f32 = 1.2;
/// Leg lengths. A clip whose lowest point of all is this near a plane was put on it, as HumanML3D's are.
const EXACT: f32 = 1e-3;
/// The score for that, which lets a body stand on its hands.
const EXACT_WEIGHT: f32 = 1.0;
/// A lead under this is reported as a doubt.
const CLOSE_CALL: f32 = 0.3;
/// Leg lengths from the origin within which the hips of root-relative positions stay. A pelvis may be
/// this far above them.
const CENTRED: f32 = 0.15;
/// Leg lengths that they stray from their usual place there.
const STILL: f32 = 0.02;

/// The axis along which the body stands, unless it lies on the floor of Y or Z. `frames` are all of them.
pub(super) fn up_axis<'a>(
    figure: &Figure,
    leg: f32,
    frames: impl Iterator<Item = &'a [Vec3]> + Clone,
) -> (Up, Note) {
    let (body, hips) = (figure.line("ankle", "shoulder"), figure.pair("hip"));
    let has_floor = !is_root_relative(figure, leg);
    let score = |up: Up| {
        let height = |at: Vec3| up.turn(at).y / leg;
        let posture = figure.mean(|at| up.turn(body(at).normalize()).y).unwrap_or(0.0);
        let hips = figure.median(|at| height(midpoint(at, hips)));
        let floor = FLOORS.iter().find(|floor| floor.0 == up && hips > Some(floor.2));
        let Some((_, near, _)) = floor.filter(|_| has_floor) else { return posture };
        let low = |at: &[Vec3]| {
            at.iter().filter(|at| is_known(at)).map(|&at| height(at)).fold(f32::MAX, f32::min)
        };
        let resting = figure.mean(|at| f32::from(near.contains(&low(at)))).unwrap_or(0.0);
        let is_exact = frames.clone().map(low).fold(f32::MAX, f32::min).abs() < EXACT;
        posture + RESTING_WEIGHT * resting + EXACT_WEIGHT * f32::from(is_exact)
    };
    let mut scores = AXES.map(|up| (up, score(up)));
    scores.sort_by(|a, b| a.1.total_cmp(&b.1));
    let [.., (_, second), (up, best)] = scores;
    let note = if best - second < CLOSE_CALL {
        let message = format!("took {up} as up, on little evidence; set `up` in a rule");
        Note::new(Code::RigUpDoubt, message)
    } else {
        Note::new(Code::RigUp, format!("took {up} as up, from the motion"))
    };
    (up, note)
}

/// Whether the root stays at the origin, so that the positions hold neither travel nor height.
pub(super) fn is_root_relative(figure: &Figure, leg: f32) -> bool {
    let root = figure.column("pelvis").map_or(figure.pair("hip"), |pelvis| [pelvis; 2]);
    let usual = Vec3::from_fn(|axis, _| {
        figure.median(|at| midpoint(at, root)[axis]).unwrap_or(f32::INFINITY)
    });
    let stray = figure.mean(|at| (midpoint(at, root) - usual).norm());
    usual.norm() < CENTRED * leg && stray.is_some_and(|stray| stray < STILL * leg)
}

/// Puts each frame's lowest joint on y = 0.
pub(super) fn stand_on_floor(positions: &mut [Vec3], joints: usize) {
    for frame in positions.chunks_exact_mut(joints) {
        let low = frame.iter().map(|at| at.y).fold(f32::MAX, f32::min);
        frame.iter_mut().for_each(|at| at.y -= low);
    }
}
