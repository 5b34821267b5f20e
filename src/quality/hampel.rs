//! A step of a path among the steps around it: the window of a Hampel filter, for eight paths.

use crate::math::lanes::{Lanes, Lanes3};

/// The window, in frame-to-frame steps. A spike corrupts two, which is a minority.
pub(super) const WINDOW: usize = 5;

pub(super) struct Window<'a> {
    steps: [Lanes3; WINDOW],
    /// The place of the step that it is about: the middle, but for the two at each end of a clip.
    pub(super) own: usize,
    /// The point before the first step, and the one after each.
    at: &'a [Lanes3],
}

impl<'a> Window<'a> {
    /// About the step into `frame`. The paths are longer than [`WINDOW`].
    #[inline(always)]
    pub(super) fn of(paths: &'a [Lanes3], frame: usize) -> Self {
        let first = (frame - 1).saturating_sub(WINDOW / 2).min(paths.len() - 1 - WINDOW);
        let at = &paths[first..=first + WINDOW];
        let steps = [at[1] - at[0], at[2] - at[1], at[3] - at[2], at[4] - at[3], at[5] - at[4]];
        Self { steps, own: frame - 1 - first, at }
    }

    /// One of the steps. An index into them would keep them all out of registers.
    #[inline(always)]
    pub(super) fn step(&self, place: usize) -> Lanes3 {
        self.at[place + 1] - self.at[place]
    }

    /// The median step on each axis.
    #[inline(always)]
    pub(super) fn median(&self) -> Lanes3 {
        let mut usual = Lanes3::default();
        let [a, b, c, d, e] = self.steps;
        for (axis, usual) in usual.0.iter_mut().enumerate() {
            *usual = median([a.0[axis], b.0[axis], c.0[axis], d.0[axis], e.0[axis]]);
        }
        usual
    }

    /// The steps' median distance from the `usual` one.
    #[inline(always)]
    pub(super) fn deviation(&self, usual: Lanes3) -> Lanes {
        let mut squares = [Lanes::default(); WINDOW];
        for (square, step) in squares.iter_mut().zip(self.steps) {
            *square = (step - usual).norm_squared();
        }
        median(squares).sqrt()
    }
}

/// Neither the least nor the greatest of the first four can be the median of five.
#[inline(always)]
fn median([a, b, c, d, e]: [Lanes; WINDOW]) -> Lanes {
    let (one, other) = (a.min(b).max(c.min(d)), a.max(b).min(c.max(d)));
    e.min(one).max(e.max(one).min(other))
}

#[test]
fn the_median_is_the_middle_of_any_five_values() {
    for number in 0..5_usize.pow(5) {
        let mut values: [usize; WINDOW] =
            std::array::from_fn(|i| number / 5_usize.pow(i as u32) % 5);
        let got = median(values.map(|value| Lanes::splat(value as f32)));
        values.sort_unstable();
        assert_eq!(got.0[0], values[2] as f32, "{number}");
    }
}
