use std::path::Path;

use super::*;
use crate::contact::stored_or_detected as contacts;
use crate::motion::Side;
use crate::retarget::Report;
use crate::testing::assert_invariants;

fn sample(name: &str) -> Clip {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("data/samples/{name}.bvh"));
    crate::load_all(path).unwrap().remove(0)
}

/// The same rotations and path on a body with a longer thigh, a shorter shin and wider hips.
fn reshaped(source: &Clip) -> Clip {
    let mut clip = source.clone();
    for side in Side::BOTH {
        let joints =
            [Role::Hip, Role::Knee, Role::Ankle].map(|role| source.body.roles[&role(side)]);
        let [hip, knee, ankle] = joints;
        let rest = clip.rest_pose_mut();
        rest[hip].offset *= 1.5;
        let moved = 0.2 * rest[knee].offset.norm() / rest[ankle].offset.norm();
        rest[knee].offset *= 1.2;
        rest[ankle].offset *= 1.0 - moved;
    }
    clip
}

fn planted(source: &Clip, mut clip: Clip, options: &Options) -> (Clip, Report) {
    let rig = Rig::new(clip.clone());
    let misses = keep_planted(source, contacts(source).as_deref(), &mut clip, &rig, options);
    assert_invariants(&clip);
    let report = Report::of(source, contacts(source).as_deref(), &clip, misses);
    (clip, report)
}

fn farthest(a: &Clip, b: &Clip) -> f32 {
    let pairs = a.world_positions().iter().zip(b.world_positions());
    pairs.map(|(a, b)| (a - b).norm()).fold(0.0, f32::max)
}

/// The same steps on a treadmill.
fn in_place(mut clip: Clip) -> Clip {
    let (frames, hips) = (clip.frames(), clip.body.hips);
    let travel = clip.positions_at(frames - 1)[hips] - clip.positions_at(0)[hips];
    let step = Vec3::new(travel.x, 0.0, travel.z) / (frames - 1) as f32;
    let translated_joints = clip.poses().translated_joints().len();
    let roots = clip.poses_mut().translations.iter_mut().step_by(translated_joints);
    roots.enumerate().for_each(|(frame, root)| *root -= step * frame as f32);
    clip
}

#[test]
fn feet_of_other_proportions_stop_sliding_and_sinking() {
    let names = ["studio/walk1_subject1", "studio/turn1_subject2", "game/walk1_subject4"];
    for source in names.map(sample).into_iter().chain([in_place(sample(names[0]))]) {
        let no_ik = Options { foot_ik: false, ..Options::default() };
        let (untouched, before) = planted(&source, reshaped(&source), &no_ik);
        assert_eq!(untouched.poses(), source.poses());
        let (_, after) = planted(&source, reshaped(&source), &Options::default());
        let own = Report::of(&source, contacts(&source).as_deref(), &source, Vec::new())
            .slide_m_per_s
            .unwrap();
        let all = format!("{}: {own} {before:?} {after:?}", source.id());
        assert!(
            before.slide_m_per_s.unwrap() > own + 0.015 && before.penetration_m.unwrap() > 0.01,
            "{all}"
        );
        assert!(
            after.slide_m_per_s.unwrap() < own + 0.005 && after.penetration_m.unwrap() < 0.015,
            "{all}"
        );
        assert!(after.penetration_m.unwrap() < 0.5 * before.penetration_m.unwrap(), "{all}");
        assert!(after.unreachable.is_empty() && after.limb_direction_deg.unwrap() < 3.0, "{all}");
    }
}

/// The same rotations and path on a body whose feet are twice as long.
fn long_footed(source: &Clip) -> Clip {
    let mut clip = source.clone();
    for toe in source.body.pair(Role::Toe).unwrap() {
        let offset = &mut clip.rest_pose_mut()[toe].offset;
        offset.z *= 2.0;
    }
    clip
}

#[test]
fn long_feet_roll_less_so_that_the_legs_keep_their_directions() {
    for source in ["studio/walk1_subject1", "studio/run1_subject1"].map(sample) {
        let own = Report::of(&source, contacts(&source).as_deref(), &source, Vec::new());
        let (clip, report) = planted(&source, long_footed(&source), &Options::default());
        assert!(report.slide_m_per_s.unwrap() < own.slide_m_per_s.unwrap() + 0.01, "{report:?}");
        assert!(report.limb_direction_deg.unwrap() < 2.0, "{report:?}");
        let [unturned, turned] = [long_footed(&source), clip].map(|clip| {
            let pair = foot_pairs(&source, contacts(&source).as_deref(), &clip).remove(0);
            let down = (0..clip.frames()).filter(|&frame| pair.source.touches(frame));
            down.map(|frame| pair.heel_lifts(frame)[1]).fold(0.0, f32::max)
        });
        assert!(turned < 0.9 * unturned, "the heel rises {turned} m, and {unturned} m unturned");
    }
}

