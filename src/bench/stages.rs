//! Each stage, on clips whose world positions are already there.

use serde_json::{Value, json};

use super::{Sample, Step};
use crate::motion::{Clip, Limits};
use crate::stages::{OPS, Stage};

pub(super) fn steps(sample: &Sample) -> Vec<Step<'_>> {
    let cases = [
        ("clean", json!({})),
        // Few sources have this rate, so nearly every frame is interpolated.
        ("resample", json!({ "fps": 25 })),
        ("root", json!({})),
        ("contacts", json!({})),
        ("gait", json!({})),
        ("cut", json!({})),
        ("foot_lock", json!({})),
        ("ground", json!({})),
        ("mirror", json!({})),
        ("quality", json!({})),
    ];
    let step = |(op, options)| {
        let stage = build(op, options);
        let needs: Vec<_> = stage.effect().needs.iter().map(|needed| needed.op()).collect();
        let clips = move || prepared(sample, needs.clone());
        Step::new(format!("stage/{op}"), clips, move |clip| apply(stage.as_ref(), clip))
    };
    cases.map(step).into()
}

/// The sample's clips, posed and put through `ops` with their default options.
pub(super) fn prepared(sample: &Sample, ops: Vec<&'static str>) -> impl Iterator<Item = Clip> {
    sample.clips.iter().flat_map(move |clip| {
        let clip = clip.clone();
        clip.world_positions();
        ops.iter().fold(vec![clip], |clips, op| {
            let stage = build(op, json!({}));
            clips.into_iter().flat_map(|clip| apply(stage.as_ref(), clip)).collect()
        })
    })
}

fn build(name: &str, options: Value) -> Box<dyn Stage> {
    let op = OPS.iter().find(|op| op.name == name).expect("a known stage");
    (op.build)(options).expect("valid options").0
}

fn apply(stage: &dyn Stage, clip: Clip) -> Vec<Clip> {
    stage.apply(clip, &Limits::default()).expect("the sample suits every stage")
}
