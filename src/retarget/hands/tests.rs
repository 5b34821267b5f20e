//! Made-up motion of a built-in rig, onto bodies with other arms and shoulders.

use std::f32::consts::{FRAC_PI_2, PI};

use super::*;
use crate::math::angle_between;
use crate::motion::Poses;
use crate::retarget::{Retargeted, StatedMap, retarget};
use crate::rig::builtin;

const FRAMES: usize = 121;
/// Arm length and shoulder width, as shares of the source's.
const BUILDS: [(f32, f32); 4] = [(0.8, 1.0), (1.3, 1.0), (1.0, 1.6), (1.2, 0.6)];

fn joint(clip: &Clip, role: Role) -> usize {
    clip.body.joint(role).unwrap()
}

fn turn(axis: Vec3, radians: f32) -> Quat {
    Quat::from_scaled_axis(axis * radians)
}

/// Eases from a T-pose to a pose of the left shoulder and elbow, mirrored on the right.
fn motion(shoulder: Quat, bend: f32, hips: (Quat, f32)) -> Clip {
    let mut clip = builtin("humanoid22").unwrap();
    let (mut rotations, mut path) = (Vec::new(), Vec::new());
    for frame in 0..FRAMES {
        let t = 0.5 - 0.5 * libm::cosf(PI * frame as f32 / (FRAMES - 1) as f32);
        let mut pose = [Quat::identity(); 22];
        pose[0] = slerp(&pose[0], &hips.0, t);
        for (side, sign) in [(Side::Left, 1.0), (Side::Right, -1.0)] {
            let axis = shoulder.scaled_axis().component_mul(&Vec3::new(1.0, sign, sign));
            pose[joint(&clip, Role::Shoulder(side))] = turn(axis, t);
            pose[joint(&clip, Role::Elbow(side))] = turn(Vec3::y(), -sign * bend * t);
        }
        rotations.extend(pose);
        path.push(Vec3::y() * (0.97 - hips.1 * t));
    }
    clip.set_motion(Poses::new(22, rotations, vec![0], path), 60.0);
    clip
}

fn clap() -> Clip {
    motion(turn(Vec3::y(), -1.45), 0.9, (Quat::identity(), 0.0))
}

fn onto(source: &Clip, (arms, shoulders): (f32, f32), map: &str, match_hands: bool) -> Retargeted {
    let mut rig = builtin("smpl22").unwrap();
    for side in Side::BOTH {
        let parts = [Role::Shoulder, Role::Elbow, Role::Wrist].map(|role| joint(&rig, role(side)));
        for (joint, scale) in parts.into_iter().zip([shoulders, arms, arms]) {
            rig.rest_pose_mut()[joint].offset *= scale;
        }
    }
    let stated = StatedMap::parse("map.toml", map.as_bytes()).unwrap();
    let options = Options { match_hands, foot_ik: false, ..Options::default() };
    retarget(source, &Rig::new(rig), &stated, &options).unwrap()
}

fn last_wrists(clip: &Clip) -> [Vec3; 2] {
    Side::BOTH.map(|side| clip.positions_at(FRAMES - 1)[joint(clip, Role::Wrist(side))])
}

/// The largest change of any joint's turning speed from one frame to the next, in degrees.
fn worst_jolt(clip: &Clip) -> f32 {
    let (all, joints) = (&clip.poses().rotations, clip.skeleton().len());
    let step = |i: usize| all[i].inverse() * all[i + joints];
    let jolts = (0..all.len() - 2 * joints).map(|i| angle_between(&step(i), &step(i + joints)));
    jolts.fold(0.0, f32::max).to_degrees()
}

fn assert_natural(matched: &Clip, plain: &Clip) {
    assert!(worst_jolt(matched) < 1.0, "a jolt of {} degrees", worst_jolt(matched));
    for frame in 0..FRAMES {
        let elbow = joint(matched, Role::Elbow(Side::Left));
        let bend = matched.poses().rotations_at(frame)[elbow].scaled_axis();
        assert!(bend.xz().norm() < 0.01 && bend.y < 0.01, "frame {frame} bends about {bend}");
        let wrist = joint(matched, Role::Wrist(Side::Left));
        let [now, before] = [matched, plain].map(|clip| clip.world_rotation(frame, wrist));
        assert!(angle_between(&now, &before) < 1e-3);
    }
}

#[test]
fn a_clap_survives_other_proportions() {
    let source = clap();
    let gap = |clip: &Clip| last_wrists(clip)[0].x - last_wrists(clip)[1].x;
    assert!((0.0..0.1).contains(&gap(&source)));
    for build in BUILDS {
        let [plain, matched] = [false, true].map(|on| onto(&source, build, "", on).clip);
        assert!((gap(&plain) - gap(&source)).abs() > 0.05);
        assert!((gap(&matched) - gap(&source)).abs() < 0.015, "{build:?}: {}", gap(&matched));
        assert_natural(&matched, &plain);
    }
}

#[test]
fn a_hand_on_the_floor_stays_there() {
    let source = motion(turn(Vec3::y(), -0.8), 1.6, (turn(Vec3::x(), FRAC_PI_2), 0.59));
    let [wanted, _] = last_wrists(&source);
    assert!(wanted.y.abs() < 0.02, "{wanted}");
    for build in BUILDS {
        let [plain, matched] = [false, true].map(|on| onto(&source, build, "", on).clip);
        assert!((last_wrists(&plain)[0] - wanted).norm() > 0.05);
        assert!((last_wrists(&matched)[0] - wanted).norm() < 0.005, "{build:?}");
        assert_natural(&matched, &plain);
    }
}

#[test]
fn the_same_body_is_left_as_it_is_and_short_arms_report_their_miss() {
    let [plain, matched] = [false, true].map(|on| onto(&clap(), (1.0, 1.0), "", on));
    let moves = plain.clip.world_positions().iter().zip(matched.clip.world_positions());
    assert!(moves.map(|(a, b)| (a - b).norm()).fold(0.0, f32::max) < 2e-3);
    assert_eq!(matched.report.unreachable, []);

    let short = onto(&clap(), (0.8, 1.0), "", true).report.unreachable;
    assert_eq!((&*short[0].joint, short[0].start_frame), ("left_wrist", 0));
    assert!((short[0].distance_m - 0.2 * 0.54).abs() < 0.01, "{short:?}");
}

#[test]
fn a_stated_chain_leads_joints_that_follow_nothing() {
    let map = "joints = { left_collar = '', left_shoulder = '', left_elbow = '' }\n\
               [[chain]]\nsource_base = 'LeftShoulder'\nsource_tip = 'LeftHand'\n\
               base = 'left_collar'\ntip = 'left_wrist'\nlimits_deg.left_collar = 20";
    let source = clap();
    for (arms, shoulders) in BUILDS {
        let Retargeted { clip, report, .. } = onto(&source, (arms, shoulders), map, false);
        let collar = |clip: &Clip| joint(clip, Role::Clavicle(Side::Left));
        let span = |clip: &Clip| last_wrists(clip)[0] - clip.positions_at(FRAMES - 1)[collar(clip)];
        let scale = (0.14 * shoulders + 0.54 * arms) / 0.68;
        assert!((span(&clip) - span(&source) * scale).norm() < 5e-3, "{report:?}");
        let turned = |frame| clip.poses().rotations_at(frame)[collar(&clip)].angle().to_degrees();
        assert!((0..FRAMES).all(|frame| turned(frame) < 20.1));
        assert!(worst_jolt(&clip) < 1.0, "a jolt of {} degrees", worst_jolt(&clip));
    }
}
