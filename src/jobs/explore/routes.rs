//! What the page may ask, and the answers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::collection::{Collection, Origin};
use super::listing::{Listing, State};
use super::marking::{Judgement, Ledger, Marks};
use super::overview::overview;
use super::search::{Search, WORST};
use super::server::{Answer, Call};
use super::severity::{frame_measure, worst};
use super::{ExploreOptions, rebuild, watching};
use crate::base::{Code, Error, Monitor, Result};
use crate::dataset::{Version, is_dataset, version};
use crate::motion::Overrides;
use crate::quality::is_frame;
use crate::report::{Mark, explorer_page};
use crate::source::marks::MarksFile;

const PAGE_CLIPS: usize = 100;

type Query = BTreeMap<String, String>;

struct Current {
    collection: Arc<Collection>,
    /// Of a dataset, from just before it was read.
    version: Version,
    /// How often it was read again.
    generation: u64,
}

pub(super) struct Session {
    paths: Vec<PathBuf>,
    current: Mutex<Current>,
    /// `None` once it is closed.
    ledger: Mutex<Option<Ledger>>,
    pub(super) marks_path: PathBuf,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub(super) fn open(
        paths: &[PathBuf],
        options: &ExploreOptions,
        overrides: Overrides,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        // A Python session may change its working folder meanwhile.
        let absolute =
            |path: &Path| std::path::absolute(path).map_err(|e| Error::reading(path, &e));
        let whole_paths = paths.iter().map(|path| absolute(path)).collect::<Result<Vec<_>>>()?;
        let (version, collection) = match &whole_paths[..] {
            [root] if is_dataset(root) => (version(root), Collection::of_dataset(root)?),
            _ => (None, Collection::of_files(paths, overrides, options.jobs, monitor)?),
        };
        let marks = options.marks.clone();
        let marks = marks.unwrap_or_else(|| rebuild::usual_marks(&collection, &whole_paths));
        let ledger = absolute(&marks).and_then(|path| Ledger::open(MarksFile::at(path)));
        let ledger = ledger.inspect_err(|_| collection.stop())?;
        Ok(Self {
            paths: whole_paths,
            current: Current { collection, version, generation: 0 }.into(),
            marks_path: ledger.file.path().to_owned(),
            ledger: Some(ledger).into(),
        })
    }

    /// Waits for a mark that is being saved.
    pub(super) fn close(&self) {
        locked(&self.ledger).take();
        locked(&self.current).collection.stop();
    }

    fn with_ledger<T>(&self, work: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        let closed = || Error::new(Code::RunStopped, "the explorer was closed");
        work(locked(&self.ledger).as_mut().ok_or_else(closed)?)
    }

    fn marks(&self) -> Result<Marks> {
        self.with_ledger(|ledger| ledger.marks())
    }

    /// Reads a dataset again if a run has replaced it.
    fn refresh(&self) -> Result<()> {
        let mut current = locked(&self.current);
        if let Origin::Dataset { .. } = current.collection.origin
            && let version = version(&self.paths[0])
            && version != current.version
        {
            let collection = Collection::of_dataset(&self.paths[0])?;
            current.collection.stop();
            *current = Current { collection, version, generation: current.generation + 1 };
        }
        Ok(())
    }

    pub(super) fn answer(&self, Call { route, query, body }: &Call) -> Result<Answer> {
        if ["status", "clips", "clip"].contains(&route.as_str()) {
            self.refresh()?;
        }
        let (collection, generation) = {
            let current = locked(&self.current);
            (Arc::clone(&current.collection), current.generation)
        };
        let answer = match (route.as_str(), body) {
            ("", None) => return Ok(Answer::Page(explorer_page())),
            ("status", None) => json!({
                "generation": generation,
                "done": collection.done(),
                "total": collection.total,
                "marked": self.marks()?.counts(),
            }),
            ("overview", None) => {
                let mut overview = overview(&collection.listing());
                overview["name"] = rebuild::name(&self.paths).into();
                overview["rebuild"] = rebuild::advice(&collection, &self.paths, &self.marks_path);
                overview
            }
            ("clips", None) => page(&collection.listing(), &self.marks()?, query)?,
            ("preview", None) => {
                let (clip, _) = collection.load(&collection.find(text(query, "id"))?.1)?;
                json!(watching::preview(&clip, text(query, "frame").parse().ok()))
            }
            ("clip", None) => self.clip(&collection, query)?,
            ("mark", Some(body)) => {
                let judgement: Judgement = serde_json::from_slice(body)
                    .map_err(|cause| Error::new(Code::ViewQuery, cause.to_string()))?;
                let id = judgement.id.clone();
                let row = collection.timed_row(&collection.find(&id)?.1);
                self.with_ledger(|ledger| ledger.judge(judgement, &row))?;
                self.judged(&collection, Some(id))?
            }
            ("undo", Some(_)) => self.judged(&collection, self.with_ledger(Ledger::undo)?)?,
            _ => return Ok(Answer::NotFound),
        };
        Ok(Answer::Json(answer.to_string()))
    }

