//! The built-in rigs, and rigs without motion.

use crate::math::Vec3;
use crate::motion::{Overrides, Poses, RawClip, Role, Side, Sides, Up};
use crate::rig::{BUILTIN, builtin, conform_rig, facing};
use crate::testing::assert_invariants;

#[test]
fn smpl22_has_the_parents_of_smpl() {
    let parents: Vec<_> = builtin("smpl22").unwrap().parents().flatten().collect();
    assert_eq!(parents, [0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]);
    assert!(builtin("smpl").is_none());
}

#[test]
fn a_built_in_rig_stands_on_the_floor_and_faces_forward() {
    for clip in BUILTIN.map(|name| builtin(name).unwrap()) {
        assert_invariants(&clip);
        assert_eq!(facing(&clip, 0), Some(Vec3::z()));
        let toe = clip.body.joint(Role::Toe(Side::Left)).unwrap();
        assert!(clip.positions_at(0)[toe].y.abs() < 1e-6);
    }
}

#[test]
fn a_bare_skeleton_gives_back_the_roles_and_the_standing_pose() {
    for (name, up) in BUILTIN.into_iter().zip([Up::Y, Up::Z]) {
        let known = builtin(name).unwrap();
        let mut skeleton = known.skeleton().clone();
        skeleton.rest_pose_mut()[0].offset = Vec3::zeros();
        for joint in skeleton.rest_pose_mut() {
            for length in std::iter::once(&mut joint.offset).chain(&mut joint.end_site) {
                *length = up.to_y_up().inverse() * *length * 100.0;
            }
        }
        let raw = RawClip::new(skeleton, Poses::new(22, Vec::new(), vec![0], Vec::new()), 30.0);
        let clip = conform_rig(raw, &Overrides::default()).unwrap();
        assert_eq!((&clip.body.roles, clip.provenance.up), (&known.body.roles, up));
        assert_eq!(clip.body.sides, Sides::NamesAndGeometry);
        for (found, known) in clip.world_positions().iter().zip(known.world_positions()) {
            assert!((found - known).norm() < 1e-4, "{found} is not {known}");
        }
    }
}
