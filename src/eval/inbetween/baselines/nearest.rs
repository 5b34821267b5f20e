//! Exact nearest neighbours by a linear scan that gives up early on distant rows.

use multiversion::multiversion;

use crate::math::lanes::{LANES, Lanes};

/// Columns summed between two looks at whether a block is already too far.
const COLUMNS_PER_LOOK: usize = 12;

/// Rows of equal width, stored eight to a block so that one pass measures eight distances.
/// The scan is quickest when the columns that vary most come first.
pub(super) struct Table {
    width: usize,
    rows: usize,
    blocks: Vec<Lanes>,
}

impl Table {
    pub(super) fn with_capacity(width: usize, rows: usize) -> Self {
        Self { width, rows: 0, blocks: Vec::with_capacity(rows.div_ceil(LANES) * width) }
    }

    pub(super) fn push(&mut self, row: &[f32]) {
        let (start, lane) = (self.rows / LANES * self.width, self.rows % LANES);
        // Unused lanes are infinitely far from everything.
        self.blocks.resize(start + self.width, Lanes::splat(f32::INFINITY));
        for (column, &value) in self.blocks[start..].iter_mut().zip(row) {
            column.0[lane] = value;
        }
        self.rows += 1;
    }

    /// Up to `count` rows at a finite Euclidean distance, nearest first. The earlier row wins a tie.
    pub(super) fn nearest(&self, query: &[f32], count: usize) -> Vec<usize> {
        scan(&self.blocks, query, count).into_iter().map(|(_, row)| row).collect()
    }
}

#[multiversion(targets("x86_64+avx+avx2"))]
fn scan(blocks: &[Lanes], query: &[f32], count: usize) -> Vec<(f32, usize)> {
    let mut best: Vec<(f32, usize)> = Vec::with_capacity(count + 1);
    let mut limit = f32::INFINITY;
    'blocks: for (index, block) in blocks.chunks_exact(query.len()).enumerate() {
        let mut squares = Lanes::default();
        for (columns, values) in block.chunks(COLUMNS_PER_LOOK).zip(query.chunks(COLUMNS_PER_LOOK))
        {
            for (&column, &value) in columns.iter().zip(values) {
                let difference = column - Lanes::splat(value);
                squares += difference * difference;
            }
            if !squares.0.iter().fold(false, |near, &square| near | (square < limit)) {
                continue 'blocks;
            }
        }
        for (lane, square) in squares.0.into_iter().enumerate() {
            if square < limit {
                let place = best.partition_point(|&(other, _)| other <= square);
                best.insert(place, (square, index * LANES + lane));
                best.truncate(count);
                limit = best.get(count - 1).map_or(f32::INFINITY, |&(furthest, _)| furthest);
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scan_matches_a_full_sort_with_ties_and_any_number_of_rows() {
        let width = 2 * COLUMNS_PER_LOOK + 5;
        // Small whole numbers that repeat every 31 rows: exact distances, and many ties.
        let row =
            |i: usize| -> Vec<f32> { (0..width).map(|j| (i * (j * j + 3) % 31) as f32).collect() };
        let query: Vec<f32> = (0..width).map(|j| (j * 7 % 31) as f32).collect();
        for rows in [0, 3, 8, 203] {
            let mut table = Table::with_capacity(width, rows);
            (0..rows).for_each(|i| table.push(&row(i)));
            let mut sorted: Vec<usize> = (0..rows).collect();
            sorted.sort_by_key(|&i| {
                row(i).iter().zip(&query).map(|(a, b)| ((a - b) * (a - b)) as u32).sum::<u32>()
            });
            sorted.truncate(10);
            assert_eq!(table.nearest(&query, 10), sorted);
        }
    }
}
