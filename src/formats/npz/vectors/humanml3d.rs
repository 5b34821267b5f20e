//! HumanML3D's 263 values a frame (Guo et al. 2022), which KIT-ML's 251 share their start with.

use nalgebra::{Quaternion, Vector3};

use super::{Layout, Yaw, lowest};
use crate::math::{Quat, SixD, Vec3, direction, from_axis_angle, horizontal, to_six_d};
use crate::rig::smpl::{BODY, HUMANML3D_LENGTHS};

const PARENTS: [usize; BODY] =
    [0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19];
/// A quirk: these store their rotation under the root's, whatever their parent.
const CHAIN_STARTS: [usize; 5] = [1, 2, 3, 13, 14];
/// The right knee and ankle, whose bones give the body's size.
const LEG: [usize; 2] = [5, 8];
const FEET: [usize; 4] = [7, 10, 8, 11];
/// Square metres a frame under which a foot is down, at any height.
const STILL: f32 = 0.002;
/// Frames: the deviation and the radius of the Gaussian that smooths the heading.
const SIGMA: f32 = 20.0;
const RADIUS: usize = 80;

/// The axis that the bone which ends at a joint has at rest.
fn axis(joint: usize) -> Vec3 {
    match joint {
        1 | 13 => Vec3::x(),
        2 | 14 => -Vec3::x(),
        3 | 6 | 9 | 12 => Vec3::y(),
        10 | 11 | 15 => Vec3::z(),
        _ => -Vec3::y(),
    }
}

/// A row for each frame but the last.
pub(super) fn encode(positions: &[Vec3]) -> Vec<f32> {
    let at = placed(positions);
    let frames = Vec::from_iter(at.chunks_exact(BODY));
    let angles = headings(&frames);
    let mut rows = Vec::with_capacity(Layout::Humanml3d.width() * frames.len());
    for (pair, turns) in frames.windows(2).zip(angles.windows(2)) {
        let ([now, next], [undo, undo_next]) =
            ([pair[0], pair[1]], [0, 1].map(|at| Yaw::of(turns[at].into())));
        let step = undo_next.turn(next[0] - now[0]);
        // A quirk: the sign is wrong where the heading wraps.
        rows.extend([
            libm::asinf(libm::sinf(0.5 * (turns[1] - turns[0]))),
            step.x,
            step.z,
            now[0].y,
        ]);
        now[1..]
            .iter()
            .for_each(|at| rows.extend_from_slice(undo.turn(at - horizontal(now[0])).as_slice()));
        // A quirk: the root's rotation is the one that removes the heading, so this doubles it.
        let mut world = [from_axis_angle(Vec3::y(), turns[0]); BODY];
        for joint in 1..BODY {
            world[joint] = shortest_arc(axis(joint), direction(now[joint] - now[PARENTS[joint]]));
            let above = world[if CHAIN_STARTS.contains(&joint) { 0 } else { PARENTS[joint] }];
            rows.extend(to_six_d(&(above.inverse() * world[joint]), SixD::Columns));
        }
        now.iter()
            .zip(next)
            .for_each(|(now, next)| rows.extend_from_slice(undo.turn(next - now).as_slice()));
        rows.extend(FEET.map(|foot| f32::from((next[foot] - now[foot]).norm_squared() < STILL)));
    }
    rows
}

/// Between unit vectors. The reference gives NaN for opposite ones, and this a half turn.
fn shortest_arc(from: Vec3, to: Vec3) -> Quat {
    // Half the square of their sum is one plus their dot product, without its cancellation.
    let arc = Quaternion::from_parts(0.5 * (from + to).norm_squared(), from.cross(&to));
    Quat::try_new(arc, 1e-12)
        .unwrap_or_else(|| Quat::new_unchecked(Quaternion::from_imag(from.zxy())))
}

/// On the standard body, with its lowest point on the floor, starting at the origin and facing +Z.
fn placed(positions: &[Vec3]) -> Vec<Vec3> {
    let first = &positions[..BODY];
    let [wanted, own] = [
        LEG.map(|joint| HUMANML3D_LENGTHS[joint - 1]),
        LEG.map(|joint| (first[joint] - first[PARENTS[joint]]).norm()),
    ];
    let scale = (wanted[0] + wanted[1]) / (own[0] + own[1]).max(f32::MIN_POSITIVE);
    let mut resized = Vec::with_capacity(positions.len());
    for at in positions.chunks_exact(BODY) {
        let root = resized.len();
        resized.push((at[0] - first[0]) * scale);
        for joint in 1..BODY {
            let bone = direction(at[joint] - at[PARENTS[joint]]) * HUMANML3D_LENGTHS[joint - 1];
            resized.push(resized[root + PARENTS[joint]] + bone);
        }
    }
    let ahead = Vec3::y().cross(&(resized[17] - resized[16] + resized[2] - resized[1]));
    let (undo, floor) =
        (Yaw::of((-libm::atan2f(ahead.x, ahead.z)).into()), Vec3::y() * lowest(&resized));
    resized.iter_mut().for_each(|at| *at = undo.turn(*at - floor));
    resized
}

/// The angle that removes each frame's heading.
fn headings(frames: &[&[Vec3]]) -> Vec<f32> {
    // A quirk: the hips' line is subtracted from the shoulders'.
    let ahead = |at: &[Vec3]| Vec3::y().cross(&direction(at[17] - at[16] - (at[2] - at[1]))).xz();
    let padded = (0..frames.len() + 2 * RADIUS)
        .map(|at| frames[at.saturating_sub(RADIUS).min(frames.len() - 1)]);
    let padded = Vec::from_iter(padded.map(ahead));
    let weight =
        |at: usize| libm::expf(-0.5 * libm::powf((at as f32 - RADIUS as f32) / SIGMA, 2.0));
    let weights = Vec::from_iter((0..=2 * RADIUS).map(weight));
    let smoothed = padded
        .windows(weights.len())
        .map(|near| near.iter().zip(&weights).map(|(own, weight)| own * *weight).sum());
    let mut angles =
        Vec::from_iter(smoothed.map(|own: nalgebra::Vector2<f32>| -libm::atan2f(own.x, own.y)));
    // A quirk, which leaves a jump in row 0.
    angles[0] = 0.0;
    angles
}

/// World positions from `rows` of `width` values, of which only those of the root and the positions count.
pub(crate) fn decode(rows: &[f32], width: usize, joints: usize) -> Vec<Vec3> {
    let (mut angle, mut root, mut step) = (0.0, Vector3::<f64>::zeros(), Vec3::zeros());
    let mut positions = Vec::with_capacity(rows.len() / width * joints);
    for row in rows.chunks_exact(width) {
        let back = Yaw::of(-angle);
        root += back.turn(step).cast();
        let others = row[4..][..3 * (joints - 1)].chunks_exact(3).map(Vec3::from_column_slice);
        positions.extend(
            [Vec3::y() * row[3]].into_iter().chain(others).map(|at| back.turn(at) + root.cast()),
        );
        (angle, step) = (angle + 2.0 * f64::from(row[0]), Vec3::new(row[1], 0.0, row[2]));
    }
    positions
}
