//! Euler angles.

use std::fmt;
use std::str::FromStr;

use super::Quat;
use super::lanes::{LANES, Lanes, for_blocks};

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

/// For each row of `table` and each of `joints`, adds the product of the joint's turns in their
/// order to `rotations`. A row has `width` values.
///
/// The sign is that of the plain product of half-angle quaternions. An angle that is not finite
/// gives NaN.
pub(crate) fn from_euler(
    table: &[f32],
    width: usize,
    joints: &[Vec<Turn>],
    rotations: &mut Vec<Quat>,
) {
    let mut degrees = vec![[0.0; LANES]; width];
    let (mut sines, mut cosines) = (degrees.clone(), degrees.clone());
    let mut frames = vec![Quat::identity(); LANES * joints.len()];
    for_blocks(
        table.len() / width,
        #[inline(always)]
        |block| {
            block.columns(table, &mut degrees);
            half_sin_cos(
                degrees.as_flattened_mut(),
                sines.as_flattened_mut(),
                cosines.as_flattened_mut(),
            );
            let half = |turn: &Turn| (Lanes(sines[turn.column]), Lanes(cosines[turn.column]));
            for (joint, turns) in joints.iter().enumerate() {
                let zero = Lanes::default();
                let mut q = [Lanes::splat(1.0), zero, zero, zero];
                if let [first, others @ ..] = &turns[..] {
                    let (sin, cos) = half(first);
                    q = match first.axis {
                        Axis::X => [cos, sin, zero, zero],
                        Axis::Y => [cos, zero, sin, zero],
                        Axis::Z => [cos, zero, zero, sin],
                    };
                    for turn in others {
                        q = turned(q, turn.axis, half(turn));
                    }
                }
                let [w, x, y, z] = q;
                for (lane, xyzw) in Lanes::scatter([x, y, z, w]).into_iter().enumerate() {
                    frames[lane * joints.len() + joint] = bytemuck::cast(xyzw);
                }
            }
            rotations.extend_from_slice(&frames[..block.filled() * joints.len()]);
        },
    );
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
fn half_sin_cos(degrees: &mut [f32], sines: &mut [f32], cosines: &mut [f32]) {
    if degrees.iter().fold(false, |any, angle| any | (angle.abs() > MAX_ANGLE)) {
        // A quaternion repeats after two whole turns.
        let large = degrees.iter_mut().filter(|angle| angle.abs() > MAX_ANGLE);
        large.for_each(|angle| *angle = libm::fmodf(*angle, 720.0));
    }
    for ((degrees, sine), cosine) in degrees.iter().zip(sines).zip(cosines) {
        // Range reduction is exact in degrees, so an angle of many revolutions stays accurate.
        let rounded = degrees * (1.0 / 180.0) + ROUNDER;
        let x = (degrees - (rounded - ROUNDER) * 180.0) * 0.5_f32.to_radians();

        // Taylor series, whose next terms are below float32 rounding for |x| up to a quarter of pi.
        let square = x * x;
        let sin = -1.0 / 5040.0 + square * (1.0 / 362_880.0);
        let sin = x + x * square * (-1.0 / 6.0 + square * (1.0 / 120.0 + square * sin));
        let cos = 1.0 / 24.0 + square * (-1.0 / 720.0 + square * (1.0 / 40320.0));
        let cos = 1.0 + square * (-0.5 + square * cos);
        let quadrant = rounded.to_bits();
        *sine = in_quadrant(sin, cos, quadrant);
        *cosine = in_quadrant(sin, cos, quadrant.wrapping_add(1));
    }
}

/// The sine of the reduced angle plus `quadrant` right angles.
#[inline(always)]
fn in_quadrant(sin: f32, cos: f32, quadrant: u32) -> f32 {
    let size = if quadrant & 1 == 0 { sin } else { cos };
    f32::from_bits(size.to_bits() ^ ((quadrant & 2) << 30))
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
