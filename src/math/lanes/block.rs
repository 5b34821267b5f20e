//! Running a kernel over a clip, eight frames at a time.

use multiversion::multiversion;

use super::{LANES, Lanes, Lanes3, LanesQuat};
use crate::math::{Quat, Vec3};

/// Runs `kernel` with this processor's vector instructions. Mark it `#[inline(always)]`, or it is
/// compiled only for the oldest processor.
#[inline(always)]
pub(crate) fn vectorised<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(test)]
    if IS_PLAIN.get() {
        return kernel();
    }
    dispatched(kernel)
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx+avx2"))]
fn dispatched<T>(kernel: impl FnOnce() -> T) -> T {
    kernel()
}

/// As [`vectorised`], for each block of `frames` frames.
#[inline(always)]
pub(crate) fn for_blocks(frames: usize, mut kernel: impl FnMut(Block)) {
    vectorised(
        #[inline(always)]
        || {
            for index in 0..Block::count(frames) {
                kernel(Block { index, last: frames - 1 });
            }
        },
    );
}

/// As [`for_blocks`], for a kernel that gives a value for each frame.
#[inline(always)]
pub(crate) fn map_blocks<T: Copy>(
    frames: usize,
    mut kernel: impl FnMut(Block) -> [T; LANES],
) -> Vec<T> {
    let mut track = Vec::with_capacity(frames);
    for_blocks(
        frames,
        #[inline(always)]
        |block| block.push(&mut track, kernel(block)),
    );
    track
}

#[cfg(test)]
thread_local! {
    static IS_PLAIN: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Does `work` as the oldest processor would.
#[cfg(test)]
pub(crate) fn plainly<T>(work: impl FnOnce() -> T) -> T {
    IS_PLAIN.set(true);
    let result = work();
    IS_PLAIN.set(false);
    result
}

/// Eight frames in a row. Lanes past the clip's end repeat its last frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    /// Its place among the blocks.
    pub(crate) index: usize,
    last: usize,
}

impl Block {
    /// How many blocks hold `frames` frames.
    pub(crate) fn count(frames: usize) -> usize {
        frames.div_ceil(LANES)
    }

    #[inline(always)]
    pub(crate) fn frame(self, lane: usize) -> usize {
        (self.index * LANES + lane).min(self.last)
    }

    /// How many lanes hold a frame of their own.
    #[inline(always)]
    pub(crate) fn filled(self) -> usize {
        LANES.min(self.last + 1 - self.index * LANES)
    }

    #[inline(always)]
    pub(crate) fn values(self, track: &[f32]) -> Lanes {
        match track[self.index * LANES..].first_chunk() {
            Some(&values) => Lanes(values),
            None => Lanes::from_fn(|lane| track[self.frame(lane)]),
        }
    }

    /// Each column of a table with a row for each frame.
    #[inline(always)]
    pub(crate) fn columns(self, table: &[f32], columns: &mut [[f32; LANES]]) {
        let width = columns.len();
        let mut rows = [&[][..]; LANES];
        for (lane, row) in rows.iter_mut().enumerate() {
            *row = &table[self.frame(lane) * width..][..width];
        }
        let (fours, rest) = columns.as_chunks_mut::<4>();
        for (index, four) in fours.iter_mut().enumerate() {
            let [a, b, c, d] = Lanes::gather(|lane| rows[lane].as_chunks::<4>().0[index]);
            *four = [a.0, b.0, c.0, d.0];
        }
        for (index, column) in (4 * fours.len()..).zip(rest) {
            *column = Lanes::from_fn(|lane| rows[lane][index]).0;
        }
    }

    #[inline(always)]
    pub(crate) fn vectors(self, of_frame: impl Fn(usize) -> Vec3) -> Lanes3 {
        Lanes3::from_fn(|lane| of_frame(self.frame(lane)))
    }

    #[inline(always)]
    pub(crate) fn rotations(self, of_frame: impl Fn(usize) -> Quat) -> LanesQuat {
        LanesQuat::from_fn(|lane| of_frame(self.frame(lane)))
    }

    /// Writes this block's frames to every `stride`-th place of `track`.
    #[inline(always)]
    pub(crate) fn store<T: Copy>(self, track: &mut [T], stride: usize, values: [T; LANES]) {
        let track = &mut track[self.index * LANES * stride..];
        for (lane, value) in values.into_iter().enumerate() {
            if let Some(place) = track.get_mut(lane * stride) {
                *place = value;
            }
        }
    }

    /// Adds this block's frames to a track.
    #[inline(always)]
    pub(crate) fn push<T: Copy>(self, track: &mut Vec<T>, values: [T; LANES]) {
        if self.filled() == LANES {
            track.extend_from_slice(&values);
        } else {
            track.extend_from_slice(&values[..self.filled()]);
        }
    }
}
