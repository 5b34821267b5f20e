//! Trees of nodes that translate, rotate and scale, as glTF and FBX have them.

use nalgebra::{Matrix3, Matrix4};

use crate::math::{Quat, Vec3};

/// A node in its parent's space: scaled first, then rotated, then translated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trs {
    pub(crate) translation: Vec3,
    /// As a file gives it, so it may have any length.
    pub(crate) rotation: Quat,
    pub(crate) scale: Vec3,
}

impl Trs {
    /// Shear is lost, and a reflection becomes a negative scale along X.
    pub(crate) fn of_matrix(matrix: &Matrix4<f32>) -> Self {
        let linear: Matrix3<f32> = matrix.fixed_view::<3, 3>(0, 0).into();
        let mut scale = Vec3::from_fn(|axis, _| linear.column(axis).norm());
        scale.x = scale.x.copysign(linear.determinant());
        let axes = Matrix3::from_fn(|row, axis| linear[(row, axis)] / scale[axis]);
        let rotation =
            Quat::from_rotation_matrix(&nalgebra::Rotation3::from_matrix_unchecked(axes));
        let rotation = Some(Quat::new_normalize(*rotation)).filter(|q| q.w.is_finite());
        Self { translation: matrix.column(3).xyz(), rotation: rotation.unwrap_or_default(), scale }
    }

    pub(crate) fn matrix(&self) -> Matrix4<f32> {
        let turn = Quat::new_normalize(*self.rotation).to_homogeneous();
        turn.prepend_nonuniform_scaling(&self.scale).append_translation(&self.translation)
    }
}
