use super::super::contacts::Source;
use super::*;
use crate::math::Quat;
use crate::motion::{Clip, Flags, Joint, Limits, Poses, RawClip, Skeleton};
use crate::rig::tests::figure::{Figure, conformed, with_rule};
use crate::testing::scene;

/// Three still frames of bones that point up, each as its name, parent and length.
fn tree(joints: &[(&str, Option<usize>, f32)]) -> Clip {
    let joints: Vec<Joint> =
        joints.iter().map(|&(name, up, length)| Joint::new(name, up, Vec3::y() * length)).collect();
    let rotations = vec![Quat::identity(); 3 * joints.len()];
    let poses = Poses::new(joints.len(), rotations, vec![0], vec![Vec3::zeros(); 3]);
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).unwrap();
    with_rule(RawClip::new(skeleton, poses, 30.0), "unit = 'm'\nup = 'y'")
}

fn fork() -> Clip {
    tree(&[("root", None, 0.0), ("a", Some(0), 1.0), ("b", Some(0), 2.0)])
}

fn of(reference: &Clip, candidate: &Clip, options: &PairOptions) -> Result<Pair> {
    pair(&Track::Clip(reference.clone()), &Track::Clip(candidate.clone()), options)
}

fn plain(reference: &Clip, candidate: &Clip) -> Pair {
    of(reference, candidate, &PairOptions::default()).unwrap()
}

#[test]
fn rotation_error_takes_the_short_way_round() {
    let turned = |degrees: f32| {
        let (mut clip, turn) = (fork(), Quat::new(Vec3::y() * degrees.to_radians()));
        clip.poses_mut().rotations.fill(turn);
        clip
    };
    let pair = plain(&turned(179.0), &turned(-179.0));
    assert_curve(&pair, Measure::RotationError, &[2.0; 3]);
    assert_curve(&pair, Measure::PositionRmse, &[0.0; 3]);
}

#[test]
fn joints_pair_by_name_and_other_lengths_are_strain() {
    let candidate = tree(&[("root", None, 0.0), ("b", Some(0), 1.6), ("a", Some(0), 1.3)]);
    let pair = plain(&fork(), &candidate);
    assert_curve(&pair, Measure::Stretch, &[0.3; 3]);
    assert_curve(&pair, Measure::Compression, &[0.2; 3]);
    assert_curve(&pair, Measure::PositionRmse, &[0.5 / 3.0_f32.sqrt(); 3]);
    assert_eq!(pair.reference_length_m, fork().body.leg_length);
}

#[test]
fn another_tree_is_refused_by_the_joint_that_differs() {
    let (root, a, b) = (("root", None, 0.0), ("a", Some(0), 1.0), ("b", Some(0), 1.0));
    for (candidate, words) in [
        (tree(&[root, a]), "no joint \"b\""),
        (tree(&[root, a, b, ("c", Some(0), 1.0)]), "only the candidate has a joint \"c\""),
        (tree(&[root, a, ("b", Some(1), 1.0)]), "\"b\" has another parent"),
    ] {
        let error = of(&fork(), &candidate, &PairOptions::default()).unwrap_err();
        assert!(error.code() == "compare.skeleton_mismatch" && error.message().contains(words));
    }
    let mixed = pair(&Track::Clip(fork()), &Track::Points(line(3, 30.0)), &PairOptions::default());
    assert_eq!(mixed.unwrap_err().code(), "compare.kind_mismatch");
}

#[test]
fn a_sunken_copy_at_twice_the_rate_is_off_by_its_depth() {
    let reference = conformed(Figure::person(3).walking());
    let mut candidate = reference.clone();
    candidate.resample(2.0 * reference.fps(), &Limits::default()).unwrap();
    candidate.shift(Vec3::y() * -0.25);
    candidate.body.leg_length *= 10.0;
    let floor = scene("[[plane]]\npoint = [0, 1, 0]\nnormal = [0, 1, 0]");
    let options = PairOptions { scene: Some(&floor), ..PairOptions::default() };
    let pair = of(&reference, &candidate, &options).unwrap();
    let all = |value: f32| vec![value; reference.frames()];
    assert_curve(&pair, Measure::PositionRmse, &all(0.25));
    assert_curve(&pair, Measure::RelativePositionRmse, &all(0.25 / reference.body.leg_length));
    assert_curve(&pair, Measure::VelocityRmse, &all(0.0));
    let own = of(&reference, &reference, &options).unwrap();
    let deeper: Vec<f32> =
        curve(&own, Measure::Penetration).unwrap().iter().map(|depth| depth + 0.25).collect();
    assert_curve(&pair, Measure::Penetration, &deeper);
}

