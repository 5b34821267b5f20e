//! Finding the takes in nested dicts and lists, such as a tracker's people or frames.

use std::collections::BTreeMap;

use super::archive::{Archive, Array};
use super::{amass, keys, layout_of, positions, read_layout, smpl, unknown};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::formats::pickle::Value;
use crate::motion::RawClip;

type Members = Vec<(String, Value)>;

/// Dicts that hold the parameters of the person around them, and the ending that tells their space.
const GROUPS: [(&str, &str); 6] = [
    ("smpl_params_global", ""),
    ("smplx_params", ""),
    ("smpl_params", ""),
    ("smplx", ""),
    ("smpl", ""),
    ("smpl_params_incam", amass::CAMERA[0]),
];
/// The lists of a 4D-Humans frame that are read. Each has an item for each person.
const OF_EACH_PERSON: [&str; 3] = ["smpl", "camera", "size"];
/// Bytes. A longer key is no person's name, and each of their clips would hold a copy.
const LONGEST_NAME: usize = 200;
const FRAME_IDS: &str = "frame_ids";

pub(in crate::formats) fn read_value(value: Value, context: &Context) -> Result<Vec<RawClip>> {
    if value.entries().is_none() && children(&value).is_empty() {
        return positions::read_array(Array::of("array", value, context.limits), context);
    }
    let found = Search::new(context).clips(&value, &Vec::new())?;
    found.ok_or_else(|| unknown(&Archive::of(members(&value), context.limits)))
}

/// The takes in the pickled members of an npz that is in no layout itself.
pub(super) fn read_pickled(archive: &Archive, context: &Context) -> Result<Vec<RawClip>> {
    let (mut pickled, mut refusal) = (Vec::new(), None);
    for key in archive.keys() {
        match archive.value(key) {
            Ok(value) => pickled.extend(value.map(|value| (key, value))),
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    let rate = keys::first(archive, keys::RATES).and_then(|key| {
        Some((key.to_owned(), Value::Float(*archive.array(key).ok()?.numbers().ok()?.first()?)))
    });
    let found = Search::new(context).clips(&Value::dict(pickled), &Vec::from_iter(rate))?;
    let unknown = unknown(archive);
    found.ok_or_else(|| refusal.filter(|_| unknown.kind() != Code::NpzNotMotion).unwrap_or(unknown))
}

struct Search<'a> {
    context: &'a Context<'a>,
    /// Those of the clips so far, which share the limit on a clip's size.
    frames: u64,
    dicts: u64,
}

impl<'a> Search<'a> {
    fn new(context: &'a Context<'a>) -> Self {
        Self { context, frames: 0, dicts: 0 }
    }

    /// `None` if there is no motion in `value`. `around` is what the dicts around it say of all their takes.
    fn clips(&mut self, value: &Value, around: &Members) -> Result<Option<Vec<RawClip>>> {
        let (limits, mut members) = (self.context.limits, members(value));
        let is_new = |(key, _): &&(String, Value)| value.get(key).is_none();
        members.extend(around.iter().filter(is_new).cloned());
        let is_shared =
            |(key, _): &&(String, Value)| key == "gender" || keys::RATES.contains(&&**key);
        let around = Vec::from_iter(members.iter().filter(is_shared).cloned());
        let archive = Archive::of(members, limits);
        if let Some(layout) = layout_of(&archive) {
            let clips = read_layout(layout, &archive, self.context)?;
            for clip in &clips {
                self.frames += (clip.poses.frames() + amass::SKELETON_FRAMES) as u64;
                limits
                    .check_clip(clip.skeleton.len(), self.frames - amass::SKELETON_FRAMES as u64)?;
            }
            return Ok(Some(clips));
        }
        let children = children(value);
        self.visit(children.len())?;
        if let Some(people) = by_person(&children) {
            return self.each(people, &around);
        }
        let is_frame = |(_, child): &(String, Value)| {
            amass::is_one_frame(&Archive::of(self::members(child), limits))
        };
        if children.len() > 1 && children.iter().all(is_frame) {
            let stacked = Archive::of([stack(&children), around].concat(), limits);
            return read_layout(&amass::LAYOUT, &stacked, self.context).map(Some);
        }
        self.each(children, &around)
    }

    /// Counts each dict as a frame of a body, since a few bytes can share one dict millions of times.
    fn visit(&mut self, dicts: usize) -> Result<()> {
        self.dicts += dicts as u64;
        self.context.limits.check_clip(smpl::BODY, self.dicts)
    }

    /// The clips of each child, under its name if several have some.
    fn each(&mut self, children: Members, around: &Members) -> Result<Option<Vec<RawClip>>> {
        let (mut found, mut others) = (Vec::new(), Vec::new());
        for (name, child) in children {
            let named = |error: Error| {
                Error::new(error.kind(), format!("in `{name}`: {}", error.message()))
            };
            match self.clips(&child, around).map_err(named)? {
                Some(clips) => found.push((name, clips)),
                None => others.push(name),
            }
        }
        let passed_over = others.first().map(|first| {
            let more = if others.len() > 1 {
                format!(" and {} more", others.len() - 1)
            } else {
                String::new()
            };
            Note::new(
                Code::NpzUnusedArrays,
                format!("passed over: `{first}`{more}, in no known layout of motion"),
            )
        });
        let (is_named, mut all) = (found.len() > 1, Vec::new());
        for (name, clips) in found {
            for mut clip in clips {
                if is_named {
                    let own = clip.animation.map_or(String::new(), |own| format!(".{own}"));
                    clip.animation = Some(format!("{name}{own}"));
                }
                clip.notes.extend(passed_over.clone());
                all.push(clip);
            }
        }
        Ok((!all.is_empty()).then_some(all))
    }
}

/// A dict's entries, with those of its [`GROUPS`] in their place.
fn members(value: &Value) -> Members {
    let group = |key: &str| value.get(key).and_then(Value::entries);
    let is_group = |key: &str| GROUPS.iter().any(|(name, _)| *name == key) && group(key).is_some();
    let grouped = GROUPS.iter().flat_map(|&(name, ending)| {
        group(name)
            .into_iter()
            .flatten()
            .map(move |(key, own)| (format!("{key}{ending}"), own.clone()))
    });
    let plain = value.entries().into_iter().flatten().filter(|(key, _)| !is_group(key));
    let all = grouped.chain(plain.map(|(key, own)| (key.to_owned(), own.clone())));
    all.filter(|(_, own)| *own != Value::None).collect()
}

/// The dicts and lists of dicts in `value`, by key or by index.
fn children(value: &Value) -> Members {
    let is_dict = |own: &Value| own.entries().is_some();
    let is_nested =
        |own: &Value| is_dict(own) || own.items().is_some_and(|all| all.iter().any(is_dict));
    let name = |at: usize, key: &str| {
        if key.len() > LONGEST_NAME { at.to_string() } else { key.to_owned() }
    };
    let entries = value
        .entries()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(at, (key, own))| (name(at, key), own));
    let items =
        value.items().into_iter().flatten().enumerate().map(|(at, own)| (at.to_string(), own));
    entries
        .chain(items)
        .filter(|(_, own)| is_nested(own))
        .map(|(key, own)| (key, own.clone()))
        .collect()
}

