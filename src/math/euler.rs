//! Euler angles.

use std::fmt;
use std::str::FromStr;

use multiversion::multiversion;

use super::lanes::{LANES, Lanes};
use super::{Quat, from_wxyz};

/// Degrees. Up to here, range reduction by multiples of 180 is exact in float32.
const MAX_ANGLE: f32 = 4_000_000.0;

/// Adding this rounds a float32 to the nearest integer, which ends up in its lowest bits.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

/// Within about this many radians of gimbal lock, rounding decides how a float32 rotation is
/// shared between its first and last angles.
const GIMBAL_LOCK: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    X,
    Y,
    Z,
}

/// Three different axes in the order that BVH lists them: `ZXY` is the product Rz · Rx · Ry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RotationOrder([Axis; 3]);

impl RotationOrder {
    /// `None` if an axis repeats.
    pub(crate) fn new(axes: [Axis; 3]) -> Option<Self> {
        let [a, b, c] = axes;
        (a != b && b != c && a != c).then_some(Self(axes))
    }

    pub(crate) fn axes(self) -> [Axis; 3] {
        self.0
    }
}

impl Default for RotationOrder {
    /// The order of the original Biovision files, which every importer accepts.
    fn default() -> Self {
        Self([Axis::Z, Axis::X, Axis::Y])
    }
}

impl fmt::Display for RotationOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|axis| write!(f, "{axis:?}"))
    }
}

impl FromStr for RotationOrder {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let axis = |letter: u8| match letter.to_ascii_uppercase() {
            b'X' => Some(Axis::X),
            b'Y' => Some(Axis::Y),
            b'Z' => Some(Axis::Z),
            _ => None,
        };
        let order = || {
            let [a, b, c] = text.as_bytes().try_into().ok()?;
            Self::new([axis(a)?, axis(b)?, axis(c)?])
        };
        order().ok_or_else(|| format!("{text:?} is not a rotation order such as \"ZXY\""))
    }
}

/// One Euler angle of a joint: its axis, and the column of a table that holds it in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Turn {
    pub(crate) axis: Axis,
    pub(crate) column: usize,
}

/// For each row of `table` and each of `joints`, the product of the joint's turns in their order.
///
/// The sign is that of the plain product of half-angle quaternions. An angle that is not finite
/// gives NaN. `rotations` is frame-major, with a frame for each row of `width` values.
#[multiversion(targets("x86_64+avx+avx2"))]
pub(crate) fn from_euler(
    table: &[f32],
    width: usize,
    joints: &[Vec<Turn>],
    rotations: &mut [Quat],
) {
    from_euler_in_lanes(table, width, joints, rotations);
}

#[inline(always)]
fn from_euler_in_lanes(table: &[f32], width: usize, joints: &[Vec<Turn>], rotations: &mut [Quat]) {
    let rows = rotations.len() / joints.len();
    for (block, rotations) in rotations.chunks_mut(LANES * joints.len()).enumerate() {
        let starts = Lanes::row_starts(block * LANES, rows, width);
        let filled = LANES.min(rows - block * LANES);
        for (joint, turns) in joints.iter().enumerate() {
            let mut q = [Lanes::splat(1.0), Lanes::default(), Lanes::default(), Lanes::default()];
            for turn in turns {
                let degrees = Lanes::from_fn(|lane| table[starts[lane] + turn.column]);
                q = turned(q, turn.axis, half_sin_cos(degrees));
            }
            let [w, x, y, z] = q;
            for lane in 0..filled {
                rotations[lane * joints.len() + joint] =
                    from_wxyz([w.0[lane], x.0[lane], y.0[lane], z.0[lane]]);
            }
        }
    }
}

/// `q`, as `w x y z`, times the turn about `axis` whose half angle has this sine and cosine.
#[inline(always)]
fn turned([w, x, y, z]: [Lanes; 4], axis: Axis, (s, c): (Lanes, Lanes)) -> [Lanes; 4] {
    match axis {
        Axis::X => [w * c - x * s, x * c + w * s, y * c + z * s, z * c - y * s],
        Axis::Y => [w * c - y * s, x * c - z * s, y * c + w * s, z * c + x * s],
        Axis::Z => [w * c - z * s, x * c + y * s, y * c - x * s, z * c + w * s],
    }
}

