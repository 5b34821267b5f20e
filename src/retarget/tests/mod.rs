//! Calibration and transfer, on figures built in code and on real files.

mod calibration;
mod root_motion;
mod transfer;
mod working;

use super::{Options, Rig, StatedMap, retarget};
use crate::math::{Quat, Vec3, angle_between, direction};
use crate::motion::{Clip, Role};
use crate::rig::axes::LimbAxes;
use crate::rig::tests::figure::{Figure, conformed};
use crate::testing::assert_invariants;

/// Metres and radians that float32 rounding stays under.
const EXACT: f32 = 1e-3;

fn without_ik() -> Options {
    Options { foot_ik: false, ..Options::default() }
}

fn transferred(source: &Clip, rig: &Clip, options: &Options) -> Clip {
    let rig = Rig::new(rig.clone());
    let clip = retarget(source, &rig, &StatedMap::default(), options).unwrap().clip;
    assert_invariants(&clip);
    clip
}

/// The figure's rest pose, as one frame.
fn standing(figure: &Figure) -> Clip {
    conformed(figure.still()).slice(0..1)
}

/// A T-pose, then a walk in which the trunk, head and hands sway too.
fn lively(figure: &Figure) -> Clip {
    let mut raw = figure.walking();
    for (frame, pose) in raw.poses.rotations.chunks_mut(figure.0.len()).enumerate() {
        for (index, (rotation, joint)) in pose.iter_mut().zip(&figure.0).enumerate() {
            let sway = |rate: f32| 0.2 * libm::sinf(rate * frame as f32 + index as f32);
            let sways = ["hips", "spine", "chest", "neck", "head", "clavicle", "wrist"];
            if frame == 0 {
                *rotation = Quat::identity();
            } else if sways.iter().any(|part| joint.name.contains(part)) {
                *rotation = Quat::new(Vec3::new(sway(0.2), sway(0.3), sway(0.1)));
            }
        }
    }
    conformed(raw)
}

fn at(clip: &Clip, frame: usize, role: Role) -> Vec3 {
    clip.positions_at(frame)[clip.body.roles[&role]]
}

fn assert_same_places(a: &Clip, b: &Clip) {
    let pairs = a.world_positions().iter().zip(b.world_positions());
    let worst = pairs.map(|(a, b)| (a - b).norm()).fold(0.0, f32::max);
    assert!(a.frames() == b.frames() && worst < EXACT, "{worst} m");
}

fn assert_same_turn(a: &Quat, b: &Quat) {
    assert!(angle_between(a, b) < EXACT, "{a} is not {b}");
}

fn assert_same_line(a: &Clip, b: &Clip, line: impl Fn(&Clip, usize) -> Vec3) {
    for frame in 0..a.frames() {
        let error = (direction(line(a, frame)) - direction(line(b, frame))).norm();
        assert!(error < EXACT, "{error} rad in frame {frame}");
    }
}

fn assert_same_limb_directions(a: &Clip, b: &Clip) {
    for limb in LimbAxes::all() {
        for bone in limb.roles.windows(2) {
            assert_same_line(a, b, |clip, f| at(clip, f, bone[1]) - at(clip, f, bone[0]));
        }
    }
}
