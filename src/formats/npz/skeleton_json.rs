//! The skeleton.json that goes with an npz: `{"joints": [{"name", "parent", "offset"}]}`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::{Code, Error, Note, Result, did_you_mean};
use crate::formats::{Context, SideFile, encoding};
use crate::math::{Quat, from_wxyz, to_wxyz};
use crate::motion::{Joint, Limits, Skeleton};

pub(super) const FILE_NAME: &str = "skeleton.json";
const CODE: Code = Code::NpzBadSkeleton;

/// A joint as JSON has it.
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a joint with `name`, `parent` and `offset`")]
pub(super) struct Entry {
    name: String,
    /// An index or a name; -1 or null for the root.
    parent: Value,
    offset: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rest_rotation: Option<[f32; 4]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_site: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rotation_order: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `joints`")]
struct Document {
    joints: Vec<Entry>,
}

/// A skeleton, and how it lines up with the arrays.
pub(super) struct Listed {
    pub(super) skeleton: Skeleton,
    /// Each joint's place in the list that it came from, which is its column in the arrays.
    pub(super) columns: Vec<usize>,
    /// Where it came from, for messages.
    pub(super) source: String,
}

/// The nearest skeleton file, for an npz that neither a rule nor its own metadata gives one.
pub(super) fn find(context: &Context) -> Result<SideFile> {
    let files = context.side_files;
    if let Some(file) = files.beside(FILE_NAME)? {
        return Ok(file);
    }
    let mut places = format!("a {FILE_NAME} beside it");
    if let Some(folder) = files.folder_name() {
        let shared = format!("skeletons/{folder}.json");
        if let Some(file) = files.above(&shared)? {
            return Ok(file);
        }
        places += &format!(" or {shared} in a folder above");
    }
    let advice = format!("put {places}, or name one with `skeleton` in an [[input.rule]]");
    Err(Error::new(Code::NpzNoSkeleton, format!("this npz has no skeleton; {advice}")))
}

pub(super) fn read(file: &SideFile, limits: &Limits, notes: &mut Vec<Note>) -> Result<Listed> {
    let (text, guessed) = encoding::decode(&file.bytes);
    if let Some(encoding) = guessed {
        let message = format!("{} is not UTF-8, and was read as {encoding}", file.name);
        notes.push(Note::new(Code::NpzLatin1Names, message));
    }
    let document: Document = serde_json::from_str(&text).map_err(|cause| {
        let place = format!(" at line {} column {}", cause.line(), cause.column());
        let message = format!("this is not a skeleton: {}", cause.to_string().replace(&place, ""));
        Error::new(CODE, message).at_line(cause.line().max(1)).in_file(&file.name)
    })?;
    let line_of = |joint| line_of(&text, joint, document.joints.len());
    build(&document.joints, &file.name, line_of, limits, notes).map_err(|e| e.in_file(&file.name))
}

/// Makes a tree of `entries`, which may come in any order.
pub(super) fn build(
    entries: &[Entry],
    source: &str,
    line_of: impl Fn(usize) -> Option<usize>,
    limits: &Limits,
    notes: &mut Vec<Note>,
) -> Result<Listed> {
    limits.check_joints(entries.len())?;
    let fault = |(joint, cause): (usize, String)| {
        let error = Error::new(CODE, format!("joint {:?} {cause}", entries[joint].name));
        line_of(joint).into_iter().fold(error, Error::at_line)
    };
    let parents = parents(entries).map_err(fault)?;
    let columns = parents_first(&parents).map_err(fault)?;
    let mut places = vec![0; columns.len()];
    columns.iter().enumerate().for_each(|(place, &column)| places[column] = place);
    let joint = |&column: &usize| {
        let parent = parents[column].map(|parent| places[parent]);
        entries[column].to_joint(parent).map_err(|cause| fault((column, cause)))
    };
    let skeleton = Skeleton::new(columns.iter().map(joint).collect::<Result<_>>()?, limits, notes)?;
    if !columns.is_sorted() {
        let message = format!("{source} lists joints before their parents; put the parents first");
        notes.push(Note::new(Code::NpzJointsReordered, message));
    }
    Ok(Listed { skeleton, columns, source: source.to_owned() })
}

pub(super) fn write(skeleton: &Skeleton) -> SideFile {
    // A joint a line.
    let lines: Vec<_> = skeleton.iter().map(|joint| to_json(&Entry::from(joint))).collect();
    let text = format!("{{\"joints\": [\n  {}\n]}}\n", lines.join(",\n  "));
    SideFile { name: FILE_NAME.to_owned(), bytes: text.into_bytes() }
}

/// Straight to text: by way of `Value`, a float32 gains nine meaningless digits.
pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain structs are always valid JSON")
}