/// The sine and cosine of half of each angle.
#[inline(always)]
fn half_sin_cos(mut degrees: Lanes) -> (Lanes, Lanes) {
    let splat = Lanes::splat;
    if degrees.0.iter().fold(false, |any, angle| any | (angle.abs() > MAX_ANGLE)) {
        degrees = without_double_turns(degrees);
    }
    // Range reduction is exact in degrees, so an angle of many revolutions stays accurate.
    let rounded = degrees * splat(1.0 / 180.0) + splat(ROUNDER);
    let x = (degrees - (rounded - splat(ROUNDER)) * splat(180.0)) * splat(0.5_f32.to_radians());

    // Taylor series, whose next terms are below float32 rounding for |x| up to a quarter of pi.
    let square = x * x;
    let sin = splat(-1.0 / 5040.0) + square * splat(1.0 / 362_880.0);
    let sin = x + x * square * (splat(-1.0 / 6.0) + square * (splat(1.0 / 120.0) + square * sin));
    let cos = splat(1.0 / 24.0) + square * (splat(-1.0 / 720.0) + square * splat(1.0 / 40320.0));
    let cos = splat(1.0) + square * (splat(-0.5) + square * cos);
    (in_quadrant(sin, cos, rounded, 0), in_quadrant(sin, cos, rounded, 1))
}

/// The sine of the reduced angle plus `ahead` quadrants, plus the quadrants in `rounded`.
#[inline(always)]
fn in_quadrant(sin: Lanes, cos: Lanes, rounded: Lanes, ahead: u32) -> Lanes {
    Lanes::from_fn(|lane| {
        let quadrant = rounded.0[lane].to_bits().wrapping_add(ahead);
        let odd = (quadrant & 1).wrapping_neg();
        let size = (sin.0[lane].to_bits() & !odd) | (cos.0[lane].to_bits() & odd);
        f32::from_bits(size ^ ((quadrant & 2) << 30))
    })
}

/// A quaternion repeats after two whole turns.
#[cold]
fn without_double_turns(degrees: Lanes) -> Lanes {
    Lanes::from_fn(|lane| libm::fmodf(degrees.0[lane], 720.0))
}

/// The angles of `q` in degrees, listed as in `order`.
///
/// Among equivalent angles, picks those nearest to `previous`. Without it, the middle angle is
/// within 90 degrees of zero and the others within 180.
pub(crate) fn to_euler(q: &Quat, order: RotationOrder, previous: Option<[f64; 3]>) -> [f64; 3] {
    let [i, j, k] = order.axes().map(|axis| axis as usize);
    // Reversing its middle axis makes any order that is not a cycle of XYZ into one.
    let handedness = if (i + 1) % 3 == j { 1.0 } else { -1.0 };
    let [w, x, y, z] = [q.w, q.coords[i], q.coords[j], q.coords[k]].map(f64::from);
    let y = y * handedness;

    // For XYZ, these two points lie at half the sum and half the difference of the outer angles,
    // and the ratio of their lengths gives the middle one. No step loses accuracy near the lock.
    let near = previous.unwrap_or_default();
    let degrees = |y: f64, x: f64| libm::atan2(y, x).to_degrees();
    let polar = |x: f64, y: f64, if_locked: f64| {
        let length = (x * x + y * y).sqrt();
        (length, if length < GIMBAL_LOCK { if_locked / 2.0 } else { degrees(y, x) })
    };
    let (plus, half_sum) = polar(w + y, x + z, near[0] + near[2]);
    let (minus, half_difference) = polar(w - y, x - z, near[0] - near[2]);
    let (first, last) = (half_sum + half_difference, half_sum - half_difference);
    let middle = (2.0 * degrees(plus, minus) - 90.0) * handedness;

    let unwrapped = |angles: [f64; 3]| -> [f64; 3] {
        std::array::from_fn(|n| angles[n] + 360.0 * ((near[n] - angles[n]) / 360.0).round())
    };
    let distance = |angles: [f64; 3]| (0..3).map(|n| (angles[n] - near[n]).abs()).sum::<f64>();
    let usual = unwrapped([first, middle, last]);
    let other = unwrapped([first + 180.0, 180.0 - middle, last + 180.0]);
    if previous.is_some() && distance(other) < distance(usual) { other } else { usual }
}

#[cfg(test)]
mod tests;
