//! `README.md`: the dataset card, whose header tells Hugging Face how to load the files.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::manifest::CONVENTIONS;
use super::{CLIP_FILES, CLIPS, DatasetSummary, FRAMES, SkeletonEntry};

/// `formats` are the extensions of its clips' own files.
pub(crate) fn card(
    skeletons: &BTreeMap<String, SkeletonEntry>,
    contents: &DatasetSummary,
    formats: &[String],
) -> String {
    let mut text = String::new();
    write_card(&mut text, skeletons, contents, formats).expect("a string takes any text");
    text
}

fn write_card(
    out: &mut String,
    skeletons: &BTreeMap<String, SkeletonEntry>,
    contents: &DatasetSummary,
    formats: &[String],
) -> std::fmt::Result {
    let frames =
        |id: &String| contents.skeletons[id].values().map(|amount| amount.frames).sum::<u64>();
    let largest = contents.skeletons.keys().max_by_key(|id| frames(id));
    writeln!(out, "---\ntags:\n- motion-capture\nconfigs:")?;
    for (id, splits) in &contents.skeletons {
        writeln!(out, "- config_name: {id}")?;
        if Some(id) == largest {
            writeln!(out, "  default: true")?;
        }
        writeln!(out, "  data_files:")?;
        for split in splits.keys().map(|split| split.name()) {
            writeln!(out, "  - split: {split}\n    path: {FRAMES}/{id}/{split}-*.parquet")?;
        }
    }
    writeln!(out, "- config_name: clips\n  data_files: {CLIPS}\n---\n")?;

    writeln!(out, "# Motion dataset\n\n{}, prepared by posemill.", contents.total())?;
    writeln!(out, "The licences of the source files apply to it.\n")?;
    writeln!(out, "| Skeleton | Split | Content |\n| --- | --- | --- |")?;
    for (id, splits) in &contents.skeletons {
        for (split, amount) in splits {
            writeln!(out, "| `{id}` | {} | {amount} |", split.name())?;
        }
    }
    writeln!(
        out,
        "\n`{CLIPS}` has a row for each clip, with its labels and a note on every guess and repair."
    )?;
    writeln!(
        out,
        "`{FRAMES}/` has a row for each frame. `manifest.json` has the joints and the recipe, and `rigs.json` what was found about each source rig."
    )?;
    for format in formats {
        writeln!(out, "`{CLIP_FILES}/{format}/` has the clips as `.{format}` files.")?;
    }
    writeln!(out, "\n| Frame column | Meaning |\n| --- | --- |")?;
    let mut listed = Vec::new();
    for column in skeletons.values().flat_map(|skeleton| &skeleton.columns) {
        if !listed.contains(&&column.name) {
            listed.push(&column.name);
            writeln!(out, "| `{}` | {} |", column.name, column.meaning)?;
        }
    }
    writeln!(out, "\n## Conventions\n")?;
    CONVENTIONS.iter().try_for_each(|(topic, rule)| writeln!(out, "- **{topic}**: {rule}"))
}
