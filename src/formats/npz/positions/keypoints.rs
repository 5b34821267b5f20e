//! SMPL's 22 joints from an estimator's keypoints, which lack most of the trunk and often the toes.

use super::figure::{Figure, is_known};
use super::sets::Columns;
use crate::math::{Quat, Vec3, aligning, direction, from_axis_angle, midpoint, rotation_between};
use crate::motion::RawClip;

/// Keypoints that a body can do without.
pub(super) const OPTIONAL: [&str; 6] =
    ["nose", "left_ear", "right_ear", "head_top", "left_foot", "right_foot"];

// Leg lengths, as in `smpl22`.
const WAIST: f32 = 0.1;
const COLLAR: f32 = 0.05;
const NECK: f32 = 0.14;
const TOE_AHEAD: f32 = 0.165;
const TOE_BELOW: f32 = 0.095;
/// Radians that a shin leans over a level foot. Past that the heel lifts, as at the end of a step,
/// and at twice that the foot is square to the shin again.
const ANKLE_RANGE: f32 = 0.37;
/// The sine of the bend at which a knee shows the foot's heading as surely as the hips do.
const KNEE_SHOWS: f32 = 0.4;
/// Leg lengths that a nose must be off the neck's line to show where the head faces.
const NOSE_SHOWS: f32 = 0.04;

/// Frame-major joints.
pub(super) struct Derived {
    pub(super) positions: Vec<Vec3>,
    /// The head's world rotations, in the frames whose keypoints show them.
    pub(super) head: Vec<Option<Quat>>,
}

/// `keypoints` have Y up, and no gaps but in [`OPTIONAL`] columns. A column with one is not used.
pub(super) fn derive(keypoints: &[Vec3], joints: usize, columns: &Columns, leg: f32) -> Derived {
    let frames = || keypoints.chunks_exact(joints);
    let figure = Figure::new(columns, frames());
    let whole = |name| figure.column(name).filter(|&own| frames().all(|at| is_known(&at[own])));
    let [hip, knee, ankle, shoulder, elbow, wrist] =
        ["hip", "knee", "ankle", "shoulder", "elbow", "wrist"].map(|joint| figure.pair(joint));
    let (spine, toes) = (whole("spine2"), ["left_foot", "right_foot"].map(whole));
    let ears = whole("left_ear").zip(whole("right_ear")).map(<[usize; 2]>::from);
    let skull = ears.or(whole("head_top").map(|top| [top; 2]));
    let neck = whole("neck").map_or(shoulder, |neck| [neck; 2]);
    let shows = |&nose: &usize| {
        let Some(skull) = skull else { return false };
        let off_line = |at: &[Vec3]| {
            let base = midpoint(at, neck);
            (at[nose] - base).cross(&direction(midpoint(at, skull) - base)).norm()
        };
        ears.is_some() || figure.median(off_line) > Some(NOSE_SHOWS * leg)
    };
    let nose = whole("nose").filter(shows);
    let trunk = figure.line("hip", "shoulder");
    let collar_drop = figure
        .mean(|at| (midpoint(at, neck) - midpoint(at, shoulder)).dot(&direction(trunk(at))))
        .unwrap_or(0.0);

    let mut derived = Derived { positions: Vec::new(), head: Vec::new() };
    for at in frames() {
        let (pelvis, neck) = (midpoint(at, hip), midpoint(at, neck));
        let ribs = spine.map_or(pelvis.lerp(&neck, 0.5), |spine| at[spine]);
        let leftward = direction(at[hip[0]] - at[hip[1]]);
        let (hips_up, chest_up) = (square_to(ribs - pelvis, leftward), direction(neck - ribs));
        let across = square_to(at[shoulder[0]] - at[shoulder[1]], chest_up) * COLLAR * leg;
        let collars = neck - chest_up * collar_drop;
        let neck_up = skull.map_or(chest_up, |skull| direction(midpoint(at, skull) - neck));
        let toe = |side: usize| {
            let limb = [hip, knee, ankle].map(|joint| at[joint[side]]);
            toes[side].map_or_else(|| limb[2] + foot(limb, leftward, hips_up) * leg, |own| at[own])
        };
        let both = |joint: [usize; 2]| joint.map(|own| at[own]);
        let rows: [&[Vec3]; 13] = [
            &[pelvis],
            &both(hip),
            &[pelvis + hips_up * WAIST * leg],
            &both(knee),
            &[ribs],
            &both(ankle),
            &[ribs.lerp(&neck, 0.4)],
            &[toe(0), toe(1)],
            &[neck, collars + across, collars - across],
            &[neck + neck_up * NECK * leg],
            &both(shoulder),
            &both(elbow),
            &both(wrist),
        ];
        derived.positions.extend(rows.into_iter().flatten());
        derived.head.push(nose.and_then(|nose| match ears {
            Some(ears @ [left, right]) => aligning(
                [Vec3::x(), Vec3::z()],
                [at[left] - at[right], at[nose] - midpoint(at, ears)],
            ),
            None => aligning([Vec3::y(), Vec3::z()], [neck_up, at[nose] - neck]),
        }));
    }
    derived
}

/// Gives the head of a fitted clip its `world` rotations.
pub(super) fn turn_head(raw: &mut RawClip, head: usize, world: &[Option<Quat>]) {
    let joints = raw.skeleton.len();
    for (pose, world) in raw.poses.rotations.chunks_exact_mut(joints).zip(world) {
        let above = raw.skeleton.ancestors(head).skip(1);
        let neck = above.fold(Quat::identity(), |below, joint| pose[joint] * below);
        pose[head] = world.map_or(pose[head], |world| neck.inverse() * world);
    }
}

/// The unit vector nearest to `vector` at right angles to the unit vector `axis`.
fn square_to(vector: Vec3, axis: Vec3) -> Vec3 {
    direction(vector - axis * vector.dot(&axis))
}

/// From ankle to toe, in leg lengths. The foot points where the knee does, and is as level as the
/// ankle allows.
fn foot([hip, knee, ankle]: [Vec3; 3], hips_left: Vec3, hips_up: Vec3) -> Vec3 {
    let (thigh, shin) = (direction(hip - knee), direction(knee - ankle));
    let hinge = rotation_between(hips_up, thigh) * hips_left * KNEE_SHOWS + thigh.cross(&shin);
    let lean = libm::acosf(shin.y.clamp(-1.0, 1.0));
    let levelling = lean.min(2.0 * ANKLE_RANGE - lean).max(0.0);
    let level = from_axis_angle(direction(shin.cross(&Vec3::y())), levelling);
    level * (direction(hinge.cross(&shin)) * TOE_AHEAD - shin * TOE_BELOW)
}
