use std::convert::Infallible;
use std::path::Path;

use serde_json::{Value, json};

use super::*;
use crate::math::DisjointSets;
use crate::motion::{Clip, Limits};
use crate::source::StageFiles;
use crate::stages::OPS;
use crate::testing::corpus;

fn sample(name: &str) -> Clip {
    crate::load_all(format!("data/samples/{name}.bvh")).unwrap().remove(0)
}

fn clips_in(folder: impl AsRef<Path>) -> Vec<Clip> {
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    files.filter_map(|file| crate::load_all(file.path()).ok()).flatten().collect()
}

/// What the stages make of each clip, or `None` where one refuses it.
fn variants(clips: &[Clip], stages: &Value) -> Vec<Option<Clip>> {
    let limits = Limits::default();
    let mut clips: Vec<_> = clips.iter().cloned().map(Some).collect();
    for mut options in stages.as_array().unwrap().iter().cloned() {
        let name = options.as_object_mut().unwrap().remove("op").unwrap();
        let (mut stage, _) =
            (OPS.iter().find(|op| name == op.name).unwrap().build)(options).unwrap();
        stage.load(&StageFiles::new("".as_ref(), &limits)).map_err(|bad| bad.fault).unwrap();
        for clip in &mut clips {
            *clip = clip.take().and_then(|clip| stage.apply(clip, &limits).ok()?.pop());
        }
    }
    clips
}

fn pairs<'a>(clips: impl IntoIterator<Item = &'a Clip>) -> Vec<Twins> {
    let signatures: Vec<_> = clips.into_iter().map(|clip| Signature::of(clip, 1.0)).collect();
    find(&signatures, || Ok::<(), Infallible>(())).unwrap()
}

fn key(clip: &Clip) -> u64 {
    take_key(clip, &Signature::of(clip, 1.0))
}