impl From<&Joint> for Entry {
    fn from(joint: &Joint) -> Self {
        let rest = joint.rest_rotation;
        Self {
            name: joint.name.clone(),
            parent: joint.parent.map_or(json!(-1), |parent| json!(parent)),
            offset: Some(joint.offset.into()),
            rest_rotation: (rest != Quat::identity()).then(|| to_wxyz(&rest)),
            end_site: joint.end_site.map(Into::into),
            rotation_order: Some(joint.order.to_string()),
        }
    }
}

impl Entry {
    pub(super) fn without_offset(name: String, parent: Value) -> Self {
        let offset = Some([0.0; 3]);
        Self { name, parent, offset, rest_rotation: None, end_site: None, rotation_order: None }
    }

    fn to_joint(&self, parent: Option<usize>) -> Result<Joint, String> {
        let offset = self.offset.or(parent.is_none().then_some([0.0; 3]));
        let mut joint = Joint::new(&self.name, parent, offset.ok_or("has no `offset`")?.into());
        joint.end_site = self.end_site.map(Into::into);
        if let Some(rest) = self.rest_rotation {
            let unit = Quat::try_new(from_wxyz(rest).into_inner(), f32::EPSILON);
            joint.rest_rotation = unit.ok_or("has a `rest_rotation` of length zero")?;
        }
        if let Some(order) = &self.rotation_order {
            joint.order = order.parse().map_err(|cause| format!("is wrong: {cause}"))?;
        }
        Ok(joint)
    }
}

/// The joint at fault, and the rest of a sentence about it.
type Fault = (usize, String);

fn parents(entries: &[Entry]) -> Result<Vec<Option<usize>>, Fault> {
    // `None` for a name that is repeated.
    let mut named: HashMap<&str, Option<usize>> = HashMap::new();
    for (index, entry) in entries.iter().enumerate() {
        named.entry(&entry.name).and_modify(|only| *only = None).or_insert(Some(index));
    }
    let resolve = |parent: &Value| match (parent.as_str(), parent.as_f64()) {
        (Some(name), _) => match named.get(name) {
            Some(None) => Err(format!("has the parent {parent}, a repeated name; give its index")),
            Some(&index) => Ok(index),
            None if name.is_empty() => Ok(None),
            None => {
                let hint = did_you_mean(name, entries.iter().map(|entry| &entry.name));
                Err(format!("has the parent {parent}, which is not a joint{hint}"))
            }
        },
        (_, Some(-1.0)) => Ok(None),
        (_, Some(index))
            if index.fract() == 0.0 && (0.0..entries.len() as f64).contains(&index) =>
        {
            Ok(Some(index as usize))
        }
        _ if parent.is_null() => Ok(None),
        _ => Err(format!(
            "has the parent {parent}; give a name, an index below {}, or -1 for the root",
            entries.len()
        )),
    };
    let entries = entries.iter().enumerate();
    entries.map(|(index, entry)| resolve(&entry.parent).map_err(|cause| (index, cause))).collect()
}

/// The joints in their own order, except that an ancestor moves up to where it is first needed.
fn parents_first(parents: &[Option<usize>]) -> Result<Vec<usize>, Fault> {
    if let Some(second) = (0..parents.len()).filter(|&joint| parents[joint].is_none()).nth(1) {
        return Err((second, "is a second root; give it a parent".to_owned()));
    }
    let (mut order, mut placed) = (Vec::new(), vec![false; parents.len()]);
    for joint in 0..parents.len() {
        let ancestors = std::iter::successors(Some(joint), |&joint| parents[joint]);
        let waiting: Vec<_> =
            ancestors.take_while(|&j| !placed[j]).take(parents.len() + 1).collect();
        if let Some(&looped) = waiting.get(parents.len()) {
            return Err((looped, "is its own ancestor; the root's parent must be -1".to_owned()));
        }
        waiting.iter().for_each(|&joint| placed[joint] = true);
        order.extend(waiting.iter().rev());
    }
    Ok(order)
}

/// The line of a joint's `name` key, unless other keys of that name leave it in doubt.
fn line_of(text: &str, joint: usize, joints: usize) -> Option<usize> {
    let list = text.find("\"joints\"")?;
    let is_key = |&(at, key): &(usize, &str)| {
        at > list && text[at + key.len()..].trim_start().starts_with(':')
    };
    let keys: Vec<_> = text.match_indices("\"name\"").filter(is_key).collect();
    (keys.len() == joints).then(|| text[..keys[joint].0].matches('\n').count() + 1)
}
