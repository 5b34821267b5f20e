//! Cutting a face into triangles. A fan would fill in a hollow outline, such as the side of a stair.

use crate::math::Vec3;

/// The work grows with the square of this, or its cube for a very hollow outline.
pub(super) const MOST_CORNERS: usize = 1024;

/// Adds the triangles of a polygon to `faces`, by ear clipping.
pub(super) fn triangulate(polygon: &[u32], vertices: &[Vec3], faces: &mut Vec<[u32; 3]>) {
    let at = |corner: u32| vertices[corner as usize].cast::<f64>();
    let area = |a, b, c| (at(b) - at(a)).cross(&(at(c) - at(a)));
    let fan = polygon.windows(2).map(|pair| area(polygon[0], pair[0], pair[1]));
    let normal: nalgebra::Vector3<f64> = fan.sum();
    let turn = |a, b, c| area(a, b, c).dot(&normal);
    let mut left = polygon.to_vec();
    while left.len() > 3 {
        let around = |tip: usize| [left.len() - 1, 0, 1].map(|by| left[(tip + by) % left.len()]);
        let is_ear = |&tip: &usize| {
            let [a, b, c] = around(tip);
            let is_within = |&other: &u32| {
                ![a, b, c].map(at).contains(&at(other))
                    && [(a, b), (b, c), (c, a)]
                        .iter()
                        .all(|&(from, to)| turn(from, to, other) >= 0.0)
            };
            turn(a, b, c) > 0.0 && !left.iter().any(is_within)
        };
        // An outline that crosses itself, or has no area, may have none.
        let Some(tip) = (0..left.len()).find(is_ear) else { break };
        faces.push(around(tip));
        left.remove(tip);
    }
    faces.extend(left[1..].windows(2).map(|pair| [left[0], pair[0], pair[1]]));
}
