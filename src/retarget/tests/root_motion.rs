use super::*;
use crate::retarget::RootMotion;

/// A source that walks along +X, and a rig with a root bone on the ground.
fn source_and_rig() -> (Clip, Clip) {
    let mut figure = Figure::person(2);
    let mut source = conformed(figure.walking());
    source.turn(&quarter_turn());
    figure.insert_above("hips", 0.0);
    (source, standing(&figure))
}

fn quarter_turn() -> Quat {
    Quat::new(std::f32::consts::FRAC_PI_2 * Vec3::y())
}

fn with(root_motion: RootMotion) -> Options {
    Options { root_motion, ..without_ik() }
}

#[test]
fn extracting_moves_the_root_under_the_hips_and_nothing_else() {
    let (source, rig) = source_and_rig();
    let [kept, extracted] =
        [RootMotion::Hips, RootMotion::Extract].map(|to| transferred(&source, &rig, &with(to)));
    for frame in 0..source.frames() {
        let (kept, got) = (kept.positions_at(frame), extracted.positions_at(frame));
        assert_eq!(kept[0], Vec3::zeros());
        assert!((got[0] - Vec3::new(kept[1].x, 0.0, kept[1].z)).norm() < EXACT);
        assert!(kept.iter().zip(got).skip(1).all(|(a, b)| (a - b).norm() < EXACT));
        assert_same_turn(&extracted.world_rotation(frame, 0), &quarter_turn());
    }
}

#[test]
fn removing_keeps_the_hips_over_the_origin_at_their_height() {
    let (source, rooted) = source_and_rig();
    for rig in [&rooted, &source] {
        let result = transferred(&source, rig, &with(RootMotion::Remove));
        assert!(result.path(result.body.hips).all(|at| (at - 0.95 * Vec3::y()).norm() < EXACT));
        assert_same_limb_directions(&source, &result);
    }
}

#[test]
fn extracting_needs_a_root_bone() {
    let (source, _) = source_and_rig();
    let (rig, options) = (Rig::new(source.clone()), with(RootMotion::Extract));
    let error = retarget(&source, &rig, &StatedMap::default(), &options).err().unwrap();
    assert_eq!(error.code(), "retarget.no_root_bone");
}

#[test]
fn motion_onto_a_rig_that_faces_back_is_turned_and_comes_back_as_it_was() {
    let (source, rig) = source_and_rig();
    let mut back = rig.clone();
    back.provenance.faces_back = true;
    let [ahead, behind] = [&rig, &back].map(|rig| transferred(&source, rig, &without_ik()));
    for (a, b) in ahead.world_positions().iter().zip(behind.world_positions()) {
        assert!((Vec3::new(-a.x, a.y, -a.z) - b).norm() < EXACT);
    }
    assert_same_places(&transferred(&behind, &rig, &without_ik()), &ahead);
    assert_same_places(&transferred(&behind, &back, &without_ik()), &behind);
    let extracted = transferred(&source, &back, &with(RootMotion::Extract));
    assert_same_turn(&extracted.world_rotation(0, 0), &quarter_turn());
}
