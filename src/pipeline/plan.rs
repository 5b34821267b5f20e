//! Dividing the inputs into tasks, each of which builds its own shards.

use serde_json::Value;
use twox_hash::XxHash3_64;

use super::{Part, Recipe, Sink};
use crate::base::{Checksum, resolve};
use crate::source::{Input, Rule};
use crate::stages::retarget::DROP_T_POSE;

/// A range of inputs is cut in two while it is this many times `shard_mb`, which leaves pieces of
/// about `shard_mb` on average.
const CUT_ABOVE: f64 = 1.7;

/// The checksum of the source code and the locked dependencies; see `build.rs`.
pub(crate) const BUILD: &str = env!("POSEMILL_BUILD");

pub(crate) struct Task<'a> {
    /// The checksum of everything that the result depends on, except file contents.
    pub(crate) key: Checksum,
    /// What its receipt is called. A folder's receipts outlast the run, so there a new receipt of an
    /// input takes the place of the old.
    pub(crate) name: Checksum,
    pub(crate) inputs: &'a [Input],
}

impl<'a> Task<'a> {
    /// `method` is the recipe's [`method_checksum`].
    pub(super) fn new(inputs: &'a [Input], recipe: &Recipe, method: Checksum) -> Self {
        let identities: Vec<_> = inputs.iter().map(Input::identity).collect();
        let key = Checksum::of_value(&(method, identities));
        let name = match (recipe.output.sink, inputs) {
            (Sink::Folder, [input]) => Checksum::of_value(&(
                input.path().to_string_lossy(),
                &input.id,
                &recipe.output.clips,
            )),
            _ => key,
        };
        Self { key, name, inputs }
    }

    pub(crate) fn bytes(&self) -> u64 {
        bytes(self.inputs)
    }
}

fn bytes(inputs: &[Input]) -> u64 {
    inputs.iter().fold(0, |sum, input| sum.saturating_add(input.bytes))
}

/// The tasks of `part`, or all of them, in the order of `inputs`.
pub(crate) fn plan<'a>(inputs: &'a [Input], recipe: &Recipe, part: Option<Part>) -> Vec<Task<'a>> {
    let pieces = match recipe.output.sink {
        Sink::Dataset => divide(inputs, recipe.output.shard_mb * 1e6 * CUT_ABOVE),
        Sink::Folder | Sink::File { .. } => inputs.chunks(1).collect(),
    };
    let (method, Part { index, count }) =
        (method_checksum(recipe), part.unwrap_or(Part { index: 0, count: 1 }));
    pieces
        .into_iter()
        .skip(index)
        .step_by(count)
        .map(|inputs| Task::new(inputs, recipe, method))
        .collect()
}

/// The checksum of everything that decides an input's result.
pub(super) fn method_checksum(recipe: &Recipe) -> Checksum {
    let output = &recipe.output;
    Checksum::of_value(&(stage_checksum(recipe), output, output.sink, format_checksum(recipe)))
}

/// The checksum of the settings that differ between the formats of one `retarget` folder.
pub(super) fn format_checksum(recipe: &Recipe) -> Checksum {
    let drops: Vec<_> = recipe.steps.iter().map(|step| step.options.get(DROP_T_POSE)).collect();
    Checksum::of_value(&(recipe.writers.checksum, drops))
}

/// The checksum of what decides a clip before it is written: build, settings and stage files.
pub(super) fn stage_checksum(recipe: &Recipe) -> Checksum {
    // Each input says where it is from, so naming one more path leaves the other tasks fresh.
    let mut settings = recipe.resolved();
    settings["input"]["paths"] = Value::Null;
    settings["output"] = Value::Null;
    for stage in settings["stage"].as_array_mut().into_iter().flatten() {
        stage[DROP_T_POSE] = Value::Null;
    }
    // Each receipt records the profiles that it was made with.
    settings["input"]["rigs"] = Value::Null;
    // These only bear on where takes go, which is checked take by take.
    settings["split"]["from"] = Value::Null;
    settings["split"]["allow_leaks"] = Value::Null;
    // Relative paths name other files if the recipe is moved.
    let place = |path| resolve(&recipe.folder, path).canonicalize().unwrap_or_default();
    let side_files = recipe.rules.iter().flat_map(Rule::side_files);
    let side_files: Vec<_> = side_files.map(|path| place(path).display().to_string()).collect();
    let stage_files: Vec<_> = recipe
        .stage_files
        .contents()
        .map(|(path, content)| (path.file_name().map(|name| name.to_string_lossy()), content))
        .collect();
    Checksum::of_value(&(BUILD, settings, &recipe.split.inherited_by, side_files, stage_files))
}

/// Cuts before the input whose id has the least hash. That choice does not depend on positions or
/// sizes, so a new input leaves nearly every cut where it was.
pub(super) fn divide(inputs: &[Input], most_bytes: f64) -> Vec<&[Input]> {
    let (mut pieces, mut uncut) = (Vec::new(), vec![inputs]);
    while let Some(piece) = uncut.pop() {
        let cut =
            (1..piece.len()).min_by_key(|&index| XxHash3_64::oneshot(piece[index].id.as_bytes()));
        match cut.filter(|_| bytes(piece) as f64 > most_bytes) {
            Some(cut) => uncut.extend([&piece[cut..], &piece[..cut]]),
            None => pieces.push(piece),
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_more_input_changes_about_one_piece() {
        let input = |n: usize| {
            let mut input = Input::file(format!("take{n:04}.bvh").as_ref());
            input.bytes = 1;
            input
        };
        let pieces = |inputs: &[Input]| -> Vec<Vec<String>> {
            let ids = |piece: &[Input]| piece.iter().map(|input| input.id.clone()).collect();
            divide(inputs, 20.0 * CUT_ABOVE).into_iter().map(ids).collect()
        };
        let all: Vec<Input> = (0..1000).map(input).collect();
        let after = pieces(&all);
        assert!(after.iter().flatten().eq(all.iter().map(|input| &input.id)));
        assert!((40..=65).contains(&after.len()), "{} pieces", after.len());

        let new_pieces = |left_out: usize| {
            let before = pieces(&[&all[..left_out], &all[left_out + 1..]].concat());
            after.iter().filter(|piece| !before.contains(piece)).count()
        };
        let changed: usize = (0..1000).step_by(10).map(new_pieces).sum();
        assert!((100..140).contains(&changed), "100 additions changed {changed} pieces");
    }
}
