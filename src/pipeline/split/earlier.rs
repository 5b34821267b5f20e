//! The takes of an earlier dataset, and which of this run's takes they are.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde::Serialize;

use super::spelling::{folded, normal_path, tails};
use super::{Located, Placement, Placements, SplitRule};
use crate::dataset::{Dataset, Split, StoredClip, counted};
use crate::motion::Result;
use crate::pipeline::Input;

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
    /// Names the first few of `moves`, if there are any.
    pub(in crate::pipeline) fn warning(moves: &[Self]) -> Option<String> {
        const NAMED: usize = 10;
        let named = moves.iter().take(NAMED).map(|Self { clip_id, from, to }| {
            format!("`{clip_id}` from {} to {}", from.name(), to.name())
        });
        let more = if moves.len() > NAMED { ", and others that --json lists" } else { "" };
        let (count, named) =
            (counted(moves.len() as u64, "clip"), Vec::from_iter(named).join(", "));
        (!moves.is_empty()).then(|| format!("{count} moved to another split: {named}{more}"))
    }
}

/// An earlier dataset beside this run's takes.
pub(in crate::pipeline) struct Matched<'a> {
    earlier: &'a Earlier,
    /// For each stored clip, the take that it came from.
    takes: Vec<Option<usize>>,
    /// For each take, the split that it had.
    pub(super) splits: Vec<Option<Split>>,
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
        let sources = self.clips.iter().flat_map(|clip| Path::new(&clip.source).ancestors());
        let sources: HashSet<_> = sources.collect();
        inputs.find(|input| sources.contains(Path::new(&input.source)))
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
        let take_of = |clip: &StoredClip| {
            let same_id = by_id.get(&*clip.source_clip_id).copied();
            let Some(key) = clip.take else { return by_path.find(clip).or(same_id) };
            let same_key = same_id.filter(|&index| takes[index].take.key == key);
            same_key.or_else(|| by_key.get(&key).copied()).or_else(|| by_path.find(clip))
        };
        let found: Vec<_> = self.clips.iter().map(take_of).collect();
        let mut splits = vec![None; takes.len()];
        for (clip, take) in self.clips.iter().zip(&found) {
            if let &Some(take) = take {
                splits[take] = Some(splits[take].map_or(clip.split, |own| clip.split.min(own)));
            }
        }
        Matched { earlier: self, takes: found, splits }
    }
}

impl Matched<'_> {
    pub(in crate::pipeline) fn is_empty(&self) -> bool {
        self.splits.iter().all(Option::is_none)
    }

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
            for tail in tails(&normal_path(&own.input.path().to_string_lossy())) {
                by_tail.entry(tail.to_owned()).or_default().push(index);
            }
        }
        Self { takes, by_tail }
    }

    /// A clip with a key needs its whole source to match. For one without, the longest tail that
    /// names one file will do, since its folder may have moved.
    fn find(&self, clip: &StoredClip) -> Option<usize> {
        let source = normal_path(&clip.source);
        let parts: Vec<_> = source.split('/').filter(|part| !matches!(*part, "." | "")).collect();
        let below_dots = parts.iter().rposition(|part| matches!(*part, ".." | "~"));
        let source = parts[below_dots.map_or(0, |last| last + 1)..].join("/");
        let mut tails = tails(&source).take(if clip.take.is_some() { 1 } else { usize::MAX });
        let found = tails.find_map(|tail| self.by_tail.get(tail))?;
        let is_same_clip = |&&index: &&usize| {
            let animation = self.takes[index].animation();
            clip.source_clip_id.ends_with(animation)
        };
        let mut same = found.iter().filter(is_same_clip);
        same.next().filter(|_| same.next().is_none()).copied()
    }
}
