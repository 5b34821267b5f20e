//! Where `[split]` did not do what it was meant to.

use std::collections::{BTreeMap, BTreeSet};

use super::rule::HELD_OUT;
use super::{Assignment, Located, Placement, SplitRule};
use crate::base::spelling::is_slip_for;
use crate::base::{Code, Error, Note, Result, counted};
use crate::dataset::Split;

/// A real share that is off by more than this part of the asked one is reported.
const SHARE_TOLERANCE: f64 = 0.2;

/// Warns of listed groups that are absent or placed elsewhere. Fails if one is absent because it is
/// misspelt, since the group that was meant would be trained on.
pub(super) fn about_lists(
    rule: &SplitRule,
    takes: &[Located],
    splits: &[Split],
    copies: &[Option<usize>],
) -> Result<Vec<Note>> {
    if HELD_OUT.iter().all(|&split| rule.list(split).is_empty()) {
        return Ok(Vec::new());
    }
    let mut found = BTreeMap::<String, BTreeSet<Split>>::new();
    for ((own, &split), copy) in takes.iter().zip(splits).zip(copies) {
        let names = match rule.by {
            Some(_) if copy.is_some() => continue,
            Some(_) => own.take.labels.iter().map(|label| rule.spelling(label)).collect(),
            None => rule.names_of_file(own.input),
        };
        names.into_iter().for_each(|name| _ = found.entry(name).or_default().insert(split));
    }
    let mut warnings = Vec::new();
    for split in HELD_OUT {
        for listed in rule.list(split) {
            let start = format!("[split] puts `{listed}` in {}", split.name());
            match found.get(&rule.spelling(listed)) {
                Some(splits) if splits.contains(&split) => {}
                Some(_) => warnings.push(Note::new(
                    Code::SplitListUnmet,
                    format!("{start}, but the table puts it elsewhere"),
                )),
                None => {
                    let mut in_train = found.iter().filter(|(_, own)| own.contains(&Split::Train));
                    let message = format!("{start}, but no clip is in that group");
                    if let Some((meant, _)) = in_train.find(|(name, _)| is_slip_for(listed, name)) {
                        let message = format!(
                            "{message}, and `{meant}` would be trained on; mend the name, or take it off the list"
                        );
                        return Err(Error::new(Code::SplitUnknownGroup, message));
                    }
                    warnings.push(Note::new(Code::SplitListUnmet, message));
                }
            }
        }
    }
    Ok(warnings)
}

/// Gives the real share of each split whose asked share whole groups could not meet.
pub(in crate::pipeline) fn unmet_shares(
    rule: &SplitRule,
    assignment: &Assignment,
    frames: &BTreeMap<Split, u64>,
) -> Vec<Note> {
    let groups_in = |wanted: Option<Split>| {
        let kept = assignment.groups.iter().zip(&assignment.placements).filter(|(_, placement)| {
            matches!(placement, &&Placement::In(split) if wanted.is_none_or(|own| own == split))
        });
        kept.map(|(group, _)| group).collect::<BTreeSet<_>>().len() as u64
    };
    let total = frames.values().sum::<u64>().max(1) as f64;
    let warning = |split: Split| {
        let (asked, real) = (rule.share(split), *frames.get(&split).unwrap_or(&0) as f64 / total);
        (asked > 0.0 && (real - asked).abs() > SHARE_TOLERANCE * asked).then(|| {
            format!(
                "[split] asks for {}% in {}, but it holds {:.0}% of the frames, from {} of {}; \
                 to change that, list the groups or try another `seed`",
                (1e4 * asked).round() / 100.0,
                split.name(),
                100.0 * real,
                groups_in(Some(split)),
                counted(groups_in(None), "group"),
            )
        })
    };
    HELD_OUT
        .into_iter()
        .filter_map(warning)
        .map(|text| Note::new(Code::SplitShareUnmet, text))
        .collect()
}
