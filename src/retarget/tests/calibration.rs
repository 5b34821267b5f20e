use super::*;
use crate::motion::Side::{Left, Right};
use crate::rig::Calibration;
use crate::rig::tests::figure::disguised;
use crate::rig::{Anatomy, Reference};
use crate::testing::corpus;

#[test]
fn straight_limbs_get_their_hinges_from_anatomy() {
    let rig = Rig::new(standing(&Figure::person(2)));
    let hinges = [
        (Role::Hip(Left), Vec3::x()),
        (Role::Shoulder(Left), -Vec3::y()),
        (Role::Shoulder(Right), Vec3::y()),
    ];
    for (role, want) in hinges {
        assert!((rig.hinge(role).unwrap() - want).norm() < EXACT, "{role}");
    }
}

#[test]
fn the_best_reference_at_hand_is_used() {
    let figure = Figure::person(2);
    let reference = |raw| Anatomy::of(&conformed(raw)).reference;
    assert_eq!(reference(figure.walking()), Reference::RestPose);
    assert_eq!(reference(disguised(figure.still())), Reference::FirstFrames);
    assert_eq!(reference(disguised(figure.walking())), Reference::Statistics);
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn a_foot_that_never_stands_flat_takes_the_pitch_of_the_other() {
    let path = corpus("rokoko/jesse_dance.bvh");
    let clip = crate::load_all(path).unwrap().remove(0);
    let frames = Anatomy::of(&clip).frames;
    let [left, right] = [Left, Right].map(|side| {
        let [ankle, toe] = [Role::Ankle(side), Role::Toe(side)].map(|role| clip.body.roles[&role]);
        (frames[ankle].inverse() * clip.skeleton()[toe].offset).normalize().y
    });
    assert!((left - right).abs() < 0.02, "{left} {right}");
}

#[test]
fn a_saved_calibration_makes_a_cut_agree_with_its_take() {
    let take = conformed(disguised(Figure::person(2).walking()));
    let rig = standing(&Figure::person(3));
    let saved = toml::to_string(&Calibration::of(&take)).unwrap();
    let options = Options { source_calibration: toml::from_str(&saved).ok(), ..without_ik() };
    let whole = transferred(&take, &rig, &without_ik());
    assert_same_places(&transferred(&take.slice(3..8), &rig, &options), &whole.slice(3..8));
}

#[test]
fn a_calibration_of_another_skeleton_is_refused() {
    let calibration = Calibration::of(&standing(&Figure::person(1)));
    let error = Rig::calibrated(standing(&Figure::person(2)), &calibration).unwrap_err();
    assert_eq!(error.code(), "retarget.bad_calibration");
    assert!(error.message().contains("spine1"), "{error}");
}

/// LAFAN1's takes share a skeleton, so their calibrations should be the same.
#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn takes_on_one_skeleton_agree_on_head_and_wrists() {
    let folder = corpus("lafan1");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "bvh"));
    let calibrate = |path: &std::path::PathBuf| {
        let clip = crate::load_all(path).unwrap().remove(0);
        let frames = Anatomy::of(&clip).frames;
        let roles = [Role::Head, Role::Wrist(Left), Role::Wrist(Right)];
        (
            path.to_string_lossy().rsplit('_').next().unwrap().to_owned(),
            roles.map(|role| frames[clip.body.roles[&role]]),
        )
    };
    let takes: Vec<_> = paths.iter().map(calibrate).collect();
    // Degrees. A T-pose alone, or a mean pose alone, is over 20 off at the wrists between actors.
    for (one_actor, limit) in [(true, 13.0), (false, 20.0)] {
        let pairs =
            takes.iter().enumerate().flat_map(|(i, a)| takes[..i].iter().map(move |b| (a, b)));
        let pairs: Vec<_> = pairs.filter(|(a, b)| (a.0 == b.0) == one_actor).collect();
        let degrees = [0, 1, 2].map(|joint| {
            let sum: f32 = pairs.iter().map(|(a, b)| angle_between(&a.1[joint], &b.1[joint])).sum();
            sum.to_degrees() / pairs.len() as f32
        });
        println!("{} pairs, one actor: {one_actor}: {degrees:?}", pairs.len());
        assert!(degrees.iter().all(|&mean| mean < limit), "{degrees:?}");
    }
}
