//! Twins by name: one take in two formats, posemill's own `@` tags, and HumanML3D's `M` twins.

use std::collections::HashMap;

use super::Located;
use crate::base::spelling::normal_path;
use crate::formats::{Format, stem};
use crate::motion::take_of;
use crate::source::Input;

/// The file's name without its extension, or the hash that tells apart clip files of one name.
pub(super) fn name_of(input: &Input) -> String {
    let file_stem = stem(input.path());
    let name = file_stem.file_name().unwrap_or_default().to_string_lossy();
    let is_hash =
        |text: &str| text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let before_hash = name.rsplit_once('~').filter(|(_, hash)| is_hash(hash));
    normal_path(before_hash.map_or(&*name, |(name, _)| name))
}

/// The name of the file's take, and whether tags followed it.
fn untagged(input: &Input) -> (String, bool) {
    let name = name_of(input);
    let take = take_of(&name);
    let is_derived = take != name;
    // An id that took its extension gives a file such as `walk.bvh@mirror.npz`.
    let take = if Format::of(&take).is_some() { stem(take.as_ref()) } else { take.into() };
    (take.to_string_lossy().into_owned(), is_derived)
}

pub(super) fn is_derived(input: &Input) -> bool {
    untagged(input).1
}

/// Pairs of takes whose names say that they are one.
pub(super) fn pairs(takes: &[Located]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    // For each path without tags: its first take, and whether any of its files is an original.
    let mut paths = HashMap::<String, (usize, bool)>::new();
    for (index, own) in takes.iter().enumerate() {
        let (name, is_derived) = untagged(own.input);
        let is_number = |rest: &&str| !rest.is_empty() && rest.bytes().all(|b| b.is_ascii_digit());
        let name = name.strip_prefix('M').filter(is_number).unwrap_or(&name);
        let folder = own.input.path().parent().unwrap_or("".as_ref()).to_string_lossy();
        let path = format!("{}/{name}{}", normal_path(&folder), own.animation());
        let (first, has_original) = paths.entry(path).or_insert((index, false));
        *has_original |= !is_derived;
        if *first != index {
            pairs.push((*first, index));
        }
    }
    if paths.values().any(|&(_, has_original)| !has_original) {
        pairs.extend(across_folders(&paths));
    }
    pairs
}

/// Derived files with no original beside them belong to the original of that name whose folders
/// agree furthest with theirs, if there is just one.
fn across_folders(paths: &HashMap<String, (usize, bool)>) -> Vec<(usize, usize)> {
    let with_original = |wanted: bool| {
        let chosen = paths.iter().filter(move |(_, (_, has_original))| *has_original == wanted);
        let mut reversed: Vec<(Vec<&str>, usize)> =
            chosen.map(|(path, &(take, _))| (path.rsplit('/').collect(), take)).collect();
        reversed.sort();
        reversed
    };
    let originals = with_original(true);
    let original_of = |(parts, take): (Vec<&str>, usize)| {
        // In this order, the paths with the longest common tail are next to where this would go.
        let place = originals.partition_point(|(other, _)| *other < parts);
        let near = &originals[place.saturating_sub(2)..originals.len().min(place + 2)];
        let common = |other: &[&str]| other.iter().zip(&parts).take_while(|(a, b)| a == b).count();
        let most = near.iter().map(|(other, _)| common(other)).max().filter(|&most| most > 0)?;
        let mut best = near.iter().filter(|(other, _)| common(other) == most);
        best.next().filter(|_| best.next().is_none()).map(|&(_, original)| (original, take))
    };
    with_original(false).into_iter().filter_map(original_of).collect()
}