#[test]
fn a_clip_on_its_own_body_hardly_changes() {
    for name in ["studio/run1_subject1", "studio/jump1_subject3", "game/turn1_subject4"] {
        let source = sample(name);
        let (clip, _) = planted(&source, source.clone(), &Options::default());
        assert!(farthest(&source, &clip) < 0.015, "{name}: {}", farthest(&source, &clip));
    }
}

#[test]
fn a_body_without_legs_is_left_alone_and_one_frame_is_enough() {
    let source = sample("studio/walk1_subject1");
    let mut legless = reshaped(&source);
    legless.body.roles.clear();
    legless.body.contact_points.clear();
    let (mut clip, rig) = (legless.clone(), Rig::new(source.clone()));
    assert!(
        keep_planted(&source, contacts(&source).as_deref(), &mut clip, &rig, &Options::default())
            .is_empty()
    );
    assert_eq!(clip.poses(), legless.poses());

    let frame = source.slice(9..10);
    assert_eq!(planted(&frame, reshaped(&frame), &Options::default()).1.slide_m_per_s, None);
}

#[test]
fn the_report_measures_a_known_drift_and_depth() {
    let source = sample("studio/walk1_subject1");
    let mut clip = source.clone();
    let (translated_joints, step) =
        (clip.poses().translated_joints().len(), 2.0 / clip.fps() as f32);
    let roots = clip.poses_mut().translations.iter_mut().step_by(translated_joints);
    roots.enumerate().for_each(|(frame, root)| *root += Vec3::new(step * frame as f32, -0.03, 0.0));
    let report = Report::of(&source, contacts(&source).as_deref(), &clip, Vec::new());
    assert!((report.slide_m_per_s.unwrap() - 2.0).abs() < 0.03, "{report:?}");
    assert!(
        (report.penetration_m.unwrap() - 0.03).abs() < 1e-5
            && report.limb_direction_deg.unwrap() < 0.01
    );
}

#[test]
fn a_steep_foot_on_tiptoe_stands_upright_and_a_flat_one_is_not_turned() {
    let source = sample("studio/walk1_subject1").slice(9..10);
    let [ankle, toe] = [Role::Ankle, Role::Toe].map(|role| source.body.roles[&role(Side::Left)]);
    let bone = |clip: &Clip| clip.positions_at(0)[toe] - clip.positions_at(0)[ankle];
    // Half a radian past the vertical, where the ankle is on its way down again.
    let tipped = Vec3::new(0.0, -libm::cosf(0.5), -libm::sinf(0.5)) * bone(&source).norm();
    let mut steep = source.clone();
    steep.rest_pose_mut()[toe].offset = source.world_rotation(0, ankle).inverse() * tipped;
    assert!((bone(&steep) - tipped).norm() < 1e-5);

    for (heel_lift, expected) in [(0.0, tipped), (0.3, -Vec3::y() * tipped.norm())] {
        let mut clip = steep.clone();
        let mut pair = foot_pairs(&source, contacts(&source).as_deref(), &clip).remove(0);
        pair.source.touching[TOE][0] = true;
        pair.source.paths[HEEL][0].y += heel_lift - pair.heel_lifts(0)[0];
        for (frame, joint, turn) in tiptoe::heel_raises(&clip, &mut pair) {
            rotate_in_world(&mut clip, frame, joint, turn);
        }
        assert!((bone(&clip) - expected).norm() < 1e-4, "{heel_lift}: {}", bone(&clip));
        let paths = &pair.target.paths;
        assert!((paths[TOE][0] - paths[HEEL][0] - expected).norm() < 1e-4);
        assert!(clip.world_rotation(0, toe).angle_to(&steep.world_rotation(0, toe)) < 2e-3);
    }
}

#[test]
fn a_foot_high_in_its_swing_is_not_held_to_the_height_of_the_sources() {
    let source = sample("studio/run1_subject1");
    let clip = reshaped(&source);
    let pair = &foot_pairs(&source, contacts(&source).as_deref(), &clip)[0];
    let down = Vec::from_iter((0..clip.frames()).map(|frame| pair.source.touches(frame)));
    let lifts = lifts(&clip, pair, &down);
    let spread = |lift: &dyn Fn(usize) -> f32| {
        let all = || (0..down.len()).map(lift);
        all().fold(f32::MIN, f32::max) - all().fold(f32::MAX, f32::min)
    };
    assert!(spread(&|frame| lifts[frame].y) < 0.7 * spread(&|frame| pair.depth(frame)));
    assert!((0..down.len()).all(|frame| !down[frame] || lifts[frame].y == pair.depth(frame)));
}