#[test]
fn stored_contacts_count_only_on_request_and_if_both_have_them() {
    let mut reference = conformed(Figure::person(3).still());
    let mut candidate = reference.clone();
    let labels = |row: [u8; 4]| Some(Flags { width: 4, values: row.repeat(reference.frames()) });
    let (own, other) = (labels([1, 1, 0, 0]), labels([1; 4]));
    candidate.annotations.source_contacts = other;
    let trusting = |reference: &Clip| {
        let options = PairOptions { stored_contacts: true, ..PairOptions::default() };
        let [own, other] = [reference, &candidate].map(|clip| Track::Clip(clip.clone()));
        pair(&own, &other, &options).unwrap().contacts.unwrap()
    };
    assert_eq!(trusting(&reference).source, Source::Detected);
    reference.annotations.source_contacts = own;
    let score = plain(&reference, &candidate).contacts.unwrap();
    assert_eq!((score.source, score.f1), (Source::Detected, Some(1.0)));
    let score = trusting(&reference);
    assert_eq!((score.source, score.precision), (Source::Stored, Some(0.5)));
}

#[test]
fn a_travelling_loop_that_ends_on_its_first_pose_is_flagged() {
    let walk = conformed(Figure::person(3).walking());
    assert!(!plain(&walk, &walk).doubled_seam);
    let (mut doubled, first) = (walk.clone(), walk.poses().slice(0..1));
    doubled.poses_mut().rotations.extend(first.rotations);
    doubled.poses_mut().translations.push(first.translations[0] + Vec3::z());
    assert!(plain(&walk, &doubled).doubled_seam);
}

#[test]
fn another_unit_is_noted() {
    let read = |rule| with_rule(Figure::person(3).still(), rule);
    let pair = plain(&read("unit = 'm'"), &read("unit = 'cm'"));
    assert_eq!(codes(&pair), ["compare.other_space"]);
    assert_curve(&pair, Measure::Compression, &vec![0.99; pair.reference_frames]);
}

#[test]
fn a_dropped_calibration_frame_is_left_out_of_both_but_no_other_start_is() {
    let walk = conformed(Figure::person(2).walking());
    let mut posed = walk.clone();
    let joints = posed.skeleton().len();
    posed.poses_mut().rotations[..joints].fill(Quat::new(Vec3::z() * 1.5));
    let cleaned = posed.slice(1..posed.frames());
    for pair in [plain(&posed, &cleaned), plain(&cleaned, &posed)] {
        assert_curve(&pair, Measure::PositionRmse, &vec![0.0; cleaned.frames()]);
        assert!(pair.broken_at.is_none() && codes(&pair).contains(&"compare.calibration_frame"));
    }
    let pair = plain(&walk, &walk.slice(1..walk.frames()));
    assert!(pair.broken_at.is_some() && codes(&pair).contains(&"compare.late_start"));
}

#[test]
fn the_whole_source_of_a_trimmed_reference_is_not_scored_out_of_step() {
    let walk = crate::load_all("data/samples/studio/walk1_subject1.bvh").unwrap().remove(0);
    let trimmed = walk.slice(15..100);
    let [reference, whole] = [&trimmed, &walk].map(|clip| Track::Clip(clip.clone()));
    let error = pair(&reference, &whole, &PairOptions::default()).unwrap_err();
    assert_eq!(error.code(), "compare.out_of_step");
    // What a model makes of the reference starts at 0 s in its own file.
    let mut output = trimmed.clone();
    output.provenance.start_s = 0.0;
    assert_curve(&plain(&trimmed, &output), Measure::PositionRmse, &[0.0; 85]);
}
