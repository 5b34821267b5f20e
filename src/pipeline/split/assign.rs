//! Joining takes into groups, and giving each group one split.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::duplicates::{copies, notes};
use super::earlier::Matched;
use super::links::Links;
use super::{Located, Placement, SplitRule, file_names, warnings};
use crate::base::spelling::folded;
use crate::base::{Code, Error, Note, Result, counted};
use crate::dataset::Split;
use crate::math::DisjointSets;
use crate::pipeline::Recipe;
use crate::pipeline::recipe::Duplicates;

/// Conflicts that an error spells out.
const LISTED_CONFLICTS: usize = 5;

/// What becomes of each of a run's takes, in their order.
pub(in crate::pipeline) struct Assignment {
    pub(in crate::pipeline) placements: Vec<Placement>,
    /// The name of each take's group.
    pub(in crate::pipeline) groups: Vec<String>,
    /// By take: the twin that it has.
    pub(in crate::pipeline) notes: BTreeMap<usize, Note>,
    pub(in crate::pipeline) warnings: Vec<Note>,
}

/// `earlier` are the datasets whose splits are kept, highest priority first.
pub(in crate::pipeline) fn assign(
    recipe: &Recipe,
    takes: &[Located],
    links: &Links,
    earlier: &[&Matched],
) -> Result<Assignment> {
    let rule = &recipe.split;
    let copies = match recipe.duplicates {
        Duplicates::Drop => copies(takes, links, rule),
        Duplicates::Keep => vec![None; takes.len()],
    };
    let mut sets = DisjointSets::new(takes.len());
    join_by_label_or_file(&mut sets, takes, &copies, rule);
    let units = sets.roots();
    links.pairs().for_each(|(one, other)| sets.join(one, other));
    join_by_stored_key(&mut sets, takes);

    let had = earlier_splits(takes, earlier, rule);
    let assigner = Assigner { rule, takes, copies: &copies, units: &units, had: &had };
    let (mut splits, mut groups) =
        (vec![Split::Train; takes.len()], vec![String::new(); takes.len()]);
    let mut conflicts = Vec::new();
    for members in sets.members() {
        let (name, by_share) = assigner.name_and_share(&members);
        let split = assigner.split_of(&members, by_share).map_err(|pair| conflicts.push(pair));
        for &take in &members {
            splits[take] = split.unwrap_or_else(|()| assigner.split_alone(take, by_share));
            groups[take].clone_from(&name);
        }
    }

    let mut warnings = warnings::about_lists(rule, takes, &splits, &copies)?;
    if !conflicts.is_empty() {
        let groups = counted(conflicts.len() as u64, "group");
        let first = assigner.describe(conflicts[0], links);
        if !rule.allow_leaks {
            let listed = conflicts.iter().take(LISTED_CONFLICTS);
            let listed = listed.map(|&pair| format!("\n  {}", assigner.describe(pair, links)));
            let message = format!(
                "{groups} would be in more than one split, so nothing was written. Mend the labels \
                 or the table, leave one clip out, or set `allow_leaks = true` under [split]:{}",
                listed.collect::<String>()
            );
            return Err(Error::new(Code::SplitLeak, message));
        }
        let message = format!("`allow_leaks` leaves {groups} in more than one split: {first}");
        warnings.push(Note::new(Code::SplitLeakAllowed, message));
    }
    let placed = |(copy, &split): (&Option<usize>, &Split)| {
        copy.map_or(Placement::In(split), |kept| {
            Placement::CopyOf(takes[kept].take.clip_id.clone())
        })
    };
    Ok(Assignment {
        placements: copies.iter().zip(&splits).map(placed).collect(),
        notes: notes(takes, links, &copies, &splits),
        groups,
        warnings,
    })
}

impl Links {
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let by_motion = self.by_motion.iter().map(|twins| (twins.longer, twins.shorter));
        by_motion.chain(self.by_name.iter().copied())
    }
}

fn join_by_label_or_file(
    sets: &mut DisjointSets,
    takes: &[Located],
    copies: &[Option<usize>],
    rule: &SplitRule,
) {
    let (mut labels, mut files) = (HashMap::new(), HashMap::new());
    for (index, own) in takes.iter().enumerate().filter(|&(index, _)| copies[index].is_none()) {
        let values = own.take.labels.iter().chain(&own.take.inherited_labels);
        for name in values.map(|label| folded(label)).chain(own.take.stored_group.clone()) {
            sets.join(*labels.entry(name).or_insert(index), index);
        }
        if rule.by.is_none() {
            sets.join(*files.entry(&own.input.id).or_insert(index), index);
        }
    }
}

/// A stored clip may be too short a piece for the twin search, but it has the key of its whole take.
fn join_by_stored_key(sets: &mut DisjointSets, takes: &[Located]) {
    let stored = takes.iter().enumerate().filter(|(_, own)| own.input.stored().is_some());
    let stored: HashMap<_, _> = stored.map(|(index, own)| (own.take.key, index)).collect();
    for (index, own) in takes.iter().enumerate() {
        if let Some(&other) = stored.get(&own.take.key) {
            sets.join(other, index);
        }
    }
}

/// The split that each take's value of the `by` label had, so that a relabelled clip joins its new
/// subject. Failing that, the split that the take itself had.
fn earlier_splits(takes: &[Located], earlier: &[&Matched], rule: &SplitRule) -> Vec<Option<Split>> {
    let mut splits: Vec<_> = takes.iter().map(|own| own.take.stored_split).collect();
    for dataset in earlier {
        let of_labels = dataset.earlier().splits_of_labels();
        for ((split, own), &had) in splits.iter_mut().zip(takes).zip(&dataset.splits) {
            let of_label = own.take.labels.first().and_then(|label| of_labels.get(&folded(label)));
            *split = split.or(of_label.copied().or(had).filter(|&split| rule.may_keep(split)));
        }
    }
    splits
}

