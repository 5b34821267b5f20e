//! The takes of an earlier dataset, and which of this run's takes they are.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde::Serialize;

use super::{Located, Placement, Placements, SplitRule};
use crate::base::spelling::{folded, normal_path, tails};
use crate::base::{Code, Note, Result, counted};
use crate::dataset::{Dataset, Split, StoredClip};
use crate::source::Input;

/// Seconds by which the lengths of a take and of its stored clip may differ, from rounding.
const SAME_LENGTH_S: f64 = 0.15;

pub(in crate::pipeline) struct Earlier {
    clips: Vec<StoredClip>,
    /// Whether its `[split]` picked the groups that this recipe's does.
    pub(in crate::pipeline) has_same_rule: bool,
}

/// A clip that is in another split than before.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Move {
    pub(crate) clip_id: String,
    pub(crate) from: Split,
    pub(crate) to: Split,
}

impl Move {
    /// The clips of input datasets that are not in the split that they had there.
    pub(in crate::pipeline) fn from_inputs(
        takes: &[Located],
        placements: &[Placement],
    ) -> Vec<Self> {
        let moved = |(own, placement): (&Located, &Placement)| {
            let (from, &Placement::In(to)) = (own.take.stored_split?, placement) else {
                return None;
            };
            (from != to).then(|| Self { clip_id: own.take.clip_id.clone(), from, to })
        };
        takes.iter().zip(placements).filter_map(moved).collect()
    }

    /// Names the first few of `moves`, if there are any.
    pub(in crate::pipeline) fn warning(moves: &[Self]) -> Option<Note> {
        const NAMED: usize = 10;
        let named = moves.iter().take(NAMED).map(|Self { clip_id, from, to }| {
            format!("`{clip_id}` from {} to {}", from.name(), to.name())
        });
        let more = if moves.len() > NAMED { ", and others that --json lists" } else { "" };
        let (count, named) =
            (counted(moves.len() as u64, "clip"), Vec::from_iter(named).join(", "));
        let message = format!("{count} moved to another split: {named}{more}");
        (!moves.is_empty()).then(|| Note::new(Code::SplitMoved, message))
    }
}

/// An earlier dataset beside this run's takes.
pub(in crate::pipeline) struct Matched<'a> {
    earlier: &'a Earlier,
    /// For each stored clip, the take that it came from.
    takes: Vec<Option<usize>>,
    /// For each take, the split that it had.
    pub(super) splits: Vec<Option<Split>>,
    /// Whether any take is surely one of its own.
    pub(in crate::pipeline) shares_input: bool,
}

impl Earlier {
    pub(in crate::pipeline) fn read(folder: &Path, rule: &SplitRule) -> Result<Self> {
        let dataset = Dataset::open(folder)?;
        Ok(Self {
            clips: dataset.stored_clips(rule.by.as_deref())?,
            has_same_rule: rule.picks_as(&dataset.manifest.recipe["split"]),
        })
    }

    /// The split that each id had. It is only a guess at the result, which spares a second build.
    pub(in crate::pipeline) fn placements(&self) -> Placements {
        let placed = |clip: &StoredClip| (clip.source_clip_id.clone(), Placement::In(clip.split));
        self.clips.iter().map(placed).collect()
    }

    /// The first of `inputs` that is, or is a folder above, the source of one of its clips.
    pub(in crate::pipeline) fn drew_on<'a>(
        &self,
        inputs: impl Iterator<Item = &'a Input>,
    ) -> Option<&'a Input> {
        let mut inputs = inputs.peekable();
        inputs.peek()?;
        let sources: Vec<_> = self.clips.iter().map(|clip| without_dots(&clip.source)).collect();
        let folders = sources.iter().flat_map(|source| Path::new(source).ancestors());
        let folders: HashSet<_> = folders.collect();
        let is_source = |path: &String| tails(path).any(|tail| folders.contains(Path::new(tail)));
        inputs.find(|input| paths_of(input).iter().any(is_source))
    }

    /// The split of each value of the `by` label, by its folded spelling.
    pub(super) fn splits_of_labels(&self) -> HashMap<String, Split> {
        let labelled =
            self.clips.iter().filter_map(|clip| Some((clip.label.as_ref()?, clip.split)));
        let distinct: BTreeSet<_> = labelled.collect();
        // Where spellings were in different splits, train wins.
        distinct.into_iter().fold(HashMap::new(), |mut splits, (label, split)| {
            let known = splits.entry(folded(label)).or_insert(split);
            *known = split.min(*known);
            splits
        })
    }

    /// A take is known by its key. One whose key is gone, since it was edited or stored by a release
    /// that kept no keys, is known by its path, and failing that by its id.
    pub(in crate::pipeline) fn matched(&self, takes: &[Located]) -> Matched<'_> {
        let by_id: HashMap<&str, usize> =
            takes.iter().enumerate().map(|(index, own)| (&*own.take.clip_id, index)).collect();
        let mut by_key = HashMap::new();
        for (index, own) in takes.iter().enumerate() {
            by_key.entry(own.take.key).or_insert(index);
        }
        let by_path = std::cell::LazyCell::new(|| Paths::of(takes));
        // Each match comes with whether it is sure: a name alone may be that of another take.
        let take_of = |clip: &StoredClip| {
            let same_id = by_id.get(&*clip.source_clip_id).copied();
            let same_key = clip.take.and_then(|key| {
                same_id.filter(|&at| takes[at].take.key == key).or(by_key.get(&key).copied())
            });
            // Unrelated sets often hold the same T-pose.
            let by_motion = same_key.map(|take| (take, takes[take].take.samples > 1));
            let by_name = || by_path.find(clip, same_id).or(same_id.map(|take| (take, false)));
            let (take, is_sure) = by_motion.or_else(by_name)?;
            let is_as_long = (takes[take].take.seconds() - clip.seconds).abs() < SAME_LENGTH_S;
            let is_unmoved = || by_path.find(clip, same_id).is_some_and(|(_, is_whole)| is_whole);
            Some((take, is_sure || (clip.take.is_none() && is_as_long) || is_unmoved()))
        };
        let found: Vec<_> = self.clips.iter().map(take_of).collect();
        let shares_input = found.iter().flatten().any(|&(_, is_sure)| is_sure);
        let found: Vec<_> = found.into_iter().map(|own| Some(own?.0)).collect();
        let mut splits = vec![None; takes.len()];
        for (clip, take) in self.clips.iter().zip(&found) {
            if let &Some(take) = take {
                splits[take] = Some(splits[take].map_or(clip.split, |own| clip.split.min(own)));
            }
        }
        Matched { earlier: self, takes: found, splits, shares_input }
    }
}

