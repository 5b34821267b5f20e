//! The joints of the SMPL family, on a body of the project's own proportions.

use crate::math::Vec3;
use crate::motion::Joint;
use crate::rig;

/// The joints that every model starts with.
pub(super) const BODY: usize = 22;
pub(super) const SMPL: usize = 24;
pub(super) const SMPL_H: usize = 52;
pub(super) const SMPL_X: usize = 55;
/// Every number of joints that [`joints`] knows.
pub(super) const SIZES: [usize; 4] = [BODY, SMPL, SMPL_H, SMPL_X];

/// The left and right joints at the far end of the thighs, shins, upper arms and forearms.
pub(super) const LIMBS: [[usize; 2]; 4] = [[4, 5], [7, 8], [18, 19], [20, 21]];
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
pub(super) fn joints(count: usize) -> Vec<Joint> {
    let mut joints = rig::builtin("smpl22").expect("it is built in").skeleton().to_vec();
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
