//! Trigonometry in lanes, by polynomials. All angles are in radians, and within 1e-6.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::Lanes;

/// `acos(x) / sqrt(1 - x)` from 0 to 1, highest power first: Abramowitz and Stegun, 4.4.46.
const ACOS: [f64; 8] = [
    -0.001_262_491_1,
    0.006_670_090_1,
    -0.017_088_125_6,
    0.030_891_881_0,
    -0.050_174_304_6,
    0.088_978_987_4,
    -0.214_598_801_6,
    1.570_796_305_0,
];

/// `atan(x) / x` from 0 to 1, in powers of x²: the same, 4.4.49.
const ATAN: [f64; 9] = [
    0.002_866_225_7,
    -0.016_165_736_7,
    0.042_909_613_8,
    -0.075_289_640_0,
    0.106_562_639_3,
    -0.142_088_994_4,
    0.199_935_508_5,
    -0.333_331_452_8,
    1.0,
];

impl Lanes {
    /// The sine and cosine of half the angle, once that is within half a turn of 0.
    #[inline(always)]
    pub(super) fn half_sin_cos(self) -> (Self, Self) {
        // Adding this rounds to a whole number.
        let whole = Self::splat(12_582_912.0);
        let half = (self - ((self * (1.0 / TAU) + whole) - whole) * TAU) * 0.5;
        let (square, one) = (half * half, Self::splat(1.0));
        let (mut sin, mut cos) = (one, one);
        for (odd, even) in
            [(156.0, 132.0), (110.0, 90.0), (72.0, 56.0), (42.0, 30.0), (20.0, 12.0), (6.0, 2.0)]
        {
            (sin, cos) = (one - sin * square * (1.0 / odd), one - cos * square * (1.0 / even));
        }
        (sin * half, cos)
    }

    /// The sine, and one less the cosine, for a few turns.
    #[inline(always)]
    pub(crate) fn sin_versin(self) -> (Self, Self) {
        let (sin, cos) = self.half_sin_cos();
        (sin * cos * 2.0, sin * sin * 2.0)
    }

    /// Of a cosine from -1 to 1.
    #[inline(always)]
    pub(crate) fn acos(self) -> Self {
        let size = self.abs();
        let acute = (1.0 - size).sqrt() * size.polynomial(&ACOS);
        (PI - acute).or_outside(Self::default().is_over(self), acute)
    }

    /// The angle of the point (`x`, `self`), and 0 at the origin.
    #[inline(always)]
    pub(crate) fn atan2(self, x: Self) -> Self {
        let (rise, run, zero) = (self.abs(), x.abs(), Self::default());
        let slope = rise.min(run) / rise.max(run).max(Self::splat(f32::MIN_POSITIVE));
        let shallow = slope * (slope * slope).polynomial(&ATAN);
        let acute = (FRAC_PI_2 - shallow).or_outside(rise.is_over(run), shallow);
        let size = (PI - acute).or_outside(zero.is_over(x), acute);
        (-size).or_outside(zero.is_over(self), size)
    }

    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        let mut sum = Self::splat(coefficients[0] as f32);
        for &coefficient in &coefficients[1..] {
            sum = sum * self + coefficient as f32;
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sines_are_those_of_the_library() {
        for step in -2000..2000 {
            let radians = 0.007 * step as f32;
            let (sin, versin) = Lanes::splat(radians).sin_versin();
            assert!((sin.0[0] - libm::sinf(radians)).abs() < 2e-6, "{radians}");
            assert!((1.0 - versin.0[7] - libm::cosf(radians)).abs() < 2e-6, "{radians}");
        }
    }

    #[test]
    fn angles_are_those_of_the_library() {
        for step in -1000..=1000 {
            let value = step as f32 / 1000.0;
            assert!((Lanes::splat(value).acos().0[3] - libm::acosf(value)).abs() < 1e-6, "{value}");
            for x in [-2.0, -0.3, 0.0, 1e-3, 0.5] {
                let got = Lanes::splat(value).atan2(Lanes::splat(x)).0[5];
                assert!((got - libm::atan2f(value, x)).abs() < 1e-6, "{value} over {x}");
            }
        }
    }
}
