//! The joints of the SMPL family, on a body of the project's own proportions.

use crate::math::Vec3;
use crate::motion::{Finger, Joint, Role, Roles, Side, Skeleton};

/// The joints that every model starts with.
pub(crate) const BODY: usize = 22;
pub(crate) const SMPL: usize = 24;
pub(crate) const SMPL_H: usize = 52;
pub(crate) const SMPL_X: usize = 55;
/// Every number of joints that [`joints`] knows.
pub(crate) const SIZES: [usize; 4] = [BODY, SMPL, SMPL_H, SMPL_X];

/// The left and right joints at the far end of the thighs, shins, upper arms and forearms.
pub(crate) const LIMBS: [[usize; 2]; 4] = [[4, 5], [7, 8], [18, 19], [20, 21]];
const HEAD: usize = 15;
/// Each side's name, its wrist, and the sign of X on it.
const SIDES: [(&str, usize, f32); 2] = [("left", 20, 1.0), ("right", 21, -1.0)];

/// In the models' order: where a left finger starts, and each of its bones, in metres.
const FINGERS: [(&str, [f32; 3], [f32; 3]); 5] = [
    ("index", [0.09, 0.0, 0.025], [0.03, 0.0, 0.0]),
    ("middle", [0.095, 0.0, 0.0], [0.03, 0.0, 0.0]),
    ("pinky", [0.08, 0.0, -0.04], [0.02, 0.0, 0.0]),
    ("ring", [0.09, 0.0, -0.02], [0.03, 0.0, 0.0]),
    ("thumb", [0.03, -0.01, 0.03], [0.02, 0.0, 0.02]),
];

/// A T-pose with Y up, facing +Z, and the pelvis at the origin. `count` is one of [`SIZES`].
pub(crate) fn joints(count: usize) -> Vec<Joint> {
    let mut joints = super::builtin("smpl22").expect("it is built in").skeleton().to_vec();
    joints[0].offset = Vec3::zeros();
    if count == SMPL_X {
        joints.push(Joint::new("jaw", Some(HEAD), Vec3::new(0.0, -0.01, 0.02)));
        joints.extend(SIDES.map(|(side, _, x)| {
            Joint::new(format!("{side}_eye_smplhf"), Some(HEAD), Vec3::new(0.03 * x, 0.06, 0.07))
        }));
    }
    if count > BODY {
        SIDES.into_iter().for_each(|side| add_hand(&mut joints, side, count >= SMPL_H));
    }
    joints
}

fn add_hand(joints: &mut Vec<Joint>, (side, wrist, x): (&str, usize, f32), has_fingers: bool) {
    let on_side = |[out, up, forward]: [f32; 3]| Vec3::new(out * x, up, forward);
    let half = joints[wrist].end_site.take().unwrap_or_default() / 2.0;
    if !has_fingers {
        let hand = Joint::new(format!("{side}_hand"), Some(wrist), half);
        return joints.push(Joint { end_site: Some(half), ..hand });
    }
    for (finger, start, bone) in FINGERS {
        for number in 1..=3 {
            let (parent, offset) =
                if number == 1 { (wrist, start) } else { (joints.len() - 1, bone) };
            let joint =
                Joint::new(format!("{side}_{finger}{number}"), Some(parent), on_side(offset));
            joints.push(Joint { end_site: (number == 3).then(|| on_side(bone)), ..joint });
        }
    }
}

/// Metres from each joint's parent in HumanML3D's body, from joint 1 on.
pub(crate) const HUMANML3D_LENGTHS: [f32; BODY - 1] = [
    0.103_074,
    0.109_883_4,
    0.131_568_2,
    0.393_623_2,
    0.390_188_2,
    0.143_190_2,
    0.432_433,
    0.425_643_4,
    0.057_364_7,
    0.143_381_8,
    0.149_419_1,
    0.219_360_1,
    0.137_486_8,
    0.143_382_8,
    0.103_039_2,
    0.131_614,
    0.122_984_4,
    0.256_839_9,
    0.263_091_9,
    0.266_011_8,
    0.269_876_3,
];
/// Each joint's twin on the other side.
pub(crate) const TWINS: [usize; BODY] =
    [0, 2, 1, 3, 5, 4, 6, 8, 7, 9, 11, 10, 12, 14, 13, 15, 17, 16, 19, 18, 21, 20];
/// The usual directions of a real SMPL body's bones, where they are not those of `smpl22`. Its trunk is
/// curved, and its head's joint is ahead of its neck's.
const REAL_BONES: [(usize, [f32; 3]); 9] = [
    (1, [5.8, -8.4, -0.8]),
    (3, [0.0, 12.2, -3.4]),
    (6, [0.0, 12.7, 3.6]),
    (9, [0.0, 4.8, 2.0]),
    (10, [4.7, -5.6, 10.1]),
    (12, [0.0, 20.6, 0.6]),
    (13, [7.4, 11.1, -0.3]),
    (15, [0.0, 6.8, 6.0]),
    (16, [11.6, -0.2, 0.2]),
];
/// Hip widths that the collars are apart, at least, in a real SMPL body. They are 1.2, and in `smpl22` 0.44.
const WIDE_COLLARS: f32 = 0.8;

/// Gives the body's joints the shape of HumanML3D's, evenly on both sides.
pub(crate) fn shape_as_real(joints: &mut [Joint]) {
    for (joint, [x, y, z]) in REAL_BONES {
        joints[TWINS[joint]].offset = Vec3::new(-x, y, z);
        joints[joint].offset = Vec3::new(x, y, z);
    }
    for (joint, twin) in TWINS.into_iter().enumerate().skip(1) {
        let length = 0.5 * (HUMANML3D_LENGTHS[joint - 1] + HUMANML3D_LENGTHS[twin - 1]);
        joints[joint].offset.set_magnitude(length);
    }
}

/// Whether one frame's joints, in SMPL's order, have a real SMPL body's trunk.
pub(crate) fn has_real_trunk(at: &[Vec3]) -> bool {
    (at[13] - at[14]).norm() > WIDE_COLLARS * (at[1] - at[2]).norm()
}

/// Where a skeleton has each of the body's joints, if it has all their names and parents.
pub(crate) fn find_body(skeleton: &Skeleton) -> Option<Vec<usize>> {
    let wanted = joints(BODY);
    let found: Vec<usize> =
        wanted.iter().map(|joint| skeleton.find(&joint.name)).collect::<Option<_>>()?;
    let hangs_alike = |(joint, &own): (&Joint, &usize)| {
        joint.parent.map(|parent| found[parent]) == skeleton[own].parent
    };
    wanted.iter().zip(&found).all(hangs_alike).then_some(found)
}

/// Those of [`joints`].
pub(crate) fn roles(count: usize) -> Roles {
    let mut roles = super::builtin("smpl22").expect("it is built in").body.roles;
    if count >= SMPL_H {
        let fingers = [Finger::Index, Finger::Middle, Finger::Little, Finger::Ring, Finger::Thumb];
        let of_hand = |side| {
            fingers
                .into_iter()
                .flat_map(move |finger| [1, 2, 3].map(|number| Role::Finger(side, finger, number)))
        };
        roles.extend(Side::BOTH.into_iter().flat_map(of_hand).zip(count - (SMPL_H - BODY)..));
    }
    roles
}