/// One list for each key of these frames. Their names are their ids, if all are numbers.
fn stack(frames: &Members) -> Members {
    let mut columns = BTreeMap::<String, Vec<Value>>::new();
    for (key, value) in frames.iter().flat_map(|(_, frame)| members(frame)) {
        columns.entry(key).or_default().push(value);
    }
    let ids = frames.iter().map(|(name, _)| name.parse().ok().map(Value::Int));
    if let Some(ids) = ids.collect::<Option<_>>() {
        columns.entry(FRAME_IDS.to_owned()).or_insert(ids);
    }
    let is_constant = |key: &str| key == "gender" || keys::RATES.contains(&key);
    let column = |(key, mut all): (String, Vec<Value>)| {
        let value = if is_constant(&key) { all.swap_remove(0) } else { Value::list(all) };
        (key, value)
    };
    columns.into_iter().map(column).collect()
}

/// 4D-Humans lists the people of each frame. This gives the frames of each person, in each shot.
fn by_person(frames: &Members) -> Option<Members> {
    let (mut people, mut shot) = (BTreeMap::<(i64, usize), Members>::new(), 0);
    for (index, (_, frame)) in frames.iter().enumerate() {
        let item = |key: &str, place: usize| frame.get(key)?.items()?.get(place);
        let time = frame.get("time").and_then(whole).unwrap_or(index as i64);
        shot += usize::from(index > 0 && frame.get("shot").and_then(whole) == Some(1));
        for (place, id) in frame.get("tid")?.items()?.iter().enumerate() {
            // A person who is lost is listed on for a while, in their last pose.
            if item("tracked_time", place).and_then(whole).is_some_and(|unseen| unseen > 0) {
                continue;
            }
            let own =
                OF_EACH_PERSON.iter().filter_map(|&key| Some((key, item(key, place)?.clone())));
            people
                .entry((whole(id)?, shot))
                .or_default()
                .push((time.to_string(), Value::dict(own)));
        }
    }
    let person = |((id, shot), frames): ((i64, usize), Members)| {
        let name = if shot == 0 { id.to_string() } else { format!("{id}.shot{shot}") };
        (name, Value::dict(stack(&frames)))
    };
    Some(people.into_iter().map(person).collect())
}

/// A Python integer, or one of NumPy's.
fn whole(value: &Value) -> Option<i64> {
    Array::of("", value.clone(), &Default::default()).numbers().ok()?.first().copied()
}
