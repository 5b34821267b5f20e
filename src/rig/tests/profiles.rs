//! One decision for all the clips of a rig.

use std::f32::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use super::beast::{dog, rearing, trotting};
use super::figure::{Figure, LEG, conformed, disguised};
use super::has_note;
use super::space::{moved, scaled, z_up};
use crate::math::{Quat, Vec3, angle_between};
use crate::motion::{Calibration, Unit, Up};
use crate::motion::{Capsule, Clip, Overrides, RawClip, Reference, Role, Side, Skin, SkinJoint};
use crate::rig::{Anatomy, Evidence, Frameless, Profiler, Profiles, Stance};

fn read(profiler: &Profiler, raws: &[RawClip], index: usize) -> crate::rig::Conformed {
    let raw = (format!("clip{index}"), raws[index].clone());
    profiler.conform(vec![raw], &Overrides::default(), Frameless::Refused)
}

/// The profiles of a run that meets the files in this order.
fn surveyed(raws: &[RawClip], order: impl Iterator<Item = usize>) -> Profiles {
    let (none, mut evidence) = (Profiles::default(), Evidence::default());
    let profiler = Profiler::gathering(&none);
    order.for_each(|index| evidence.merge(&read(&profiler, raws, index).evidence));
    evidence.decide_all()
}

/// Each as a file of one run.
fn together(raws: &[RawClip]) -> Vec<Clip> {
    let profiles = surveyed(raws, 0..raws.len());
    assert_eq!(profiles, surveyed(raws, (0..raws.len()).rev()));
    let clip = |index| read(&Profiler::new(&profiles), raws, index).clips.remove(0).1.unwrap();
    (0..raws.len()).map(clip).collect()
}

/// Turns one joint further in every frame.
fn turned(mut raw: RawClip, joint: usize, by: Vec3) -> RawClip {
    let joints = raw.skeleton.len();
    raw.poses.rotations[joint..].iter_mut().step_by(joints).for_each(|q| *q *= Quat::new(by));
    raw
}

/// Degrees by which the calibrated head looks up in frame 0.
fn head_pitch(clip: &Clip) -> f32 {
    let head = clip.body.roles[&Role::Head];
    let gaze = clip.world_rotation(0, head) * Anatomy::of(clip).frames[head] * Vec3::z();
    libm::asinf(gaze.y).to_degrees()
}

fn lying_along_z(figure: &Figure) -> RawClip {
    let on_back = Quat::new(Vec3::y() * PI) * Quat::new(Vec3::x() * -FRAC_PI_2);
    // Sunk a little into the floor, with its feet at z = 0.
    let raw = moved(figure.still(), on_back, Vec3::new(0.0, 0.05, 0.0));
    turned(raw, figure.index("left_shoulder"), Vec3::y() * 0.3)
}

#[test]
fn a_lying_clip_takes_the_up_axis_of_its_rig() {
    let figure = Figure::person(3);
    assert_eq!(conformed(lying_along_z(&figure)).provenance.up, Up::Z, "the case must be hard");
    let clips = together(&[lying_along_z(&figure), lying_along_z(&figure), figure.walking()]);
    assert!(clips.iter().all(|clip| clip.provenance.up == Up::Y && has_note(clip, "rig.up")));
}

#[test]
fn a_clip_that_plainly_stands_along_another_axis_keeps_it_with_a_doubt() {
    let walk = Figure::person(3).walking();
    let clips = together(&[walk.clone(), z_up(walk.clone()), walk]);
    let found: Vec<_> =
        clips.iter().map(|clip| (clip.provenance.up, has_note(clip, "rig.up_doubt"))).collect();
    assert_eq!(found, [(Up::Y, false), (Up::Z, true), (Up::Y, false)]);
}

#[test]
fn a_pose_that_shows_no_sides_takes_them_from_a_walk() {
    let mut figure = Figure::person(3);
    figure.cut_off("toe");
    figure.0.iter_mut().for_each(|joint| joint.end_site = None);
    let still = disguised(figure.still());
    assert!(has_note(&conformed(still.clone()), "rig.sides_doubt"), "the case must be hard");
    for clip in together(&[still.clone(), still, disguised(figure.walking())]) {
        assert_eq!(clip.body.roles, figure.roles());
        assert!(!has_note(&clip, "rig.sides_doubt"));
    }
}

#[test]
fn the_pose_comes_from_a_t_pose_and_the_hinges_from_a_clip_that_bends() {
    let figure = Figure::person(3);
    let stooped = turned(figure.walking(), figure.index("spine1"), Vec3::x() * 0.5);
    let raws = [disguised(stooped), disguised(figure.still())];
    let profiles = surveyed(&raws, 0..2);
    let evidence = &profiles.0.values().next().unwrap().evidence;
    let sources = [&evidence.pose_from, &evidence.hinges_from].map(Option::as_deref);
    assert_eq!((profiles.0.len(), sources), (1, [Some("clip1"), Some("clip0")]));

    let chest = figure.index("chest");
    let truth = Anatomy::of(&conformed(raws[1].clone())).frames[chest];
    let off = |clip: &Clip| angle_between(&Anatomy::of(clip).frames[chest], &truth);
    assert!(off(&together(&raws)[0]) < 1e-3 && off(&conformed(raws[0].clone())) > 0.05);
}

