//! Matching ids, and telling apart inputs that would share one.

use std::collections::BTreeMap;

use globset::GlobMatcher;

use super::Input;
use super::input::without_extension;
use super::walk::glob_fits;
use crate::base::{Code, Note};
use crate::dataset::CLIPS;
use crate::formats::stem;

/// Whether `glob` matches a clip's id or its last part.
pub(crate) fn matches_id(glob: &GlobMatcher, id: &str) -> bool {
    glob_fits(glob, id) || glob_fits(glob, id.rsplit('/').next().unwrap_or(id))
}

/// How much of its path an input's id takes.
#[derive(Clone, Copy)]
struct Reach {
    parts: usize,
    extension: bool,
}

/// Gives inputs that share an id their extension, or more of their folders, until none do.
pub(super) fn make_distinct(inputs: &mut [Input]) {
    let mut reaches: Vec<Reach> = inputs
        .iter()
        .map(|input| Reach { parts: input.relative_path.split('/').count(), extension: false })
        .collect();
    loop {
        let mut sharing = BTreeMap::<&str, Vec<usize>>::new();
        for (index, input) in inputs.iter().enumerate() {
            sharing.entry(&input.id).or_default().push(index);
        }
        let groups: Vec<Vec<usize>> =
            sharing.into_values().filter(|group| group.len() > 1).collect();
        if groups.is_empty() {
            return;
        }
        for group in groups {
            let mut stems = BTreeMap::<_, usize>::new();
            group
                .iter()
                .for_each(|&index| *stems.entry(stem(&inputs[index].path)).or_default() += 1);
            for (rank, &index) in group.iter().enumerate() {
                let (input, reach) = (&mut inputs[index], &mut reaches[index]);
                if !reach.extension && stems[&stem(&input.path)] > 1 {
                    reach.extension = true;
                } else {
                    reach.parts += 1;
                }
                // Only names that are not Unicode can agree all the way up.
                input.id = id(input, *reach).unwrap_or_else(|| format!("{}~{rank}", input.id));
                let message = format!(
                    "the id is longer because another input is also `{}`",
                    without_extension(&input.relative_path)
                );
                input.id_note = Some(Note::new(Code::InputIdExtended, message));
            }
        }
    }
}

fn id(input: &Input, reach: Reach) -> Option<String> {
    let parts: Vec<_> = input
        .path
        .iter()
        .filter(|part| *part != CLIPS)
        .map(|part| part.to_string_lossy())
        .collect();
    let path = parts[parts.len().checked_sub(reach.parts)?..].join("/");
    Some(if reach.extension { &path } else { without_extension(&path) }.replace("//", "/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_id_takes_only_as_much_as_it_needs() {
        let paths = [
            "/a/x/walk.bvh",
            "/b/x/walk.bvh",
            "/c/y/walk.bvh",
            "/c/run.bvh",
            "/c/run.npz",
            "/c/jump.bvh",
        ];
        let mut inputs = paths.map(|path| Input::file(path.as_ref()));
        make_distinct(&mut inputs);
        assert_eq!(
            inputs.each_ref().map(|input| &input.id),
            ["a/x/walk", "b/x/walk", "y/walk", "run.bvh", "run.npz", "jump"]
        );
        assert_eq!(
            inputs.map(|input| input.id_note.is_some()),
            [true, true, true, true, true, false]
        );
    }

    #[test]
    fn an_extension_of_two_parts_goes_or_stays_whole() {
        let names = ["a.amass.npz", "b.ANIM.glb", "c.v2.glb", "d.anim.bvh", "e.glb", "e.anim.glb"];
        let mut inputs = names.map(|name| Input::file(name.as_ref()));
        make_distinct(&mut inputs);
        assert_eq!(
            inputs.map(|input| input.id),
            ["a", "b", "c.v2", "d.anim", "e.glb", "e.anim.glb"]
        );
    }
}
