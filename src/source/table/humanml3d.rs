//! HumanML3D's own files as a table: a folder's captions and lists, or the index of the official set.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Entry, Listed, Options, Table, Time, split_named};
use crate::base::spelling::composed;
use crate::base::{Code, Error, Result, resolve};
use crate::formats::encoding::decode;
use crate::formats::table::{Row, Sheet};
use crate::motion::Clip;
use crate::source::Spec;

/// The label of a caption's start and end in seconds, within a clip that is not cut there.
pub(crate) const CAPTION_RANGE: &str = "caption_range";
/// The label of the list that the official set has a clip in. It puts parts of one take in several.
pub(crate) const OFFICIAL_SPLIT: &str = "official_split";
pub(super) const INDEX: [&str; 4] = ["source_path", "start_frame", "end_frame", "new_name"];
/// A caption, and its words with their parts of speech.
pub(super) const CAPTION_LABELS: [&str; 2] = ["caption", "tokens"];
const FPS: f64 = 20.0;
/// The folders that may hold the motion, the most exact first.
const MOTION: [&str; 3] = ["new_joint_vecs", "motion_data", "new_joints"];
/// The frames that the official set drops from the start of each take of these sets.
const DROPPED: [(&str, u32); 5] = [
    ("Eyes_Japan_Dataset", 60),
    ("MPI_HDM05", 60),
    ("TotalCapture", 20),
    ("MPI_Limits", 20),
    ("Transitions_mocap", 10),
];

struct Caption {
    labels: [(String, String); 2],
    /// Seconds. `None` is the whole clip.
    range: Option<[f64; 2]>,
}

fn text(path: &Path) -> Result<Option<String>> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(Some(decode(&bytes).0.into_owned())),
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::reading(path, &cause)),
    }
}

fn captions(folder: &Path, name: &str) -> Result<Vec<Caption>> {
    let path = folder.join("texts").join(format!("{name}.txt"));
    let caption = |line: &str| {
        // A caption may itself hold a `#`.
        let parts = Vec::from_iter(line.rsplitn(4, '#').map(str::trim));
        let seconds = |at: usize| {
            parts.get(at)?.parse().ok().map(|own: f64| if own.is_nan() { 0.0 } else { own })
        };
        let (range, tokens, caption) = match (seconds(1).zip(seconds(0)), &parts[..]) {
            (Some((0.0, 0.0)), &[_, _, tokens, caption]) => (None, tokens, caption),
            // The official texts have ranges that hold no frame, which their loaders pass over.
            (Some((start, end)), &[_, _, tokens, caption]) => {
                (Some((0.0 <= start && start < end).then_some([start, end])?), tokens, caption)
            }
            _ => (None, "", line.split('#').next()?.trim()),
        };
        let labels = [(CAPTION_LABELS[0], caption), (CAPTION_LABELS[1], tokens)]
            .map(|(key, own)| (key.to_owned(), own.to_owned()));
        (!caption.is_empty()).then_some(Caption { labels, range })
    };
    Ok(text(&path)?.unwrap_or_default().lines().filter_map(caption).collect())
}

/// The list that has each name.
fn lists(folder: &Path) -> Result<HashMap<String, &'static str>> {
    let mut lists = HashMap::new();
    for (below, list) in ["", "split"]
        .into_iter()
        .flat_map(|below| ["train", "val", "test"].map(|list| (below, list)))
    {
        let names = text(&folder.join(below).join(format!("{list}.txt")))?.unwrap_or_default();
        lists.extend(names.split_whitespace().map(|name| (composed(name).into_owned(), list)));
    }
    Ok(lists)
}