struct Assigner<'a> {
    rule: &'a SplitRule,
    takes: &'a [Located<'a>],
    copies: &'a [Option<usize>],
    /// For each take, the first that has its label or its file. A group is units joined by twins.
    units: &'a [usize],
    had: &'a [Option<Split>],
}

/// Two takes of one group, each with the split that the user gave it.
type Conflict = [(usize, Split); 2];

impl Assigner<'_> {
    /// A group is named after its first label, or else the key of its longest original.
    fn name_and_share(&self, members: &[usize]) -> (String, Split) {
        let kept = members.iter().filter(|&&take| self.copies[take].is_none());
        let labels = kept.flat_map(|&take| &self.takes[take].take.labels);
        if let Some(label) = labels.map(|label| folded(label)).min() {
            let split = self.rule.split_of_label(&label);
            return (label, split);
        }
        // A file is keyed by its first clip, as when its task placed it.
        let is_first = |&&take: &&usize| {
            take == 0 || !std::ptr::eq(self.takes[take - 1].input, self.takes[take].input)
        };
        let rank = |&&take: &&usize| {
            let Located { take, input } = self.takes[take];
            (members.len() > 1 && file_names::is_derived(input), Reverse(take.samples), take.key)
        };
        let first = members.iter().filter(is_first).min_by_key(rank).unwrap_or(&members[0]);
        let key = self.takes[*first].take.key;
        let stored =
            members.iter().filter_map(|&take| self.takes[take].take.stored_group.clone()).min();
        (stored.unwrap_or_else(|| format!("{key:016x}")), self.rule.split_of_key(key))
    }

    /// With `by`, a split that is given as a list holds no other group.
    fn is_closed(&self, split: Split) -> bool {
        self.rule.by.is_some() && !self.rule.list(split).is_empty()
    }

    fn split_of(&self, members: &[usize], by_share: Split) -> Result<Split, Conflict> {
        let (kept, dropped): (Vec<usize>, Vec<usize>) =
            members.iter().partition(|&&take| self.copies[take].is_none());
        let explicit_split = |&take: &usize| Some((take, self.explicit_split(take)?));
        let mut statements = kept.iter().filter_map(explicit_split);
        if let Some(first) = statements.next() {
            let other = statements.find(|other| other.1 != first.1);
            let other = other.or_else(|| self.unlisted(&kept, first.1));
            return other.map_or(Ok(first.1), |other| Err([first, other]));
        }
        let stored = |&take: &usize| Some((take, self.takes[take].take.stored_split?));
        let mut stored = kept.iter().filter_map(stored).filter(|_| self.rule.allow_leaks);
        if let Some(first) = stored.next()
            && let Some(other) = stored.find(|other| other.1 != first.1)
        {
            return Err([first, other]);
        }
        // A copy that was held out by name leaves its place to the one that is kept.
        let inherited = dropped.iter().filter_map(|&take| self.explicit_split(take));
        let inherited = inherited.filter(|_| self.rule.by.is_none()).max();
        Ok(inherited.or_else(|| self.earlier_split(members)).unwrap_or(by_share))
    }

    fn explicit_split(&self, take: usize) -> Option<Split> {
        self.takes[take].explicit_split(self.rule)
    }

    /// A take that only a twin would draw into `split`, although its own label is not on the list.
    fn unlisted(&self, members: &[usize], split: Split) -> Option<(usize, Split)> {
        if !self.is_closed(split) {
            return None;
        }
        let explicit_split = members.iter().filter(|&&take| self.explicit_split(take).is_some());
        let explicit_units: HashSet<_> = explicit_split.map(|&take| self.units[take]).collect();
        let &take = members.iter().find(|&&take| !explicit_units.contains(&self.units[take]))?;
        Some((take, self.rule.split_of_label(self.takes[take].take.labels.first()?)))
    }

    /// Where a group's takes were in different splits it goes towards train, since a model may have
    /// been trained on them already.
    fn earlier_split(&self, members: &[usize]) -> Option<Split> {
        let had = members.iter().filter_map(|&take| self.had[take]);
        had.filter(|&split| !self.is_closed(split)).min()
    }

    /// The split of a take whose group is allowed to leak.
    fn split_alone(&self, take: usize, by_share: Split) -> Split {
        let label = self.takes[take].take.labels.first();
        let had = self.had[take].filter(|&split| !self.is_closed(split));
        let by_label = label.map(|label| self.rule.split_of_label(label));
        self.explicit_split(take).or(had).or(by_label).unwrap_or(by_share)
    }

    /// Names two twins in different splits if there are any, since those are what the user can mend.
    fn describe(&self, conflict: Conflict, links: &Links) -> String {
        let [one, other] = conflict.map(|(take, _)| self.units[take]);
        let between = |&(a, b): &(usize, usize)| (self.units[a], self.units[b]) == (one, other);
        let twins = links.pairs().flat_map(|(a, b)| [(a, b), (b, a)]).find(between);
        let (takes, relation) = match twins {
            _ if one == other => (conflict.map(|(take, _)| take), "are in one group"),
            Some((a, b)) => ([a, b], "show the same take"),
            None => (conflict.map(|(take, _)| take), "are linked by twins"),
        };
        let [one, other] = [0, 1].map(|side| {
            let take = self.takes[takes[side]].take;
            let label = take.labels.first().map_or(String::new(), |label| format!("{label}, "));
            format!("`{}` ({label}{})", take.clip_id, conflict[side].1.name())
        });
        format!("{one} and {other} {relation}")
    }
}
