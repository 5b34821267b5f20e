//! Short, distinct names for the animations of one file.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::{Code, Note};

/// Bytes. Blender cuts a name at 63, and this leaves room for a number.
const LONGEST: usize = 56;

/// For each clip id, the name of its animation, with a note if that is not the clip's own name.
pub(crate) fn clip_names<'a>(ids: impl Iterator<Item = &'a str>) -> Vec<(String, Vec<Note>)> {
    let ids: Vec<_> = ids.collect();
    let mut uses = BTreeMap::new();
    ids.iter().for_each(|id| *uses.entry(short(own_name(id))).or_insert(0_usize) += 1);
    let is_shared = |name: &str| uses[name] > 1;
    let mut taken: BTreeSet<_> = uses.keys().filter(|name| !is_shared(name)).cloned().collect();
    let name = |id: &str| {
        let own = own_name(id);
        let mut name = short(own);
        if is_shared(&name) {
            let stem = short(&id.replace(['/', '#', '|'], "_"));
            name.clone_from(&stem);
            let mut number = 1;
            while !taken.insert(name.clone()) {
                number += 1;
                name = format!("{stem}_{number}");
            }
        }
        let message = format!("named its animation {name:?}, to be short and distinct");
        let note = (name != own).then(|| Note::new(Code::GlbClipRenamed, message));
        (name, Vec::from_iter(note))
    };
    ids.into_iter().map(name).collect()
}

/// The animation's name in its file, or else the file's.
fn own_name(id: &str) -> &str {
    id.split_once('#').or_else(|| id.rsplit_once('/')).map_or(id, |(_, name)| name)
}

/// Exporters put the armature's name before a `|`.
fn short(name: &str) -> String {
    let name = name.rsplit('|').find(|part| !part.is_empty()).unwrap_or("clip");
    let fits = |&(at, letter): &(usize, char)| at + letter.len_utf8() <= LONGEST;
    name.char_indices().take_while(fits).map(|(_, letter)| letter).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_or_shared_names_change() {
        let long = "é".repeat(40);
        let cases = [
            ("day/run", "run", false),
            ("hero#Armature|jump", "jump", true),
            ("a/walk", "a_walk_2", true),
            ("b#walk", "b_walk", true),
            ("a_walk", "a_walk", false),
            (&long, &long[..LONGEST], true),
        ];
        let names = clip_names(cases.iter().map(|case| case.0));
        for ((_, expected, is_noted), (name, notes)) in cases.into_iter().zip(names) {
            assert_eq!((&*name, !notes.is_empty()), (expected, is_noted));
        }
    }
}