impl Table {
    /// If an input is a HumanML3D folder, its motion takes its place, and this is the table of the rest.
    pub(crate) fn of_inputs(inputs: &mut [Spec], start: &Path) -> Result<Option<Self>> {
        let mut table: Option<Self> = None;
        for input in inputs {
            let named = PathBuf::from(input.name());
            let folder = resolve(start, &named);
            let motion = MOTION.into_iter().find(|own| folder.join(own).is_dir());
            let Some(motion) = motion.filter(|_| folder.join("texts").is_dir()) else { continue };
            *input = Spec::Path(named.join(motion));
            let (lists, table) = (
                lists(&folder)?,
                table.get_or_insert_with(|| Self::empty(Options::of(named.join("texts")))),
            );
            let files = walkdir::WalkDir::new(folder.join(motion)).max_depth(1).sort_by_file_name();
            let files = files.into_iter().flatten().map(walkdir::DirEntry::into_path);
            for file in files.filter(|file| file.extension().is_some_and(|own| own == "npy")) {
                let name = file.file_stem().unwrap_or_default().to_string_lossy();
                let split =
                    lists.get(&*composed(&name)).map(|list| split_named(list)).transpose()?;
                let twin = name.strip_prefix('M').map_or(format!("M{name}"), str::to_owned);
                let is_image = file
                    .with_file_name(format!("{twin}.npy"))
                    .is_file()
                    .then(|| twin.len() < name.len());
                let entry = |caption: Caption| {
                    let [start, end] =
                        [0, 1].map(|at| caption.range.map(|range| Time::Seconds(range[at])));
                    Entry {
                        start,
                        end,
                        split,
                        is_image,
                        labels: caption.labels.into(),
                        ..Entry::default()
                    }
                };
                let mut entries = Vec::from_iter(captions(&folder, &name)?.into_iter().map(entry));
                entries.extend(entries.is_empty().then(|| Entry {
                    split,
                    is_image,
                    ..Entry::default()
                }));
                let id = file
                    .strip_prefix(folder.parent().unwrap_or(&folder))
                    .unwrap_or(&file)
                    .to_string_lossy();
                table.rows.extend((1..).zip(entries).map(|(line, entry)| Listed {
                    line,
                    id: id.to_string(),
                    entry,
                }));
            }
            table.has_splits |= !lists.is_empty();
        }
        Ok(table)
    }

    fn empty(options: Options) -> Self {
        let labels = CAPTION_LABELS.map(str::to_owned).into();
        Self {
            options,
            labels,
            has_splits: false,
            guessed_encoding: None,
            rows: Vec::new(),
            under: None,
        }
    }

    /// From the official index.csv, whose captions and lists are in `folder` or its HumanML3D.
    pub(super) fn of_index(sheet: &Sheet, options: Options, folder: &Path) -> Result<Self> {
        let folder =
            Some(folder.join("HumanML3D")).filter(|own| own.is_dir()).unwrap_or(folder.to_owned());
        let (lists, mut table) = (lists(&folder)?, Self::empty(options));
        table.labels.extend([INDEX[3], OFFICIAL_SPLIT, CAPTION_RANGE].map(str::to_owned));
        let listed = |row: &Row| {
            let [path, start, end, name] = INDEX
                .map(|key| sheet.column(&[key]).and_then(|at| row.get(at)).unwrap_or_default());
            let name = name.trim_end_matches(".npy");
            let is_whole = path.contains("humanact12");
            let dropped = DROPPED.iter().find(|(set, _)| path.contains(set)).map_or(0, |own| own.1);
            let frame = |cell: &str| {
                let misfit = || {
                    Error::new(Code::TableBadCell, format!("`{cell}` is not a frame"))
                        .at_line(row.line)
                };
                cell.parse::<u32>()
                    .map(|own| Time::Frames(f64::from(own) + f64::from(dropped)))
                    .map_err(|_| misfit())
            };
            let [start, end] =
                [start, end].map(|cell| (!is_whole).then(|| frame(cell)).transpose());
            let mut labels = vec![(INDEX[3].to_owned(), name.to_owned())];
            labels.extend(
                lists.get(name).map(|list| (OFFICIAL_SPLIT.to_owned(), (*list).to_owned())),
            );
            for Caption { labels: own, range } in captions(&folder, name)? {
                let [start, end] = range.unwrap_or_default();
                labels.extend(
                    own.into_iter().chain([(CAPTION_RANGE.to_owned(), format!("{start} {end}"))]),
                );
            }
            let id = path
                .split_once(if is_whole { "humanact12/" } else { "pose_data/" })
                .map_or(path, |(_, below)| below);
            let entry = Entry {
                start: start?,
                end: end?,
                split: lists.get(name).map(|list| split_named(list)).transpose()?,
                labels,
                is_official: !is_whole,
                ..Entry::default()
            };
            Ok(Listed { line: row.line, id: id.trim_end_matches(".npy").to_owned(), entry })
        };
        table.rows = sheet.rows.iter().map(listed).collect::<Result<_>>()?;
        // A take has one split, so all of it is held out if any part is.
        let mut splits = HashMap::new();
        for Listed { id, entry, .. } in &table.rows {
            let own = splits.entry(id.clone()).or_insert(entry.split);
            *own = entry.split.max(*own);
        }
        table.rows.iter_mut().for_each(|row| row.entry.split = splits[&row.id]);
        Ok(table)
    }
}

/// The frames of a take that the official set keeps, as 20 a second whatever their true rate.
pub(super) fn thinned(clip: &Clip) -> Clip {
    let step = ((clip.provenance.stated_fps.unwrap_or(clip.fps()) / FPS) as usize).max(1);
    let mut clip = clip.every(0, clip.frames().div_ceil(step), step);
    clip.play_at(FPS);
    clip
}