    /// A clip that cannot be played or compared still has its facts, and a remark says why.
    fn clip(&self, collection: &Collection, query: &Query) -> Result<Value> {
        let (at, entry) = collection.find(text(query, "id"))?;
        let (mut show, mut row, mut remark) = (None, entry.row(), None);
        match collection.load(&entry) {
            Ok((clip, loaded)) => {
                row = loaded;
                let show = show.insert(watching::alone(collection, &clip));
                if let Some((label, frame)) = fault(&collection.listing(), at, text(query, "sort"))
                {
                    let start_s = f64::from(frame) / clip.fps();
                    show.marks.push(Mark { label, start_s, end_s: start_s });
                }
                if let beside @ ("source" | "repairs" | "twins") = text(query, "beside") {
                    remark = watching::compare(collection, &row, beside, show).err();
                }
            }
            Err(error) => remark = Some(error).filter(|_| entry.state != State::Refused),
        }
        let marks = self.marks()?.on(&row);
        let listing = collection.listing();
        let names = listing.measures.keys().filter(|name| !is_frame(name));
        let measures = names.filter_map(|name| Some((name, listing.column(name)(at)?)));
        Ok(json!({
            "clip": entry,
            "source": row.source,
            "show": show,
            "sketches": Vec::from_iter(collection.scenery().map(|own| &own.sketch).filter(|own| !own.is_empty())),
            "remark": remark.map(|error| error.sentence()),
            "marks": marks,
            "measures": Vec::from_iter(measures),
        }))
    }

    /// After a change of marks on the clip `id`, which also bears on its mirrors and pieces.
    fn judged(&self, collection: &Collection, id: Option<String>) -> Result<Value> {
        let marks = self.marks()?;
        let Some((_, entry)) = id.and_then(|id| collection.find(&id).ok()) else {
            return Ok(json!({ "marked": marks.counts() }));
        };
        let row = collection.timed_row(&entry);
        let listing = collection.listing();
        let kin = listing.entries.iter().filter(|other| other.source_id == entry.source_id);
        let verdicts = kin.map(|other| json!({ "id": other.id, "verdict": marks.verdict(other) }));
        Ok(json!({
            "id": entry.id,
            "marks": marks.on(&row),
            "verdicts": Vec::from_iter(verdicts),
            "marked": marks.counts(),
        }))
    }
}

fn text<'a>(query: &'a Query, key: &str) -> &'a str {
    query.get(key).map_or("", String::as_str)
}

/// Pages count from 1.
fn page(listing: &Listing, marks: &Marks, query: &Query) -> Result<Value> {
    let search = Search { listing, marks };
    let found = search.run(query)?;
    let pages = found.len().div_ceil(PAGE_CLIPS).max(1);
    let page = text(query, "page").parse().unwrap_or(1).clamp(1, pages);
    let (first, sort) = ((page - 1) * PAGE_CLIPS, text(query, "sort"));
    let (measure, worst) = (search.measure(sort), worst(listing));
    let card = |&at: &usize| {
        let mut card = json!(listing.entries[at]);
        card["verdict"] = marks.verdict(&listing.entries[at]).into();
        card["value"] = measure.as_ref().and_then(|measure| measure(at)).into();
        card["worst"] = json!(worst(at));
        card["frame"] = fault(listing, at, sort).map(|(_, frame)| frame as u64).into();
        card
    };
    let clips = Vec::from_iter(found[first..].iter().take(PAGE_CLIPS).map(card));
    Ok(
        json!({ "clips": clips, "total": found.len(), "first": first, "page": page, "pages": pages }),
    )
}

/// What to look at in a clip, and at which frame: the fault that it is sorted by, or its largest.
fn fault(listing: &Listing, at: usize, sort: &str) -> Option<(String, f32)> {
    if let Some(frame) = frame_measure(sort) {
        return Some((format!("worst {sort}"), listing.column(&frame)(at)?));
    }
    let worst = worst(listing)(at).filter(|worst| worst.severity > 1.0 || sort == WORST)?;
    Some((worst.fault.to_owned(), worst.frame?))
}