#[test]
fn rounding_and_the_place_of_the_root_make_no_other_rig_but_another_actor_does() {
    let walk = scaled(Figure::person(3).walking(), 100.0);
    let mut reprinted = walk.clone();
    for (index, joint) in reprinted.skeleton.rest_pose_mut().iter_mut().enumerate() {
        joint.offset.add_scalar_mut(if index == 0 { 55.0 } else { -3e-5 });
    }
    let keys: Vec<_> = together(&[walk.clone(), reprinted, scaled(walk, 1.05)])
        .iter()
        .map(|clip| clip.provenance.rig.unwrap().to_string())
        .collect();
    assert!(keys[0] == keys[1] && keys[0] != keys[2]);
    // Users' recipes are pinned by this key.
    assert_eq!(keys[0], "9a87e3406635820dab894ac0a68a2249");
}

#[test]
fn a_small_body_is_in_doubt_until_another_file_states_its_size() {
    let child = scaled(Figure::person(3).walking(), 0.45);
    let in_cm = scaled(child.clone(), 100.0);
    assert!(has_note(&conformed(in_cm.clone()), "rig.unit_doubt"));
    let clips = together(&[in_cm, RawClip { unit: Some(Unit::METRE), ..child }]);
    assert!((clips[0].body.leg_length - 0.45 * LEG).abs() < 1e-4);
    assert!(!has_note(&clips[0], "rig.unit_doubt"));
}

#[test]
fn a_cartoon_in_centimetres_is_no_adult_in_inches() {
    let mut figure = Figure::person(3);
    for name in ["left_knee", "left_ankle", "right_knee", "right_ankle"] {
        let joint = figure.index(name);
        figure.0[joint].offset *= 0.55;
    }
    let clip = conformed(scaled(figure.walking(), 70.0));
    assert_eq!(clip.provenance.unit.metres(), 0.01);
    assert!(has_note(&clip, "rig.unit_doubt"));
}

#[test]
fn actors_in_one_take_share_the_unit_of_the_largest_and_one_scale() {
    let actor = |cm| RawClip { take: Some(0), ..scaled(Figure::person(3).walking(), cm) };
    let raws = vec![("child".into(), actor(45.0)), ("adult".into(), actor(100.0))];
    let none = Profiles::default();
    for (_, clip) in
        Profiler::new(&none).conform(raws, &Overrides::default(), Frameless::Refused).clips
    {
        let provenance = clip.unwrap().provenance;
        assert_eq!(provenance.unit.metres(), 0.01);
        assert!((provenance.cast_leg_m.unwrap() - 0.725 * LEG).abs() < 1e-4);
    }
}

#[test]
fn a_stated_t_pose_gives_way_only_to_motion_that_plainly_contradicts_it() {
    let figure = Figure::person(3);
    let nodded =
        |raw, degrees: f32| turned(raw, figure.index("head"), Vec3::x() * -degrees.to_radians());
    let standing = || turned(figure.still(), figure.index("left_elbow"), Vec3::y() * -0.5);
    for (raw, stated, want) in [
        (figure.walking(), 24.0, 2.5),
        (figure.walking(), -17.0, -2.5),
        (figure.walking(), -40.0, -40.0),
        (standing(), 20.0, 2.5),
        (standing(), -17.0, -17.0),
    ] {
        let pitch = head_pitch(&conformed(nodded(raw, stated)));
        assert!((pitch - want).abs() < 0.2, "{stated}: {pitch}");
    }
    // One walk that agrees with the T-pose shows that the other's head hangs on purpose.
    let clips = together(&[nodded(figure.walking(), -17.0), figure.walking()]);
    assert!((head_pitch(&clips[0]) + 17.0).abs() < 0.2);
}

#[test]
fn the_bind_pose_beats_a_rest_pose_that_is_a_frame_of_the_motion() {
    let figure = Figure::person(3);
    let (head, glance) = (figure.index("head"), Vec3::new(-0.3, 0.7, 0.0));
    let mut raw = turned(figure.walking(), head, glance);
    raw.skeleton.rest_pose_mut()[head].rest_rotation = Quat::new(glance);
    // The mesh was modelled with Z up.
    let bound = SkinJoint {
        bind: Quat::new(Vec3::x() * FRAC_PI_2),
        deforms: Some(true),
        capsule: Some(Capsule { ends: [Vec3::zeros(); 2], radius: 0.05 }),
    };
    let joints = figure.0.iter().map(|joint| (joint.name.clone(), bound.clone())).collect();
    raw.skin = Some(Arc::new(Skin { joints }));
    let clip = conformed(raw);
    let anatomy = Anatomy::of(&clip);
    assert_eq!(anatomy.reference, Reference::BindPose);
    for joint in [head, clip.body.roles[&Role::Wrist(Side::Left)]] {
        assert!(angle_between(&anatomy.frames[joint], &Quat::identity()) < 1e-3);
        assert!(angle_between(&anatomy.neutral[joint], &Quat::identity()) < 1e-3);
    }
}

