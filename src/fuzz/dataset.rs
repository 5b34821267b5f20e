//! A dataset with one file replaced, and a manifest that vouches for the replacement.

use std::fs;
use std::sync::LazyLock;

use serde_json::json;

use super::repository;
use crate::base::{Checksum, Result};
use crate::dataset::windows::Windows;
use crate::dataset::{ClipReader, Dataset, MANIFEST, Manifest};
use crate::formats::settings::Settings;
use crate::pipeline::{self, Recipe, Schedule};
use crate::testing::assert_invariants;

/// The files that posemill reads back, with the manifest last.
static SOUND: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let recipe = Settings::from_data(json!({
        "input": { "paths": ["samples/studio/walk1_subject1.bvh"], "labels": "(?<who>sub.*)" },
        "stage": [
            { "op": "contacts" },
            { "op": "gait" },
            { "op": "trim", "start_s": 0.5, "end_s": 0.6 },
            { "op": "quality" },
        ],
        "output": { "path": folder.path(), "report": false },
    }));
    let recipe = Recipe::new(&recipe, &repository("data"), &[], None).unwrap();
    pipeline::run(&recipe, Schedule::default(), &()).unwrap();
    let names = Manifest::read(folder.path()).unwrap().files.into_iter().map(|file| file.path);
    let names = names.filter(|name| !name.ends_with(".md")).chain([MANIFEST.to_owned()]);
    names.map(|name| (name.clone(), fs::read(folder.path().join(name)).unwrap())).collect()
});

/// The first byte says which file the others replace.
pub(super) fn read(bytes: &[u8]) -> bool {
    let Some((&which, bytes)) = bytes.split_first() else { return false };
    let (folder, replaced) = (tempfile::tempdir().unwrap(), &SOUND[which as usize % SOUND.len()].0);
    let mut manifest: Manifest = serde_json::from_slice(&SOUND[SOUND.len() - 1].1).unwrap();
    for entry in manifest.files.iter_mut().filter(|entry| entry.path == *replaced) {
        (entry.size, entry.checksum) = (bytes.len() as u64, Checksum::of(bytes));
    }
    let manifest = serde_json::to_vec(&manifest).unwrap();
    for (name, sound) in SOUND.iter() {
        let (path, kept) =
            (folder.path().join(name), if name == MANIFEST { &manifest } else { sound });
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, if name == replaced { bytes } else { kept }).unwrap();
    }
    Dataset::open(folder.path()).and_then(|dataset| read_all(&dataset)).is_ok()
}

fn read_all(dataset: &Dataset) -> Result<()> {
    dataset.verify(|| Ok(()));
    dataset.contents()?;
    let options = json!({ "length": 2, "stride": 1, "align": "body", "turned": true });
    let windows = Windows::new(dataset.clone(), &serde_json::from_value(options).unwrap());
    let window =
        windows.and_then(|all| (all.selection.count > 0).then(|| all.read(0, 1.0)).transpose());
    let reader = ClipReader::new(dataset.clone())?;
    for row in &reader.rows {
        assert_invariants(&reader.clip(row)?);
    }
    window.map(drop)
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let seed = |(which, (_, bytes)): (usize, &(_, Vec<u8>))| [&[which as u8], &bytes[..]].concat();
    SOUND.iter().enumerate().map(seed).collect()
}
