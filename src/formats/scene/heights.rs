//! A height field in an npy file.

use super::description::HeightField;
use super::{FURTHEST_M, check_room, is_in_range};
use crate::base::{Code, Error, Result};
use crate::formats::npz::archive::Array;
use crate::formats::refuse_impostor;
use crate::motion::Limits;
use crate::scene::Mesh;

/// `room` is the remaining triangle budget.
pub(super) fn read(bytes: &[u8], field: &HeightField, room: usize) -> Result<Mesh> {
    let bad = |message: String| Error::new(Code::SceneBadHeightField, message);
    refuse_impostor(bytes)?;
    if !bytes.starts_with(b"\x93NUMPY") {
        return Err(bad("this is not an npy file; save the heights with `numpy.save`".into()));
    }
    let array = Array::alone(bytes, &Limits::default())?;
    let misshapen = || {
        let wanted = "two dimensions, Z and then X, each of 2 or more";
        bad(format!("{}, but heights need {wanted}", array.description()))
    };
    let &[rows @ (2..), columns @ (2..)] = array.shape() else { return Err(misshapen()) };
    check_room((rows - 1).saturating_mul(columns - 1).saturating_mul(2), room)?;
    let cell = field.cell_m.metres();
    let width = cell * (rows.max(columns) - 1) as f32;
    if !is_in_range(width) {
        return Err(bad(format!("it is {width} m wide, over {FURTHEST_M} m; check `cell_m`")));
    }
    let heights: Vec<f32> = array.numbers()?.into_iter().collect();
    if let Some(at) = heights.iter().position(|&height| !is_in_range(height)) {
        let (row, column, height) = (at / columns, at % columns, heights[at]);
        return Err(bad(format!(
            "the height at [{row}, {column}] is {height:?}; each must be a number of metres \
             within {FURTHEST_M} of 0"
        )));
    }
    Mesh::height_field(&heights, columns, field.origin.vector(), cell).ok_or_else(misshapen)
}
