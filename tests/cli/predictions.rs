//! Files that `posemill inbetween --predictions` refuses or cannot score.

use crate::support::files::{npy, zip};
use crate::support::{Project, Ran, assert_has};

type Entry = (&'static str, Vec<u8>);

fn ones(key: &'static str, shape: &[usize]) -> Entry {
    let sizes: String = shape.iter().map(|size| format!("{size},")).collect();
    (key, npy("<f4", &format!("({sizes})"), &1f32.to_le_bytes().repeat(shape.iter().product())))
}

fn start(frame: i64) -> Entry {
    ("start.npy", npy("<i8", "(1,)", &frame.to_le_bytes()))
}

/// Scores one row, for the first of four test windows at a gap of 5, after `change`.
fn score(change: impl FnOnce(&mut Vec<Entry>)) -> Ran {
    let clip = ("clip.npy", npy("|S14", "(1,)", b"jump1_subject3"));
    let mut entries =
        vec![clip, start(0), ones("Q.npy", &[1, 5, 22, 4]), ones("X.npy", &[1, 5, 3])];
    change(&mut entries);
    let entries: Vec<_> = entries.iter().map(|(key, bytes)| (*key, &bytes[..])).collect();
    let project = Project::with_samples();
    project.write("model.npz", zip(&entries));
    project.posemill(&["inbetween", "in/studio", "--test", "*3", "--predictions", "model.npz"])
}

#[test]
fn failures_are_counted_among_the_gaps_that_a_file_tries() {
    let ran = score(|_| ()).exits(0);
    assert_has(&ran.stdout, "! model failed on 3 of 4 gaps.");
    assert_has(&ran.stderr, "[predictions.missing]");
}

#[test]
fn a_file_that_lacks_an_array_is_refused() {
    for (key, code) in [("clip.npy", "unkeyed"), ("start.npy", "unkeyed"), ("X.npy", "no_root")] {
        let ran = score(|entries| entries.retain(|entry| entry.0 != key));
        assert_has(&ran.fails_with(&format!("predictions.{code}")), "model.npz");
    }
}

#[test]
fn an_array_that_does_not_fit_is_refused() {
    for (wrong, code) in [
        (ones("Q.npy", &[1, 50, 22, 4]), "window_length"),
        (ones("X.npy", &[1, 6, 3]), "window_length"),
        (ones("Q.npy", &[1, 5, 21, 4]), "shape"),
        (ones("Q.npy", &[1, 5, 22, 3]), "shape"),
        (ones("Q.npy", &[2, 5, 22, 4]), "shape"),
        (ones("X.npy", &[1, 5, 2]), "shape"),
        (ones("start.npy", &[2]), "shape"),
        (ones("Q_7.npy", &[1, 7, 22, 4]), "gap"),
        (start(1), "no_match"),
        (("layout.npy", npy("|S5", "()", b"euler")), "convention"),
    ] {
        let ran = score(|entries| {
            entries.retain(|entry| entry.0 != wrong.0);
            entries.push(wrong);
        });
        assert_has(&ran.fails_with(&format!("predictions.{code}")), "model.npz");
    }
}
