//! FBX's local transform, solved for the two properties that are keyed.
//!
//! With the rightmost applied first, it is
//! `T · Roff · Rp · Rpre · R · Rpost⁻¹ · Rp⁻¹ · Soff · Sp · S · Sp⁻¹`.

use nalgebra::Vector3;

use crate::math::Axis::{self, X, Y, Z};
use crate::math::{Quat, RotationOrder, Vec3, from_axis_angle, to_euler};
use crate::motion::NodeTransform;

/// The axes of FBX's rotation orders, by their numbers, with the first applied first.
pub(super) const ORDERS: [[Axis; 3]; 6] =
    [[X, Y, Z], [X, Z, Y], [Y, Z, X], [Y, X, Z], [Z, X, Y], [Z, Y, X]];

/// The degrees about X, Y and Z that make `rotation`, as near to `near` as they can be.
pub(super) fn angles(rotation: &Quat, order: u8, near: [f64; 3]) -> [f64; 3] {
    let [first, middle, last] = ORDERS[usize::from(order)];
    let product = [last, middle, first];
    let order = RotationOrder::new(product).expect("its axes differ");
    let found = to_euler(rotation, order, Some(product.map(|axis| near[axis as usize])));
    let mut angles = [0.0; 3];
    product.into_iter().zip(found).for_each(|(axis, degrees)| angles[axis as usize] = degrees);
    angles
}

/// A pre- or post-rotation, which is always in the order XYZ.
fn fixed_rotation(degrees: [f64; 3]) -> Quat {
    let about = |axis| from_axis_angle(Vec3::ith(axis, 1.0), degrees[axis].to_radians() as f32);
    about(2) * about(1) * about(0)
}

/// Follows one node through a take.
pub(super) struct Solver {
    pre_rotation: Quat,
    post_rotation: Quat,
    order: u8,
    /// `Roff + Rp`.
    pivot: Vector3<f64>,
    /// From the rotation pivot to the node's origin, before the rotation.
    lever: Vector3<f64>,
    previous: [f64; 3],
}

impl Solver {
    pub(super) fn new(own: &NodeTransform) -> Self {
        let [pivot, scaling_pivot] = [own.rotation_pivot, own.scaling_pivot].map(Vector3::from);
        let scaled = scaling_pivot - scaling_pivot.component_mul(&Vector3::from(own.scaling));
        Self {
            pre_rotation: fixed_rotation(own.pre_rotation),
            post_rotation: fixed_rotation(own.post_rotation),
            order: own.rotation_order,
            pivot: pivot + Vector3::from(own.rotation_offset),
            lever: scaled + Vector3::from(own.scaling_offset) - pivot,
            previous: own.rotation,
        }
    }

    /// The `Lcl Translation` and `Lcl Rotation` that put the node so in its parent's space.
    ///
    /// The angles are the nearest to the last key's, so they neither wrap nor flip.
    pub(super) fn next(&mut self, translation: Vec3, rotation: Quat) -> [[f64; 3]; 2] {
        let keyed = self.pre_rotation.inverse() * rotation * self.post_rotation;
        self.previous = angles(&keyed, self.order, self.previous);
        let keyed = translation.cast() - self.pivot - rotation.cast::<f64>() * self.lever;
        [keyed.into(), self.previous]
    }
}
