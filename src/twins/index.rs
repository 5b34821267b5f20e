//! A grid over the shapes of landmarks, with multi-probe lookup.

use std::collections::HashMap;

use super::landmarks::Landmark;

/// The 12 terms of a shape, and the logarithm of its size.
const AXES: usize = 13;
/// The width of a cell along a term of a unit shape.
const CELL: f32 = 0.25;
/// A lookup also tries the next cell along each axis on which it is this near a wall, in cells,
const NEAR_WALL: f32 = 0.17;
/// but along no more axes than this.
const MAX_WALLS: usize = 5;
/// Entries of one cell that a lookup is given, the latest first. It bounds the work on a very common
/// shape; a take's other landmarks still find it.
const MAX_PER_CELL: usize = 24;
/// An entry's place is stored in this many steps to a cell.
const STEPS: f32 = 16.0;
/// In cells. Most entries of a crowded cell are further than this from a lookup, and passing over
/// them spares reading their signatures. The landmarks of one take lie much nearer.
const FARTHEST: f32 = 0.8;

#[derive(Default)]
pub(super) struct Index {
    /// Each cell's latest entry.
    heads: HashMap<u32, u32>,
    entries: Vec<Entry>,
}

struct Entry {
    clip: u32,
    time: f32,
    place: [i8; AXES],
    /// The cell's previous entry, or this one if there is none.
    previous: u32,
}

impl Index {
    pub(super) fn insert(&mut self, landmark: &Landmark, clip: usize) {
        let own = self.entries.len() as u32;
        let place = coordinates(landmark);
        let previous = self.heads.insert(hash(landmark, cell_at(place)), own).unwrap_or(own);
        let (clip, place) = (clip as u32, in_steps(place));
        self.entries.push(Entry { clip, time: landmark.time, place, previous });
    }

    /// The clip and time of landmarks with a similar shape.
    pub(super) fn near(&self, landmark: &Landmark) -> impl Iterator<Item = (usize, f32)> {
        let place = coordinates(landmark);
        let (home, own) = (cell_at(place), in_steps(place));
        let lean = |axis: usize| place[axis] - f32::from(home[axis]);
        let mut axes: [usize; AXES] = std::array::from_fn(|axis| axis);
        axes.sort_by(|&a, &b| lean(b).abs().total_cmp(&lean(a).abs()));
        let steps = axes.map(|axis| (axis, lean(axis).signum() as i8));
        let is_near = |&&axis: &&usize| lean(axis).abs() > 0.5 - NEAR_WALL;
        let walls = axes.iter().take(MAX_WALLS).take_while(is_near).count();
        (0..1 << walls).flat_map(move |crossed: usize| {
            let mut cell = home;
            for (bit, &(axis, step)) in steps[..walls].iter().enumerate() {
                cell[axis] += step * (crossed >> bit & 1) as i8;
            }
            self.in_cell(hash(landmark, cell), own)
        })
    }

    /// Those that are near `place`.
    fn in_cell(&self, cell: u32, place: [i8; AXES]) -> impl Iterator<Item = (usize, f32)> {
        let previous = |&at: &u32| Some(self.entries[at as usize].previous).filter(|&to| to != at);
        let chain = std::iter::successors(self.heads.get(&cell).copied(), previous);
        let entries = chain.take(MAX_PER_CELL).map(|at| &self.entries[at as usize]);
        let is_near = move |entry: &&Entry| {
            let squares =
                entry.place.iter().zip(place).map(|(&a, b)| u32::from(a.abs_diff(b)).pow(2));
            squares.sum::<u32>() as f32 <= (FARTHEST * STEPS) * (FARTHEST * STEPS)
        };
        entries.filter(is_near).map(|entry| (entry.clip as usize, entry.time))
    }
}

/// In cells, whose centres are whole numbers.
fn coordinates(landmark: &Landmark) -> [f32; AXES] {
    let octaves = libm::log2f(landmark.variation);
    std::array::from_fn(|axis| landmark.shape.get(axis).map_or(octaves, |term| term / CELL))
}

fn in_steps(place: [f32; AXES]) -> [i8; AXES] {
    place.map(|value| (value * STEPS).round() as i8)
}

fn cell_at(place: [f32; AXES]) -> [i8; AXES] {
    // Truncating a positive number rounds without a call to the maths library.
    place.map(|value| ((value + 64.5) as i32 - 64) as i8)
}

fn hash(landmark: &Landmark, cell: [i8; AXES]) -> u32 {
    let kind = landmark.limbs as u64 + 2 * landmark.reach as u64;
    twox_hash::XxHash3_64::oneshot_with_seed(kind, bytemuck::cast_slice(&cell)) as u32
}
