//! How a source file's space differs from metres and Y up.

use std::f32::consts::FRAC_1_SQRT_2;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::math::{Quat, Vec3, from_wxyz};

/// The axis that points up in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Up {
    #[default]
    Y,
    Z,
    NegativeY,
    NegativeZ,
    X,
    NegativeX,
}

impl Up {
    const NAMES: [(Self, &str); 6] = [
        (Self::Y, "+y"),
        (Self::Z, "+z"),
        (Self::NegativeY, "-y"),
        (Self::NegativeZ, "-z"),
        (Self::X, "+x"),
        (Self::NegativeX, "-x"),
    ];

    /// The turn that brings this axis to +Y.
    pub(crate) fn to_y_up(self) -> Quat {
        const HALF: f32 = FRAC_1_SQRT_2;
        from_wxyz(match self {
            Self::Y => [1.0, 0.0, 0.0, 0.0],
            Self::Z => [HALF, -HALF, 0.0, 0.0],
            Self::NegativeY => [0.0, 1.0, 0.0, 0.0],
            Self::NegativeZ => [HALF, HALF, 0.0, 0.0],
            Self::X => [HALF, 0.0, 0.0, HALF],
            Self::NegativeX => [HALF, 0.0, 0.0, -HALF],
        })
    }

    /// A source's vector under [`Up::to_y_up`], with no rounding.
    pub(crate) fn turn(self, v: Vec3) -> Vec3 {
        match self {
            Self::Y => v,
            Self::Z => Vec3::new(v.x, v.z, -v.y),
            Self::NegativeY => Vec3::new(v.x, -v.y, -v.z),
            Self::NegativeZ => Vec3::new(v.x, -v.z, v.y),
            Self::X => Vec3::new(-v.y, v.x, v.z),
            Self::NegativeX => Vec3::new(v.y, -v.x, v.z),
        }
    }

    /// The inverse of [`Up::turn`]: four quarter turns, like four half turns, change nothing.
    pub(crate) fn turn_back(self, v: Vec3) -> Vec3 {
        self.turn(self.turn(self.turn(v)))
    }
}

impl fmt::Display for Up {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for Up {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wanted = text.trim().to_ascii_lowercase();
        let known = Self::NAMES.iter().find(|(_, name)| {
            *name == wanted || name.strip_prefix('+').is_some_and(|bare| bare == wanted)
        });
        known
            .map(|&(up, _)| up)
            .ok_or_else(|| format!("{text:?} is not an axis; use \"y\" or \"z\""))
    }
}

impl TryFrom<String> for Up {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Up> for String {
    fn from(up: Up) -> Self {
        up.to_string()
    }
}

/// A source file's unit of length. Settings give it by name or as a number of metres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "serde_json::Value", into = "f64")]
pub(crate) struct Unit(f64);

impl Unit {
    pub(crate) const METRE: Self = Self(1.0);
    pub(crate) const CENTIMETRE: Self = Self(0.01);

    /// The units that occur in real files: the unit, its short name and its name in a sentence.
    pub(crate) const KNOWN: [(Self, &str, &str); 6] = [
        (Self::METRE, "m", "metres"),
        (Self(0.1), "dm", "decimetres"),
        (Self(0.056444), "cmu", "CMU units"),
        (Self(0.0254), "in", "inches"),
        (Self::CENTIMETRE, "cm", "centimetres"),
        (Self(0.001), "mm", "millimetres"),
    ];

    /// `None` unless `metres` is a length that float32 positions can be scaled by.
    pub(crate) fn new(metres: f64) -> Option<Self> {
        (1e-9..=1e9).contains(&metres).then_some(Self(metres))
    }

    pub(crate) fn metres(self) -> f64 {
        self.0
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::KNOWN.iter().find(|(unit, ..)| unit == self) {
            Some((.., name)) => f.write_str(name),
            None => write!(f, "units of {} m", self.0),
        }
    }
}

impl FromStr for Unit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wanted = text.trim().to_ascii_lowercase().replace("meter", "metre");
        let is_named = |short: &str, long: &str| {
            wanted == short
                || (wanted.len() > 3 && long.starts_with(&wanted) && long.len() - wanted.len() <= 2)
        };
        let named = Self::KNOWN.iter().find(|(_, short, long)| is_named(short, long));
        named.map(|&(unit, ..)| unit).or_else(|| Self::new(wanted.parse().ok()?)).ok_or_else(|| {
            format!("{text} is not a unit; use m, dm, cm, mm, in, cmu, or the metres in one unit")
        })
    }
}

impl TryFrom<serde_json::Value> for Unit {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl From<Unit> for f64 {
    fn from(unit: Unit) -> Self {
        unit.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_axis_is_turned_to_y_by_its_quaternion_and_its_exact_twin() {
        let axes = [Vec3::y(), Vec3::z(), -Vec3::y(), -Vec3::z(), Vec3::x(), -Vec3::x()];
        let v = Vec3::new(1.0, 2.0, 3.0);
        for ((up, name), axis) in Up::NAMES.into_iter().zip(axes) {
            assert_eq!(up.turn(axis), Vec3::y());
            assert!((up.to_y_up() * v - up.turn(v)).norm() < 1e-5, "{name}");
            assert_eq!(up.turn_back(up.turn(v)), v);
            assert_eq!((up.to_string().as_str(), name.parse()), (name, Ok(up)));
        }
    }

    #[test]
    fn units_are_read_by_name_or_number() {
        for (text, metres) in [("cm", 0.01), ("Meters", 1.0), ("inch", 0.0254), ("0.5", 0.5)] {
            assert_eq!(text.parse().map(Unit::metres), Ok(metres));
        }
        for text in ["0", "-1", "nan", "furlong", ""] {
            assert!(text.parse::<Unit>().is_err(), "{text}");
        }
    }
}
