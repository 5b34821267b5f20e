//! The keys of a scene. Each number is checked by its type, so that a fault is reported at its line.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::math::Vec3;
use crate::motion::{Unit, Up};

/// From the origin. Out there, a float32 counts in steps of 8 mm.
pub(super) const FURTHEST_M: f64 = 100_000.0;
const SHORTEST_M: f64 = 0.0001;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Description {
    pub(super) plane: Vec<Plane>,
    pub(super) r#box: Vec<Cuboid>,
    pub(super) sphere: Vec<Sphere>,
    pub(super) capsule: Vec<Capsule>,
    pub(super) height_field: Vec<HeightField>,
    pub(super) mesh: Vec<Mesh>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Plane {
    pub(super) point: Point,
    pub(super) normal: Point,
}

impl Default for Plane {
    fn default() -> Self {
        Self { point: Point::default(), normal: Point([0.0, 1.0, 0.0]) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Cuboid {
    pub(super) center: Point,
    pub(super) size: [Length; 3],
    #[serde(default)]
    pub(super) rotation_deg: Point,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sphere {
    pub(super) center: Point,
    pub(super) radius: Length,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Capsule {
    pub(super) start: Point,
    pub(super) end: Point,
    pub(super) radius: Length,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HeightField {
    pub(super) path: PathBuf,
    #[serde(default)]
    pub(super) origin: Point,
    pub(super) cell_m: Length,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Mesh {
    pub(super) path: PathBuf,
    #[serde(default = "metre")]
    pub(super) unit: Unit,
    #[serde(default)]
    pub(super) up: Up,
}

fn metre() -> Unit {
    Unit::METRE
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub(super) struct Point([f64; 3]);

impl Point {
    pub(super) fn vector(self) -> Vec3 {
        self.0.map(|value| value as f32).into()
    }
}

impl TryFrom<Vec<f64>> for Point {
    type Error = String;

    fn try_from(values: Vec<f64>) -> Result<Self, String> {
        if let Some(far) = values.iter().find(|value| !(0.0..=FURTHEST_M).contains(&value.abs())) {
            return Err(format!("must be from -{FURTHEST_M} to {FURTHEST_M}, not {far:?}"));
        }
        let count = values.len();
        values
            .try_into()
            .map(Self)
            .map_err(|_| format!("needs x, y and z, but has {count} numbers"))
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Length(f64);

impl Length {
    pub(super) fn metres(self) -> f32 {
        self.0 as f32
    }
}

impl TryFrom<f64> for Length {
    type Error = String;

    fn try_from(metres: f64) -> Result<Self, String> {
        if (SHORTEST_M..=FURTHEST_M).contains(&metres) {
            return Ok(Self(metres));
        }
        Err(format!("must be from {SHORTEST_M} to {FURTHEST_M} metres, not {metres:?}"))
    }
}
