use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::dataset::{ClipReader, HIDDEN, REJECTED};
use crate::pipeline::{Schedule, run};
use crate::source::marks::{Mark, Verdict};

const WALK: &str = "data/samples/studio/walk1_subject1.bvh";

/// A folder with the inputs `walk`, `copy` of it, `run` and the unreadable `empty`.
fn inputs() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(format!("in/{name}.bvh"));
    fs::create_dir(folder.path().join("in")).unwrap();
    for (from, to) in [(WALK, "walk"), (WALK, "copy"), (&WALK.replace("walk", "run"), "run")] {
        fs::copy(from, path(to)).unwrap();
    }
    fs::write(path("empty"), "").unwrap();
    folder
}

fn built(folder: &TempDir, stages: Value) -> (Replay, ClipReader, Vec<Rejected>) {
    let data = json!({ "input": { "paths": ["in"] }, "stage": stages, "output": { "path": "out", "report": false } });
    let recipe = Recipe::new(&Settings::from_data(data), folder.path(), &[], None).unwrap();
    run(&recipe, Schedule::default(), &()).unwrap();
    let dataset = Dataset::open(&recipe.output.path).unwrap();
    let lines = dataset.text(REJECTED).unwrap();
    let rejected = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    (Replay::new(dataset.clone()), ClipReader::new(dataset).unwrap(), rejected)
}

fn row<'a>(reader: &'a ClipReader, id: &str) -> &'a ClipRow {
    reader.rows.iter().find(|row| row.clip_id == id).unwrap()
}

#[test]
fn a_piece_gives_its_source_its_repairs_and_its_twins() {
    let folder = inputs();
    let stages = json!([{ "op": "smooth" }, { "op": "mirror" }, { "op": "segment", "seconds": 1 }]);
    let (replay, reader, _) = built(&folder, stages);
    let mut piece = reader.rows.iter().filter(|row| row.source_clip_id == "walk" && !row.mirrored);
    let (piece, read) = (piece.next_back().unwrap(), crate::load_all(WALK).unwrap().remove(0));
    assert_eq!(replay.source(piece).unwrap().poses(), read.poses());

    let Repairs { before, after } = replay.repairs(piece).unwrap().unwrap();
    let first = (piece.source_start_s * read.fps()).round() as usize;
    assert!(first > 0 && before.poses() != after.poses());
    assert_eq!(before.poses(), read.slice(first..first + piece.frames as usize).poses());
    assert_eq!(after.poses(), reader.clip(piece).unwrap().poses());

    let twins = replay.twins(piece).unwrap();
    assert_eq!(twins, [Twin { source: "in/copy.bvh".into(), source_clip_id: "copy".into() }]);
    assert_eq!(replay.source(&twins[0]).unwrap().id(), "copy");
    assert_eq!(replay.twins(Subject { source: "in/run.bvh", clip_id: "run@mirror" }).unwrap(), []);
}

#[test]
fn clips_that_were_set_aside_come_as_they_met_the_cause() {
    let folder = inputs();
    let (replay, reader, _) = built(&folder, json!([]));
    assert!(replay.repairs(row(&reader, "walk")).unwrap().is_none());
    replay.marks_file().set(&Mark::whole("run", Verdict::Bad)).unwrap();
    let stretch =
        Mark { start_s: Some(1.0), end_s: Some(1.2), ..Mark::whole("walk", Verdict::Bad) };
    replay.marks_file().set(&stretch).unwrap();

    let filter = json!({ "op": "filter", "min": { "length_s": 1.1 } });
    let (replay, _, rejected) = built(&folder, json!([{ "op": "resample", "fps": 10 }, filter]));
    let [empty, run, part] = &rejected[..] else { panic!("{rejected:?}") };
    assert_eq!(replay.set_aside(empty).unwrap_err().code(), "file.empty");
    assert_eq!(replay.set_aside(run).unwrap().frames() as u64, row(&reader, "run").frames);
    let clip = replay.set_aside(part).unwrap();
    assert_eq!((&*part.code, clip.id(), clip.fps()), ("filter.measure", &*part.clip_id, 10.0));
    assert_eq!(clip.frames(), 10);
}

#[test]
fn a_source_that_is_gone_or_changed_gives_the_reason() {
    let folder = inputs();
    let (replay, reader, _) = built(&folder, json!([]));
    let cause =
        |replay: &Replay, id| replay.source(row(&reader, id)).unwrap_err().code().to_owned();
    let [walk, run] = ["walk", "run"].map(|name| folder.path().join(format!("in/{name}.bvh")));
    fs::write(&walk, fs::read_to_string(&walk).unwrap().replacen("ROOT ", "ROOT\t", 1)).unwrap();
    fs::remove_file(run).unwrap();
    assert_eq!([cause(&replay, "walk"), cause(&replay, "run")], ["replay.changed"; 2]);
    assert!(replay.source(row(&reader, "copy")).is_ok());

    let hidden = folder.path().join("out").join(HIDDEN);
    fs::remove_dir_all(&hidden).unwrap();
    assert_eq!(cause(&Replay::new(reader.dataset.clone()), "copy"), "replay.no_record");
    assert!(!hidden.exists());
    assert!(built(&folder, json!([])).0.source(row(&reader, "walk")).is_ok());
}
