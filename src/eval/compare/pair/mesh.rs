//! Edges and triangles: whether two files agree on them, their strain, and the folds between faces.

use std::f64::consts::{PI, TAU};

use super::curves::{Paths, add_strain, between};
use super::{Measure, Pair};
use crate::base::{Code, Error, Result};
use crate::math::Vec3;
use crate::math::stats::median;
use crate::motion::Points;

/// A triangle's height divided by its shared edge, below which its normal is unreliable.
const SLIVER: f64 = 1e-6;

/// The two ends of an edge, and the far corners of the triangles on either side.
type Hinge = [usize; 4];

/// The candidate need not have any, but those that it has must be the reference's.
pub(super) fn check(reference: &Points, candidate: &Points) -> Result<()> {
    check_rows("edges", reference.edges.as_deref(), candidate.edges.as_deref())?;
    check_rows("triangles", reference.triangles.as_deref(), candidate.triangles.as_deref())
}

fn check_rows<const N: usize>(
    key: &str,
    reference: Option<&[[usize; N]]>,
    candidate: Option<&[[usize; N]]>,
) -> Result<()> {
    let Some((reference, candidate)) = reference.zip(candidate) else { return Ok(()) };
    let [reference, candidate] = [reference, candidate].map(|rows| distinct(rows.iter().copied()));
    let only = |these: &[[usize; N]], others: &[[usize; N]], whose: &str| {
        let row = these.iter().find(|row| others.binary_search(row).is_err())?;
        Some(format!("only the {whose} has {row:?} in `{key}`; both must be the same mesh"))
    };
    only(&reference, &candidate, "reference")
        .or_else(|| only(&candidate, &reference, "candidate"))
        .map_or(Ok(()), |message| Err(Error::new(Code::CompareTopologyMismatch, message)))
}

/// Sorted, whatever the order of the rows or within them.
fn distinct<const N: usize>(rows: impl Iterator<Item = [usize; N]>) -> Vec<[usize; N]> {
    let mut rows: Vec<_> = rows.collect();
    rows.iter_mut().for_each(|row| row.sort_unstable());
    rows.sort_unstable();
    rows.dedup();
    rows
}

pub(super) fn add(pair: &mut Pair, reference: &Points, paths: Paths) {
    let triangles = distinct(reference.triangles.iter().flatten().copied());
    // Each side of each triangle, then its far corner.
    let mut sides: Vec<[usize; 3]> =
        triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [a, c, b], [b, c, a]]).collect();
    sides.sort_unstable();
    let edges = match &reference.edges {
        Some(edges) => distinct(edges.iter().copied()),
        None => distinct(sides.iter().map(|&[a, b, _]| [a, b])),
    };
    let length = |at: &[Vec3], [a, b]: [usize; 2]| between(at[a], at[b]).norm();
    let mut lengths: Vec<f32> = edges.iter().map(|&e| length(reference.at(0), e) as f32).collect();
    if let Some(usual) = median(&mut lengths) {
        let lengths = (paths.frames())
            .map(|both| edges.iter().map(move |&edge| both.map(|at| length(at, edge))));
        add_strain(pair, usual, lengths);
    }

    let neighbours = sides.windows(2).filter(|two| two[0][..2] == two[1][..2]);
    let hinges: Vec<Hinge> = neighbours.map(|t| [t[0][0], t[0][1], t[0][2], t[1][2]]).collect();
    if !hinges.is_empty() {
        pair.add(Measure::DihedralError, paths.frames().map(|both| mean_error(&hinges, both)));
    }
}

/// Degrees. A triangle that is degenerate only in the candidate gets the maximum error.
fn mean_error(hinges: &[Hinge], [reference, candidate]: [&[Vec3]; 2]) -> f64 {
    let errors = hinges.iter().filter_map(|&hinge| {
        let own = fold(reference, hinge)?;
        let apart = fold(candidate, hinge).map_or(PI, |other| (other - own).abs());
        Some(apart.min(TAU - apart))
    });
    let (sum, count) = errors.fold((0.0, 0.0_f64), |(sum, count), it| (sum + it, count + 1.0));
    (sum / count.max(1.0)).to_degrees()
}

/// Signed radians from flat, whichever way the triangles are wound. `None` if one has no area.
fn fold(at: &[Vec3], [a, b, c, d]: Hinge) -> Option<f64> {
    let edge = between(at[a], at[b]);
    let (one, other) = (edge.cross(&between(at[a], at[c])), between(at[a], at[d]).cross(&edge));
    let has_area = one.norm().min(other.norm()) > SLIVER * edge.norm_squared();
    has_area.then(|| libm::atan2(one.cross(&other).dot(&edge) / edge.norm(), one.dot(&other)))
}
