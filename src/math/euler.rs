//! Euler angles.

use std::fmt;
use std::str::FromStr;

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