#[test]
fn a_cut_that_opens_with_straight_limbs_does_not_recalibrate_its_rig() {
    let figure = Figure::person(3);
    let glancing = turned(figure.still(), figure.index("head"), Vec3::y() * 0.7);
    for clip in together(&[glancing, figure.walking()]) {
        let anatomy = Anatomy::of(&clip);
        assert_eq!(anatomy.reference, Reference::RestPose);
        assert!(angle_between(&anatomy.frames[figure.index("head")], &Quat::identity()) < 1e-3);
    }
}

#[test]
fn hair_makes_nobody_a_cartoon() {
    let mut figure = Figure::person(3);
    let down = [0.0, -0.2, -0.03];
    figure.chain(
        "head",
        &[("hair1", [0.0, 0.1, -0.1]), ("hair2", down), ("hair3", down), ("hair4", down)],
    );
    assert_eq!(conformed(scaled(figure.walking(), 10.0)).provenance.unit.metres(), 0.1);
}

#[test]
fn a_small_actors_solo_takes_learn_the_unit_of_a_shared_one() {
    let actor = |cm| RawClip { take: Some(0), ..scaled(Figure::person(3).walking(), cm) };
    let none = Profiles::default();
    let (profiler, mut evidence) = (Profiler::gathering(&none), Evidence::default());
    for sizes in [&[45.0][..], &[45.0], &[45.0, 100.0]] {
        let raws = sizes.iter().map(|&cm| (format!("{cm}"), actor(cm))).collect();
        evidence.merge(&profiler.conform(raws, &Overrides::default(), Frameless::Refused).evidence);
    }
    assert!(evidence.decide_all().0.values().all(|profile| profile.unit.metres() == 0.01));
}

#[test]
fn edited_roles_lose_their_calibration() {
    let mut profiles = surveyed(&[Figure::person(3).walking()], 0..1).without_stale_calibrations();
    let profile = Arc::make_mut(profiles.0.values_mut().next().unwrap());
    assert!(profile.calibration.is_some());
    profile.roles.insert(Role::Chest, "spine2".to_owned());
    assert!(profiles.without_stale_calibrations().0.values().all(|own| own.calibration.is_none()));
}

#[test]
fn a_dancers_held_pose_does_not_outrank_a_longer_take() {
    let figure = Figure::person(3);
    let mut pose = turned(figure.still(), figure.index("left_hip"), Vec3::x() * 0.5);
    pose.poses = pose.poses.slice(0..12);
    let raws = [disguised(pose), disguised(figure.walking())];
    assert_eq!(Anatomy::of(&conformed(raws[0].clone())).reference, Reference::FirstFrames);
    assert_eq!(Anatomy::of(&together(&raws)[1]).reference, Reference::Statistics);
}

#[test]
fn an_animal_that_never_stands_takes_its_stance_from_a_clip_that_does() {
    // The rest pose lies on its side, so only motion shows the stance.
    let mut dog = dog();
    dog.0[0].rest_rotation = Quat::new(Vec3::z() * FRAC_PI_2);
    let raws = [rearing(&dog, 1.2), trotting(&dog)];
    assert!(!Stance::of(&conformed(raws[0].clone())).stands());
    let stances = together(&raws).iter().map(Stance::of).collect::<Vec<_>>();
    assert!(stances[0].stands());
    assert_eq!(stances[0].rotations, stances[1].rotations);
}

#[test]
fn new_roles_keep_the_rigs_calibration_of_the_other_joints() {
    let figure = Figure::person(3);
    let mut clip = conformed(figure.walking());
    let mut known = Calibration::of(&clip);
    known.joints.values_mut().for_each(|joint| joint.frame = [0.0, 1.0, 0.0, 0.0]);
    let before = clip.body.roles.clone();
    clip.calibration = None;
    clip.body.roles.insert(Role::Chest, figure.index("spine2"));
    let kept = known.for_new_roles(&clip, &before).unwrap();
    let changed = kept.joints.iter().filter(|(name, joint)| known.joints[*name] != **joint);
    assert_eq!(Vec::from_iter(changed.map(|(name, _)| name)), ["chest", "spine2"]);
    assert_eq!(known.for_new_roles(&clip, &crate::rig::mirrored(&before)), None);
}
