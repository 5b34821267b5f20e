//! Every version opens the dataset that the first release wrote. Never regenerate it.

use std::path::Path;

use serde_json::json;

use super::Dataset;
use crate::jobs::inspect;
use crate::motion::{Clip, Overrides};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1/dataset");

/// What [`sums`] gives for each clip, worked out from the files with PyArrow and NumPy.
#[rustfmt::skip]
const SUMS: [(&str, [f64; 9]); 6] = [
    ("run1_subject1", [2024.62, 7576.08, 109.0, 62.0, 189.0, -61.73, 763.0, 6.51, 115.3]),
    ("run1_subject1@mirror", [2036.62, 7569.02, 109.0, 53.0, 189.0, -63.0, 763.0, 6.51, 137.51]),
    ("run1_subject3", [2025.22, 8060.75, 121.0, 71.0, 75.0, -43.92, 756.0, 7.23, 88.1]),
    ("run1_subject3@mirror", [2035.61, 8052.9, 121.0, 66.0, 68.0, -45.08, 756.0, 7.23, 105.07]),
    ("run1_subject4", [2524.9, 9998.35, 112.0, 67.0, 189.0, -60.64, 742.0, 6.23, 144.14]),
    ("run1_subject4@mirror", [2090.64, 9993.58, 112.0, 46.0, 189.0, -63.18, 742.0, 6.23, 112.8]),
];

/// Weighted by place, so that values in another order give another sum.
fn sum<T: Into<f64>>(values: impl IntoIterator<Item = T>) -> f64 {
    values.into_iter().enumerate().map(|(at, value)| (at % 7 + 1) as f64 * value.into()).sum()
}

fn sums(clip: &Clip) -> [f64; 9] {
    let found = &clip.annotations;
    let (contacts, gait) = (found.contacts.as_ref().unwrap(), found.gait.as_ref().unwrap());
    [
        sum(clip.rotations()),
        sum(clip.positions()),
        sum(contacts.touching.values.clone()),
        sum(contacts.planted.values.clone()),
        sum(found.hands_near.clone().unwrap().values),
        sum(gait.phase.concat()),
        sum(gait.events.iter().map(|event| event.frame as f64)),
        sum(gait.cycles.iter().map(|cycle| cycle.stride_m)),
        sum(clip.measures.values().copied()),
    ]
}

#[test]
fn format_1_is_verified_and_inspected() {
    assert_eq!(crate::verify(FORMAT_1).unwrap(), []);
    let facts = json!(inspect(&[FORMAT_1.into()], &Overrides::default()).unwrap());
    assert_eq!(["format_version", "clips", "frames"].map(|key| &facts[key]), [1, 6, 144]);
    assert_eq!(facts["skeletons"].as_object().unwrap().len(), 2);
    assert_eq!(facts["notes"]["rig.unit"]["count"], 6);
    assert_eq!(facts["filtered"]["filter.label"]["count"], 1);
    assert_eq!(facts["refused"]["clip.no_frames"]["count"], 1);
}

#[test]
fn format_1_gives_every_clip_as_it_was_written() {
    let (dataset, mut rows) = (Dataset::open(Path::new(FORMAT_1)).unwrap(), Vec::new());
    dataset.for_each_clip(|row| rows.push(row)).unwrap();
    assert_eq!(rows.len(), SUMS.len());
    for (clip, (id, expected)) in dataset.load(&rows).unwrap().into_iter().zip(SUMS) {
        let clip = clip.unwrap();
        assert_eq!((clip.id(), clip.frames(), clip.fps()), (id, 24, 15.0));
        assert_eq!(clip.provenance.mirrored, id.ends_with("@mirror"));
        assert_eq!(clip.labels["theme"], "run");
        assert!(clip.notes().iter().any(|note| note.code() == "rig.up"));
        let found = sums(&clip);
        let fits = found.iter().zip(expected).all(|(found, sum)| (found - sum).abs() < 0.01);
        assert!(fits, "{id}: {found:?}");
    }
}
