//! The JSON string under `metadata`: the rate, any conventions, and posemill's own block.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::archive::Archive;
use super::skeleton_json::Entry;
use crate::base::{Code, Error, Note, Result};
use crate::motion::{Overrides, QuaternionOrder, RotationSpace, Unit, Up};

/// Seconds. Durations are often rounded to hundredths, which says nothing against the rate.
const DURATION_ROUNDING: f64 = 0.005_001;

#[derive(Default, Serialize)]
pub(super) struct Metadata {
    pub(super) fps: Option<f64>,
    pub(super) duration_sec: Option<f64>,
    pub(super) unit: Option<Unit>,
    pub(super) up: Option<Up>,
    pub(super) quaternion_order: Option<QuaternionOrder>,
    pub(super) rotation_space: Option<RotationSpace>,
    pub(super) posemill: Option<OwnBlock>,
}

/// posemill's own metadata: the skeleton, and what is needed to restore the source's unit and axes.
#[derive(Deserialize, Serialize)]
pub(super) struct OwnBlock {
    pub(super) source_unit: Unit,
    pub(super) source_up: Up,
    /// In the unit and axes of the arrays.
    pub(super) joints: Vec<Entry>,
    /// The joints that leave their offsets.
    #[serde(rename = "movers")]
    pub(super) translated_joints: Vec<usize>,
}

impl Metadata {
    /// Only the rate is essential, so a rule that gives it makes up for unreadable metadata.
    pub(super) fn read(
        archive: &Archive,
        overrides: &Overrides,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let mut fields = match object(archive) {
            Ok(object) => Fields { object, notes },
            Err(error) if overrides.fps.is_some() => {
                notes.extend(archive.has("metadata").then(|| ignored(error.message())));
                return Ok(Self::default());
            }
            Err(error) => return Err(error),
        };
        Ok(Self {
            fps: fields.positive("fps"),
            duration_sec: fields.positive("duration_sec"),
            unit: fields.take("unit").or_else(|| fields.take("units")),
            up: fields.take("up").or_else(|| fields.take("up_axis")),
            quaternion_order: fields.take("quaternion_order"),
            rotation_space: fields.take("rotation_space"),
            posemill: fields.take("posemill"),
        })
    }

    /// The stated rate, unless the duration shows that the clock ran at another.
    pub(super) fn rate(&self, frames: usize, notes: &mut Vec<Note>) -> Result<f64> {
        let count = frames as f64;
        let measured = self.duration_sec.map(|seconds| (seconds, count / seconds));
        let Some((seconds, measured)) = measured.filter(|(_, rate)| rate.is_normal()) else {
            return self.fps.ok_or_else(|| {
                let message =
                    "`metadata` has no `fps` above 0; add it, or set `fps` in an [[input.rule]]";
                Error::new(Code::NpzNoRate, message)
            });
        };
        let agrees = |fps: &f64| {
            [count, count - 1.0].iter().any(|n| (n / fps - seconds).abs() <= DURATION_ROUNDING)
        };
        Ok(self.fps.filter(agrees).unwrap_or_else(|| {
            let stated = self.fps.map_or("no rate".to_owned(), |fps| format!("{fps} fps"));
            let message = format!(
                "`metadata` states {stated}, but {frames} frames in {seconds:.3} s; took \
                 {measured:.3} fps, which `fps` in an [[input.rule]] overrides"
            );
            notes.push(Note::new(Code::NpzRateFromDuration, message));
            measured
        }))
    }
}

fn object(archive: &Archive) -> Result<Map<String, Value>> {
    const ADVICE: &str =
        "save `json.dumps({\"fps\": ...})` there, or set `fps` in an [[input.rule]]";
    let unreadable =
        |cause: String| Error::new(Code::NpzBadMetadata, format!("`metadata` {cause}; {ADVICE}"));
    let array = archive.array("metadata")?;
    if array.holds_objects() {
        return Err(unreadable(format!("is a pickle of {}, not a string", array.contents())));
    }
    serde_json::from_str(&array.text()?)
        .map_err(|cause| unreadable(format!("is not a JSON object ({cause})")))
}

/// Other programs use the same keys in their own ways, so a strange value is noted and passed over.
struct Fields<'a> {
    object: Map<String, Value>,
    notes: &'a mut Vec<Note>,
}

impl Fields<'_> {
    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Option<T> {
        serde_json::from_value(self.object.remove(key)?).unwrap_or_else(|cause| {
            self.notes.push(ignored(&format!("`{key}` in `metadata` is not understood: {cause}")));
            None
        })
    }

    fn positive(&mut self, key: &str) -> Option<f64> {
        let value: Value = self.take(key)?;
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let number = number.filter(|number| number.is_normal() && *number > 0.0);
        if number.is_none() {
            self.notes.push(ignored(&format!("`{key}` in `metadata` is {value}, not above 0")));
        }
        number
    }
}

fn ignored(cause: &str) -> Note {
    Note::new(Code::NpzIgnored, format!("passed over: {cause}"))
}
