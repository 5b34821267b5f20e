//! Rotations as matrices, and in the 6D representation that networks are trained on.

use nalgebra::{Matrix3, Quaternion};
use serde::{Deserialize, Serialize};

use super::vector::try_direction;
use super::{Quat, Vec3};

/// Which six entries of a rotation matrix `R` are kept, and in what order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SixD {
    /// The first column, then the second, as in Zhou et al. 2019.
    Columns,
    /// The same columns as `R[:, :2].reshape(6)` leaves them: a row at a time.
    Interleaved,
    /// The first row, then the second, as in PyTorch3D.
    Rows,
}

impl SixD {
    /// Indices into a row-major matrix.
    fn entries(self) -> [usize; 6] {
        match self {
            Self::Columns => [0, 3, 6, 1, 4, 7],
            Self::Interleaved => [0, 1, 3, 4, 6, 7],
            Self::Rows => [0, 1, 2, 3, 4, 5],
        }
    }
}

/// Row-major, for column vectors.
pub(crate) fn to_matrix(q: &Quat) -> [f32; 9] {
    let matrix = q.to_rotation_matrix();
    std::array::from_fn(|entry| matrix[(entry / 3, entry % 3)])
}

/// Reads a row-major matrix by its first two columns, so that one that has drifted still gives a
/// rotation. `None` for a reflection, and where [`from_six_d`] gives none.
pub(crate) fn from_matrix(entries: [f32; 9]) -> Option<Quat> {
    let rotation = from_six_d(SixD::Columns.entries().map(|entry| entries[entry]), SixD::Columns)?;
    let determinant = Matrix3::from_row_slice(&entries).determinant();
    (determinant > 0.0 && determinant.is_finite()).then_some(rotation)
}

pub(crate) fn to_six_d(q: &Quat, layout: SixD) -> [f32; 6] {
    let matrix = to_matrix(q);
    layout.entries().map(|entry| matrix[entry])
}

/// By Gram-Schmidt. `None` if the two vectors are not finite or do not span a plane.
pub(crate) fn from_six_d([a, b, c, d, e, f]: [f32; 6], layout: SixD) -> Option<Quat> {
    let (first, second) = match layout {
        SixD::Columns | SixD::Rows => (Vec3::new(a, b, c), Vec3::new(d, e, f)),
        SixD::Interleaved => (Vec3::new(a, c, e), Vec3::new(b, d, f)),
    };
    let x = try_direction(first)?;
    let z = try_direction(x.cross(&try_direction(second)?))?;
    let rotation = Quat::from_basis_unchecked(&[x, z.cross(&x), z]);
    let rotation = Quat::new_normalize(Quaternion::from(rotation.coords));
    Some(if layout == SixD::Rows { rotation.inverse() } else { rotation })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{angle_between, from_wxyz};

    const LAYOUTS: [SixD; 3] = [SixD::Columns, SixD::Interleaved, SixD::Rows];

    #[test]
    fn the_turn_that_takes_x_to_y_and_y_to_z_is_laid_out_as_by_hand() {
        let turn = from_wxyz([0.5; 4]);
        assert_eq!(to_matrix(&turn), [0., 0., 1., 1., 0., 0., 0., 1., 0.]);
        let by_hand =
            [[0., 1., 0., 0., 0., 1.], [0., 0., 1., 0., 0., 1.], [0., 0., 1., 1., 0., 0.]];
        for (layout, six) in LAYOUTS.into_iter().zip(by_hand) {
            assert_eq!(to_six_d(&turn, layout), six);
            assert!(angle_between(&from_six_d(six, layout).unwrap(), &turn) < 1e-6);
        }
    }

    #[test]
    fn any_angle_comes_back_even_from_scaled_vectors() {
        for angle in [0.0, 1e-3, 1.0, 3.0, std::f32::consts::PI] {
            let turn = Quat::new(angle * Vec3::new(2.0, -3.0, 6.0) / 7.0);
            assert!(angle_between(&from_matrix(to_matrix(&turn)).unwrap(), &turn) < 1e-6);
            for layout in LAYOUTS {
                let scaled = to_six_d(&turn, layout).map(|value| 3.0 * value);
                assert!(angle_between(&from_six_d(scaled, layout).unwrap(), &turn) < 1e-6);
            }
        }
    }

    #[test]
    fn what_is_no_rotation_gives_none() {
        for six in [[0.0; 6], [f32::NAN; 6], [1e38; 6], [1., 0., 0., 2., 0., 0.]] {
            assert_eq!(from_six_d(six, SixD::Columns), None);
        }
        assert_eq!(from_matrix([1., 0., 0., 0., 1., 0., 0., 0., -1.]), None);
    }
}
