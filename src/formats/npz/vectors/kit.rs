//! KIT-ML's body of 21 joints, whose unit and sides the vectors do not state.

use crate::math::Vec3;
use crate::math::stats::mean;
use crate::motion::{Joint, Role, Roles, Side};

pub(super) const JOINTS: usize = 21;
pub(in crate::formats::npz) const FPS: f64 = 12.5;
/// Metres of thigh and shin: those of HumanML3D's body.
const LEG: f32 = 0.82;

/// The mean over the frames that give a finite value.
fn usual(positions: &[Vec3], of: impl Fn(&[Vec3]) -> f32) -> Option<f32> {
    mean(positions.chunks_exact(JOINTS).map(of).filter(|own| own.is_finite()))
}

pub(super) fn scale_to_metres(positions: &mut [Vec3]) {
    let leg = usual(positions, |at| (at[17] - at[16]).norm() + (at[18] - at[17]).norm());
    let scale = LEG / leg.filter(|own| own.is_normal()).unwrap_or(LEG);
    positions.iter_mut().for_each(|at| *at *= scale);
}

/// A T-pose in metres, and its roles. `positions` have Y up.
pub(in crate::formats::npz) fn body(positions: &[Vec3]) -> (Vec<Joint>, Roles) {
    // Toes point ahead.
    let leftness = usual(positions, |at| {
        Vec3::y().cross(&(at[15] - at[13] + at[20] - at[18])).dot(&(at[11] - at[16]))
    });
    let first = if leftness > Some(0.0) { Side::Left } else { Side::Right };

    let trunk = [
        ("pelvis", Some(Role::Hips)),
        ("spine1", None),
        ("spine2", None),
        ("chest", Some(Role::Chest)),
        ("head", Some(Role::Head)),
    ];
    let (mut joints, mut roles) = (Vec::new(), Roles::new());
    for (index, (name, role)) in trunk.into_iter().enumerate() {
        joints.push(Joint::new(name, index.checked_sub(1), Vec3::y() * 0.15));
        roles.extend(role.map(|role| (role, index)));
    }
    type Bone = (fn(Side) -> Role, [f32; 3]);
    let arm: &[Bone] = &[
        (Role::Shoulder, [0.2, 0.0, 0.0]),
        (Role::Elbow, [0.3, 0.0, 0.0]),
        (Role::Wrist, [0.25, 0.0, 0.0]),
    ];
    let leg: &[Bone] = &[
        (Role::Hip, [0.1, 0.0, 0.0]),
        (Role::Knee, [0.0, -0.4, 0.0]),
        (Role::Ankle, [0.0, -0.4, 0.0]),
        (Role::Toe, [0.0, -0.05, 0.1]),
    ];
    for (limb, top) in [(arm, 3), (leg, 0)] {
        for side in [first, first.other()] {
            let (mut parent, out) = (top, if side == Side::Left { 1.0 } else { -1.0 });
            for &(role, [x, y, z]) in limb {
                joints.push(Joint::new(
                    role(side).to_string(),
                    Some(parent),
                    Vec3::new(out * x, y, z),
                ));
                parent = joints.len() - 1;
                roles.insert(role(side), parent);
            }
            joints.extend((top == 0).then(|| {
                Joint::new(format!("{}_toe_tip", side.name()), Some(parent), Vec3::z() * 0.06)
            }));
        }
    }
    (joints, roles)
}
