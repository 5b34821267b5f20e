//! What `compare` is asked, and the files that it names.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::{Code, Error, Result};
use crate::eval::compare::PairOptions;
use crate::eval::compare::across::{Gates, Spans};
use crate::formats::settings::Settings;
use crate::formats::{SideFile, scene};
use crate::motion::{Limits, Overrides};
use crate::pipeline::label_pattern;
use crate::scene::Scene;
use crate::source::{Rule, StageFiles};
use crate::stages::Files;

/// The keys are the command's flags.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CompareOptions {
    /// A file, folder, glob, zip archive or dataset.
    pub(crate) reference: PathBuf,
    /// Likewise. The first is the baseline of the others.
    pub(crate) candidates: Vec<PathBuf>,
    pub(crate) scene: Option<PathBuf>,
    pub(crate) gates: Option<PathBuf>,
    /// A pattern with named groups, searched in each clip's id.
    pub(crate) labels: Option<String>,
    /// What to group by: each a label, or several with commas between.
    pub(crate) by: Vec<String>,
    /// Seconds, from the end of the warm-up.
    pub(crate) horizons: Vec<f64>,
    /// Seconds.
    pub(crate) warm_up: f64,
    /// Metres.
    pub(crate) reference_length: Option<f32>,
    /// Frames.
    pub(crate) contact_tolerance: usize,
    /// Whether to score a candidate's stored contacts, in place of those detected from its motion.
    pub(crate) stored_contacts: bool,
    /// The seed of the bootstrap.
    pub(crate) seed: u64,
    /// A file to write the page to.
    pub(crate) report: Option<PathBuf>,
    #[serde(skip_serializing)]
    pub(crate) jobs: Option<NonZeroUsize>,
    #[serde(skip_deserializing)]
    pub(crate) reading: Overrides,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self {
            reference: PathBuf::new(),
            candidates: Vec::new(),
            scene: None,
            gates: None,
            labels: None,
            by: Vec::new(),
            horizons: vec![1.0, 3.0, 10.0],
            warm_up: 0.0,
            reference_length: None,
            contact_tolerance: PairOptions::default().contact_tolerance_frames,
            stored_contacts: false,
            seed: 0,
            report: None,
            jobs: None,
            reading: Overrides::default(),
        }
    }
}

impl CompareOptions {
    /// From the table at `place`, which has the keys of `reading` beside the others, as the flags are.
    pub(crate) fn parse(
        settings: &Settings,
        place: &str,
        mut table: Map<String, Value>,
    ) -> Result<Self> {
        let reading = Self::take_reading(settings, place, &mut table)?;
        Ok(Self { reading, ..settings.parse(place, table.into())? })
    }

    /// Takes the keys that say how files are read out of `table`.
    pub(crate) fn take_reading(
        settings: &Settings,
        place: &str,
        table: &mut Map<String, Value>,
    ) -> Result<Overrides> {
        let keys = Rule::reading_keys();
        let rule = keys.iter().filter_map(|key| table.shift_remove_entry(key)).collect();
        Ok(Rule::new(settings, place, rule)?.overrides)
    }

    pub(super) fn check(&self) -> Result<()> {
        let is_positive = |value: f64| value.is_finite() && value > 0.0;
        let most = Spans::MOST_HORIZONS;
        let fault = if self.reference.as_os_str().is_empty() || self.candidates.is_empty() {
            "give a reference and at least one candidate".to_owned()
        } else if self.horizons.len() > most || !self.horizons.iter().copied().all(is_positive) {
            format!("`horizons` takes up to {most} times above 0, in seconds")
        } else if !(self.warm_up == 0.0 || is_positive(self.warm_up)) {
            "`warm_up` must be 0 or more seconds".to_owned()
        } else if self.reference_length.is_some_and(|length| !length.is_normal() || length < 0.0) {
            "`reference_length` must be above 0".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::new(Code::SettingsBadValue, fault))
    }

    pub(super) fn spans(&self) -> Spans {
        let mut horizons_s = self.horizons.clone();
        horizons_s.sort_by(f64::total_cmp);
        horizons_s.dedup();
        Spans { warm_up_s: self.warm_up, horizons_s }
    }

    pub(super) fn groupings(&self) -> Vec<Vec<String>> {
        let labels = |text: &String| text.split(',').map(|label| label.trim().to_owned()).collect();
        self.by.iter().map(labels).collect()
    }

    pub(super) fn pattern(&self) -> Result<Option<Regex>> {
        let settings = Settings::from_data(Value::Null);
        self.labels.as_ref().map(|pattern| label_pattern(&settings, pattern)).transpose()
    }

    pub(super) fn read_gates(&self, spans: &Spans) -> Result<Gates> {
        let Some(path) = &self.gates else { return Ok(Gates::default()) };
        let file = fetch(path)?;
        Gates::read(&Settings::from_toml(&file.name, &file.bytes)?, spans)
    }

    pub(super) fn read_scene(&self) -> Result<Option<Scene>> {
        self.scene.as_ref().map(|path| scene::read(path, &fetch)).transpose()
    }
}

pub(super) fn fetch(path: &Path) -> Result<SideFile> {
    StageFiles::new(Path::new(""), &Limits::default()).bytes(path)
}