fn changes() -> [(&'static str, Value); 6] {
    [
        ("20 fps", json!([{"op": "resample", "fps": 20}])),
        ("50 fps", json!([{"op": "resample", "fps": 50}])),
        ("mirror", json!([{"op": "mirror"}])),
        ("retarget", json!([{"op": "retarget", "to": "humanoid22"}])),
        (
            "repair",
            json!([{"op": "clean"}, {"op": "contacts"}, {"op": "foot_lock"}, {"op": "ground"}]),
        ),
        (
            "all",
            json!([{"op": "retarget", "to": "smpl22"}, {"op": "resample", "fps": 20}, {"op": "mirror"}]),
        ),
    ]
}

#[test]
fn the_samples_are_distinct_and_each_changed_copy_finds_its_own() {
    let samples = clips_in("data/samples");
    assert_eq!(pairs(&samples), []);
    for (name, stages) in changes() {
        let copies: Vec<_> = variants(&samples, &stages).into_iter().flatten().collect();
        let found = pairs(samples.iter().chain(&copies));
        assert_eq!(found.len(), samples.len(), "{name}");
        let is_right =
            |pair: &Twins| pair.is_copy && pair.longer.abs_diff(pair.shorter) == samples.len();
        assert!(found.iter().all(is_right), "{name}: {found:?}");
    }
}

#[test]
fn a_cut_is_a_copy_and_two_cuts_that_overlap_are_not() {
    let jump = sample("game/jump1_subject4");
    let (early, late) = (jump.slice(0..130), jump.slice(25..150));
    assert_eq!(pairs([&late, &jump]), [Twins { longer: 1, shorter: 0, is_copy: true }]);
    assert_eq!(pairs([&early, &late]), [Twins { longer: 0, shorter: 1, is_copy: false }]);
}

#[test]
fn a_speed_copy_is_compared_in_the_time_of_its_take() {
    let jump = sample("studio/jump1_subject1");
    let fast = jump.clone().at_speed(1.25, &Limits::default()).unwrap();
    let signatures = [Signature::of(&jump, 1.0), Signature::of(&fast, 1.25)];
    assert_eq!(find(&signatures, || Ok::<(), Infallible>(())).unwrap().len(), 1);
}

#[test]
fn a_body_with_no_roles_is_matched_by_its_bends() {
    let mut clips = ["studio/jump1_subject1", "studio/jump1_subject2"].map(sample).to_vec();
    clips.extend(variants(&clips[..1], &json!([{"op": "resample", "fps": 50}])).pop().unwrap());
    clips.iter_mut().for_each(|clip| clip.body.roles.clear());
    assert_eq!(pairs(&clips), [Twins { longer: 0, shorter: 2, is_copy: true }]);
}

#[test]
fn clips_of_a_few_frames_have_no_landmarks() {
    let walk = sample("studio/walk1_subject1");
    let shorts: Vec<_> = (1..30).map(|frames| walk.slice(0..frames)).collect();
    assert!(!Signature::of(&shorts[4], 1.0).is_distinctive());
    assert!(pairs(&shorts).iter().all(|pair| shorts[pair.shorter].frames() > 9));
}

#[test]
fn a_key_survives_a_re_export_and_a_mirror_and_tells_takes_apart() {
    let (samples, folder) = (clips_in("data/samples"), tempfile::tempdir().unwrap());
    let keys: Vec<_> = samples.iter().map(key).collect();
    assert_eq!(keys.iter().collect::<std::collections::BTreeSet<_>>().len(), samples.len());
    let mirrors = variants(&samples, &json!([{"op": "mirror"}]));
    assert_eq!(Vec::from_iter(mirrors.iter().flatten().map(key)), keys);
    for extension in ["bvh", "npz", "glb"] {
        let path = folder.path().join(format!("walk.{extension}"));
        crate::save(&samples[0], &path).unwrap();
        assert_eq!(key(&crate::load_all(&path).unwrap()[0]), keys[0], "{extension}");
    }
}

/// Datasets that are built anew rely on it.
#[test]
fn a_key_stays_the_same_from_release_to_release() {
    assert_eq!(format!("{:016x}", key(&sample("studio/walk1_subject1"))), "53c051ed145be564");
}

/// Prints the figures in the manual.
#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn precision_and_recall_on_the_corpus() {
    let root = corpus("");
    let folders =
        ["lafan1", "cmu", "bandai_namco", "rokoko", "vicon_motionbuilder", "force_plates"];
    let takes: Vec<_> = folders.iter().flat_map(|folder| clips_in(root.join(folder))).collect();
    for (seconds, least_inside) in [(2.0, 0.98), (3.0, 0.99), (10.0, 0.99)] {
        let (mut cuts, mut owners) = (Vec::new(), Vec::new());
        for (owner, take) in takes.iter().enumerate() {
            let length = take.frames_in(seconds);
            for start in (1..take.frames().saturating_sub(length)).step_by(length) {
                cuts.push(take.piece(start..start + length));
                owners.push(owner);
            }
        }
        let (mut right, mut wrong) = (0, 0);
        let mut read_json =
            |name: &str, originals: &[Clip], copies: Vec<Option<Clip>>, owners: &[usize]| {
                let owners: Vec<_> =
                    owners.iter().zip(&copies).filter(|pair| pair.1.is_some()).collect();
                let owner =
                    |at: usize| at.checked_sub(originals.len()).map_or(at, |at| *owners[at].0);
                let mut sets = DisjointSets::new(originals.len() + owners.len());
                for pair in pairs(originals.iter().chain(copies.iter().flatten())) {
                    if owner(pair.longer) == owner(pair.shorter) {
                        sets.join(pair.longer, pair.shorter);
                        right += 1;
                    } else {
                        println!(
                            "wrong: {} and {}",
                            originals[owner(pair.longer)].id,
                            originals[owner(pair.shorter)].id
                        );
                        wrong += 1;
                    }
                }
                let found = sets.roots()[originals.len()..]
                    .iter()
                    .filter(|&&root| root < originals.len())
                    .count();
                println!("{seconds} s, {name}: {found} of {}", owners.len());
                found as f64 / owners.len() as f64
            };
        let own: Vec<_> = (0..cuts.len()).collect();
        for (name, stages) in changes() {
            let copies = variants(&cuts, &stages);
            let whole = read_json(name, &cuts, copies.clone(), &own);
            let inside = read_json(&format!("{name}, within its take"), &takes, copies, &owners);
            assert!(whole > 0.99 && inside > least_inside, "{name}");
        }
        println!("{seconds} s: {right} right pairs, {wrong} wrong");
        assert_eq!(wrong, 0);
    }
}
