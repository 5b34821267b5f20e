//! The flat names that a layout's loaders read from its lists.

use std::collections::HashMap;

use crate::base::Checksum;
use crate::base::spelling::{composed, unreserved};
use crate::dataset::ClipRow;

/// The label by which HumanML3D's index names a clip.
pub(super) const STATED: &str = "new_name";
/// Characters of a name that come from the clip's id.
const LONGEST: usize = 120;

/// For each row, that of the clip which it is the mirror image of.
pub(super) fn originals(rows: &[ClipRow]) -> Vec<Option<usize>> {
    let by_id: HashMap<&str, usize> =
        rows.iter().enumerate().map(|(at, row)| (&*row.clip_id, at)).collect();
    let original = |row: &ClipRow| {
        let found = by_id.get(&*row.clip_id.replacen("@mirror", "", 1)).copied();
        found.filter(|&at| row.mirrored && !rows[at].mirrored)
    };
    rows.iter().map(original).collect()
}

/// A mirror image has `M` before its original's. Names that would be alike each get a hash.
pub(super) fn names(rows: &[ClipRow], originals: &[Option<usize>]) -> Vec<String> {
    let plain = |row: &ClipRow| -> String {
        let name =
            row.labels.get(STATED).map_or(&*row.clip_id, |name| name.trim_end_matches(".npy"));
        let tame = |own: char| if own.is_ascii_alphanumeric() || own == '-' { own } else { '_' };
        unreserved(&String::from_iter(composed(name).chars().take(LONGEST).map(tame)))
    };
    let base = |at: usize| originals[at].unwrap_or(at);
    let name = |at: usize| {
        format!("{}{}", if originals[at].is_some() { "M" } else { "" }, plain(&rows[base(at)]))
    };
    let mut claims = HashMap::<String, Vec<usize>>::new();
    (0..rows.len())
        .for_each(|at| claims.entry(name(at).to_lowercase()).or_default().push(base(at)));
    let mut is_shared = vec![false; rows.len()];
    claims
        .values()
        .filter(|rivals| rivals.len() > 1)
        .flatten()
        .for_each(|&at| is_shared[at] = true);
    let own = |at: usize| {
        format!("{}~{}", name(at), Checksum::of(rows[base(at)].clip_id.as_bytes()).short())
    };
    (0..rows.len()).map(|at| if is_shared[base(at)] { own(at) } else { name(at) }).collect()
}

#[test]
fn twins_keep_one_name_even_where_it_is_taken() {
    let row = |id: &str| ClipRow {
        clip_id: id.to_owned(),
        mirrored: id.contains("@mirror"),
        ..ClipRow::default()
    };
    let rows = ["a/run@0-9", "a/run@mirror@0-9", "ove", "ove@mirror", "Move", "aux"].map(row);
    let names = names(&rows, &originals(&rows));
    assert_eq!(names[..2], ["a_run_0-9", "Ma_run_0-9"]);
    assert!(
        names[2].starts_with("ove~")
            && names[3] == format!("M{}", names[2])
            && names[4].starts_with("Move~")
    );
    assert_ne!(names[3], names[4]);
    assert_eq!(names[5], "_aux");
}