impl Matched<'_> {
    pub(in crate::pipeline) fn earlier(&self) -> &Earlier {
        self.earlier
    }

    /// The id that each stored clip has now, if its take is still among the inputs. A mirror or a
    /// piece keeps its tags.
    fn clips_now<'a>(
        &'a self,
        takes: &'a [Located],
    ) -> impl Iterator<Item = (&'a StoredClip, Option<(usize, String)>)> {
        self.earlier.clips.iter().zip(&self.takes).map(|(clip, take)| {
            let tags = clip.clip_id.strip_prefix(&clip.source_clip_id).unwrap_or_default();
            (clip, take.map(|take| (take, format!("{}{tags}", takes[take].take.clip_id))))
        })
    }

    pub(in crate::pipeline) fn moves(
        &self,
        takes: &[Located],
        placements: &[Placement],
    ) -> Vec<Move> {
        let moved = |(clip, now): (&StoredClip, Option<(usize, String)>)| {
            let (take, clip_id) = now?;
            let Placement::In(to) = placements[take] else { return None };
            (to != clip.split).then_some(Move { clip_id, from: clip.split, to })
        };
        self.clips_now(takes).filter_map(moved).collect()
    }

    /// The ids of the stored clips that the new dataset lacks, also under a new name.
    pub(in crate::pipeline) fn removed(
        &self,
        takes: &[Located],
        is_kept: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let mut claimed = HashSet::new();
        let mut clips: Vec<_> = self.clips_now(takes).collect();
        // Of two copies, the one that kept its name is the one that stayed.
        clips.sort_by_key(|(clip, now)| now.as_ref().is_none_or(|(_, id)| *id != clip.clip_id));
        let gone = clips.into_iter().filter_map(|(clip, now)| {
            let stays = now.is_some_and(|(_, id)| is_kept(&id) && claimed.insert(id));
            (!stays).then(|| clip.clip_id.clone())
        });
        gone.collect()
    }
}

/// Takes by every tail of their files' paths.
struct Paths<'a> {
    takes: &'a [Located<'a>],
    by_tail: HashMap<String, Vec<usize>>,
}

impl<'a> Paths<'a> {
    fn of(takes: &'a [Located<'a>]) -> Self {
        let mut by_tail = HashMap::<_, Vec<_>>::new();
        for (index, own) in takes.iter().enumerate() {
            let paths = paths_of(own.input);
            for tail in paths.iter().flat_map(|path| tails(path)) {
                let sharing: &mut Vec<_> = by_tail.entry(tail.to_owned()).or_default();
                if sharing.last() != Some(&index) {
                    sharing.push(index);
                }
            }
        }
        Self { takes, by_tail }
    }

    /// The take with the longest tail of the clip's source, and whether that is all of the source.
    /// Among several, only `same_id` will do.
    fn find(&self, clip: &StoredClip, same_id: Option<usize>) -> Option<(usize, bool)> {
        let source = without_dots(&clip.source);
        let (tail, found) =
            tails(&source).find_map(|tail| Some((tail, self.by_tail.get(tail)?)))?;
        let is_same_clip =
            |&take: &usize| clip.source_clip_id.ends_with(self.takes[take].animation());
        let only = || {
            let mut same = found.iter().copied().filter(is_same_clip);
            same.next().filter(|_| same.next().is_none())
        };
        let take = same_id.filter(|take| found.binary_search(take).is_ok()).or_else(only)?;
        Some((take, tail == source))
    }
}

/// Where the file is, and how the recipe names it. A link makes the two differ.
fn paths_of(input: &Input) -> [String; 2] {
    [&input.path().to_string_lossy(), &*input.source].map(without_dots)
}

/// The part of a path that is the same however it is spelled: what follows any `..` or `~`.
fn without_dots(path: &str) -> String {
    let path = normal_path(path);
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "." | "")).collect();
    let last_dots = parts.iter().rposition(|part| matches!(*part, ".." | "~"));
    parts[last_dots.map_or(0, |last| last + 1)..].join("/")
}
