//! Eight block-tridiagonal systems at a time, by Cholesky's method.
//!
//! A frame's block has a row for each variable: its coupling to the frame before, and then its part of
//! the lower triangle. Factoring leaves the reciprocal of each pivot on the diagonal.

use multiversion::multiversion;

use crate::math::lanes::Lanes;

/// The share of its first value under which a pivot is float32 rounding, and is held.
const LEAST_PIVOT: f32 = 1e-6;

/// `before` is the factored block of the frame before, or empty for the first.
#[multiversion(targets("x86_64+avx+avx2"))]
pub(super) fn factor(before: &[Lanes], block: &mut [Lanes], size: usize) {
    for (column, known) in before.chunks_exact(2 * size).enumerate() {
        let (known, reciprocal) = (&known[size..size + column], known[size + column]);
        eliminate(block, size, column, known, reciprocal);
    }
    for column in 0..size {
        let (own, below) = block[2 * size * column..].split_at_mut(2 * size);
        let (known, pivot) = own.split_at_mut(size + column);
        let square = (pivot[0] - dot(known, known)).max(pivot[0] * LEAST_PIVOT);
        pivot[0] = Lanes::splat(1.0) / square.sqrt();
        eliminate(below, size, size + column, known, pivot[0]);
    }
}

/// Finds one `column` of all `rows`, given the columns before it. Four rows share each load of `known`.
#[inline(always)]
fn eliminate(rows: &mut [Lanes], size: usize, column: usize, known: &[Lanes], reciprocal: Lanes) {
    let mut fours = rows.chunks_exact_mut(8 * size);
    for four in &mut fours {
        let row = |index: usize| &four[2 * size * index..][..known.len()];
        let ([a, b, c, d], mut sums) = ([row(0), row(1), row(2), row(3)], [Lanes::default(); 4]);
        for (at, &by) in known.iter().enumerate() {
            sums = [
                sums[0] + a[at] * by,
                sums[1] + b[at] * by,
                sums[2] + c[at] * by,
                sums[3] + d[at] * by,
            ];
        }
        for (row, sum) in four.chunks_exact_mut(2 * size).zip(sums) {
            row[column] = (row[column] - sum) * reciprocal;
        }
    }
    for row in fours.into_remainder().chunks_exact_mut(2 * size) {
        row[column] = (row[column] - dot(row, known)) * reciprocal;
    }
}

/// Over the shorter of the two.
#[inline(always)]
fn dot(a: &[Lanes], b: &[Lanes]) -> Lanes {
    let mut sum = Lanes::default();
    for (a, b) in a.iter().zip(b) {
        sum += *a * *b;
    }
    sum
}

/// Solves in place. `values` starts with a frame of zeros, and then has one for each factored block.
#[multiversion(targets("x86_64+avx+avx2"))]
pub(super) fn substitute(blocks: &[Lanes], values: &mut [Lanes], size: usize) {
    let rows = blocks.chunks_exact(2 * size);
    for (index, row) in rows.clone().enumerate() {
        let (start, own) = (index - index % size, size + index % size);
        values[start + own] =
            (values[start + own] - dot(row, &values[start..start + own])) * row[own];
    }
    for (index, row) in rows.enumerate().rev() {
        let (start, own) = (index - index % size, size + index % size);
        let value = values[start + own] * row[own];
        values[start + own] = value;
        for (earlier, entry) in values[start..start + own].iter_mut().zip(row) {
            *earlier = *earlier - *entry * value;
        }
    }
}

#[test]
fn the_solution_is_that_of_the_dense_system() {
    let (size, frames) = (5, 4);
    let entry = |row: usize, column: usize| {
        let (row, column) = (row.max(column), row.min(column));
        let is_near = row / size <= column / size + 1;
        if row == column {
            12.0
        } else {
            f32::from(is_near) * libm::sinf((7 * row + column * column) as f32)
        }
    };
    let mut blocks = Vec::new();
    for frame in 0..frames {
        let value = |at: usize| {
            let column = (frame * size + at % (2 * size)).checked_sub(size);
            Lanes::splat(column.map_or(0.0, |column| entry(frame * size + at / (2 * size), column)))
        };
        let mut block = Vec::from_iter((0..2 * size * size).map(value));
        factor(&blocks[blocks.len().saturating_sub(block.len())..], &mut block, size);
        blocks.extend(block);
    }
    let right = |row: usize| {
        Lanes::splat((0..size * frames).map(|column| entry(row, column) * column as f32).sum())
    };
    let mut values = vec![Lanes::default(); size];
    values.extend((0..size * frames).map(right));
    substitute(&blocks, &mut values, size);
    assert!(
        values[size..].iter().enumerate().all(|(want, got)| (got.0[3] - want as f32).abs() < 1e-4)
    );
}
