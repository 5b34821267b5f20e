//! KIT-ML's body of 21 joints, whose unit and sides the vectors do not state.

use crate::math::Vec3;
use crate::math::stats::mean;
use crate::motion::{Joint, Role, Roles, Side};

pub(super) const JOINTS: usize = 21;
pub(super) const FPS: f64 = 12.5;
/// Metres of thigh and shin: those of HumanML3D's body.
const LEG: f32 = 0.82;

/// A T-pose and its roles. `positions` are scaled to metres.
pub(super) fn body(positions: &mut [Vec3]) -> (Vec<Joint>, Roles) {
    let usual = |of: &dyn Fn(&[Vec3]) -> f32| {
        mean(positions.chunks_exact(JOINTS).map(of).filter(|own| own.is_finite()))
    };
    let leg = usual(&|at| (at[17] - at[16]).norm() + (at[18] - at[17]).norm())
        .filter(|own| own.is_normal());
    // Toes point ahead.
    let leftness =
        usual(&|at| Vec3::y().cross(&(at[15] - at[13] + at[20] - at[18])).dot(&(at[11] - at[16])));
    let first = if leftness > Some(0.0) { Side::Left } else { Side::Right };
    positions.iter_mut().for_each(|at| *at *= LEG / leg.unwrap_or(LEG));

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
