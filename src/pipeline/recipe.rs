//! The recipe, checked as a whole before any work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::privacy::{PrivateFolders, shorten_paths};
use super::ready::ReadyRecipe;
use super::sink::{FbxOptions, GlbOptions, Sink, Writers};
use super::split::SplitRule;
use super::step::{Step, steps};
use super::{marking, measures};
use crate::base::spelling::{composed, normal_path};
use crate::base::{Code, Error, Result, resolve};
use crate::dataset::{Compression, Dataset, Split, is_dataset};
use crate::formats::npz::vectors::Layout;
use crate::formats::settings::Settings;
use crate::motion::{Limits, Overrides};
use crate::scene::Staging;
use crate::source::table::Table;
use crate::source::{Dependencies, Rule, Spec, StageFiles};
use crate::stages::{Annotation, Asked, Stage};

pub(crate) struct Recipe {
    /// As the user gave it.
    pub(super) written: Value,
    /// Its file and any inputs in place of its own, as `posemill run` takes them. Empty without a file.
    pub(super) arguments: Vec<String>,
    /// What relative paths in the recipe start from.
    pub(crate) folder: PathBuf,
    pub(crate) inputs: Vec<Spec>,
    /// What `inputs` start from: the recipe's folder, or the working one if they were replaced.
    pub(crate) paths_folder: PathBuf,
    pub(crate) labels: Option<Regex>,
    pub(crate) table: Option<Table>,
    /// The table of marks, if one is named. The path starts from the working folder.
    pub(crate) marks: Option<PathBuf>,
    pub(crate) rules: Vec<Rule>,
    /// A dataset, or a copy of its profiles, to which the rigs are pinned.
    pub(crate) rigs: Option<PathBuf>,
    pub(crate) duplicates: Duplicates,
    pub(crate) steps: Vec<Step>,
    /// The files that the stages took in.
    pub(crate) stage_files: Dependencies,
    pub(crate) split: SplitRule,
    pub(crate) output: Output,
    pub(super) writers: Writers,
    pub(crate) limits: Limits,
    pub(super) encoding_warning: Option<String>,
    pub(super) private: PrivateFolders,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Duplicates {
    #[default]
    Keep,
    Drop,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Output {
    /// Left out of the resolved recipe, so that a dataset is the same wherever it is written.
    #[serde(skip_serializing)]
    pub(crate) path: PathBuf,
    pub(crate) shard_mb: f64,
    pub(crate) compression: Compression,
    /// Extensions of the formats in which each clip is also written.
    pub(crate) clips: Vec<String>,
    /// A dataset gets a folder for each. A file or a folder of files takes one, in place of `clips`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) layouts: Vec<Layout>,
    #[serde(skip_serializing_if = "GlbOptions::is_default")]
    pub(crate) glb: GlbOptions,
    #[serde(skip_serializing_if = "FbxOptions::is_default")]
    pub(crate) fbx: FbxOptions,
    /// A recipe's file always describes a dataset; commands choose the other sinks.
    #[serde(skip)]
    pub(crate) sink: Sink,
    /// Left out too, since it changes none of the data.
    #[serde(skip_serializing)]
    pub(crate) report: bool,
}

impl Default for Output {
    fn default() -> Self {
        Self {
            path: PathBuf::new(),
            shard_mb: 256.0,
            compression: Compression::None,
            clips: Vec::new(),
            layouts: Vec::new(),
            glb: GlbOptions::default(),
            fbx: FbxOptions::default(),
            sink: Sink::Dataset,
            report: true,
        }
    }
}

/// The file as serde sees it. Rules and stages are read in a second step.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    input: InputTable,
    stage: Vec<Map<String, Value>>,
    split: SplitRule,
    output: Output,
    limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct InputTable {
    paths: Vec<String>,
    labels: Option<String>,
    table: Option<Value>,
    marks: Option<PathBuf>,
    rule: Vec<Map<String, Value>>,
    rigs: Option<PathBuf>,
    duplicates: Duplicates,
}

impl Recipe {
    /// `path` is a file, or else the name of a ready recipe. `inputs`, if there are any, and `output`
    /// replace the recipe's own.
    pub(crate) fn read(path: &Path, inputs: &[String], output: Option<&Path>) -> Result<Self> {
        let settings = match ReadyRecipe::in_place_of(path) {
            Some(ready) => ready.settings_for(inputs)?,
            None => {
                let bytes = std::fs::read(path).map_err(|cause| Error::reading(path, &cause))?;
                Settings::from_toml(&path.display().to_string(), &bytes)?
            }
        };
        let recipe = Self::new(&settings, path.parent().unwrap_or(Path::new("")), inputs, output)?;
        let mut arguments = vec![path.display().to_string()];
        arguments.extend(inputs.first().map(|_| "--input".to_owned()));
        arguments.extend_from_slice(inputs);
        Ok(Self { arguments, ..recipe })
    }

    pub(crate) fn new(
        settings: &Settings,
        folder: &Path,
        inputs: &[String],
        output: Option<&Path>,
    ) -> Result<Self> {
        Self::for_sink(settings, folder, Spec::paths(inputs), output, Sink::Dataset)
    }

    /// With `marks`, if given, in place of the recipe's own table of marks.
    pub(crate) fn with_marks(self, marks: Option<&Path>) -> Self {
        Self { marks: marks.map(Path::to_owned).or(self.marks), ..self }
    }

    /// The recipe of a command, whose paths start from the working folder.
    pub(crate) fn of_stages(
        inputs: Vec<Spec>,
        overrides: &Overrides,
        rigs: Option<&Path>,
        stages: Vec<StageSpec>,
        output: Output,
    ) -> Result<Self> {
        // Workers are sent a recipe as data, so this one takes the same form as one from a file.
        let stages = Vec::from_iter(stages.into_iter().map(|stage| stage.0));
        let input = json!({ "rule": [as_data(overrides)?], "rigs": as_data(&rigs)? });
        let data = json!({ "input": input, "stage": stages, "output": as_data(&output)? });
        Self::for_sink(
            &Settings::from_data(data),
            Path::new(""),
            inputs,
            Some(&output.path),
            output.sink,
        )
    }

    pub(super) fn for_sink(
        settings: &Settings,
        folder: &Path,
        inputs: Vec<Spec>,
        output: Option<&Path>,
        sink: Sink,
    ) -> Result<Self> {
        let Document { input, stage, split, output: table, limits } =
            settings.parse("", settings.value.clone())?;
        let (inputs, paths_folder) = if inputs.is_empty() {
            (Spec::paths(input.paths), folder.to_owned())
        } else {
            (inputs, PathBuf::new())
        };
        if inputs.is_empty() {
            let message =
                "[input] needs `paths`, a list of files, folders, globs, zip archives or datasets";
            return Err(settings.error("input", Code::SettingsMissingKey, message));
        }
        let path = match output {
            Some(path) => path.to_owned(),
            None if table.path.as_os_str().is_empty() => {
                return Err(settings.error(
                    "output",
                    Code::SettingsMissingKey,
                    "[output] needs `path`, the dataset's folder",
                ));
            }
            None => resolve(folder, &table.path),
        };
        if table.shard_mb <= 0.0 {
            return Err(settings.bad_value("output.shard_mb", "`shard_mb` must be above 0"));
        }
        let rules = input
            .rule
            .into_iter()
            .enumerate()
            .map(|(index, rule)| Rule::new(settings, &format!("input.rule.{index}"), rule));
        let files = StageFiles::new(folder, &limits);
        // Not among the stages' files, so that a changed row makes only its own input stale.
        let table_files = StageFiles::new(folder, &limits);
        let mut inputs = inputs;
        let own_table = if sink == Sink::Dataset {
            Table::of_inputs(&mut inputs, &paths_folder)?
        } else {
            None
        };
        let mut recipe = Self {
            written: settings.value.clone(),
            folder: folder.to_owned(),
            inputs,
            paths_folder,
            labels: input.labels.map(|pattern| label_pattern(settings, &pattern)).transpose()?,
            table: match input.table {
                Some(value) => Some(Table::new(settings, value, &table_files, own_table)?),
                None => own_table,
            },
            arguments: Vec::new(),
            marks: input.marks.map(|path| resolve(folder, &path)),
            rules: rules.collect::<Result<_>>()?,
            rigs: input.rigs,
            duplicates: input.duplicates,
            steps: steps(settings, stage, &files)?,
            stage_files: files.into_dependencies(),
            split,
            output: Output { path, sink, ..table },
            writers: Writers::default(),
            limits,
            encoding_warning: settings.encoding_warning(),
            private: PrivateFolders::default(),
        };
        if sink == Sink::Dataset {
            recipe.private = PrivateFolders::of(recipe.resolved());
        }
        recipe.writers = Writers::new(settings, &recipe.output, &recipe.steps, folder)?;
        let (stored_labels, inherited_by) = recipe.stored_labels()?;
        recipe.split.inherited_by = inherited_by;
        let labels =
            [recipe.label_names(), stored_labels.iter().map(String::as_str).collect()].concat();
        recipe.split.check(settings, &labels)?;
        measures::check(settings, &recipe.steps, &labels)?;
        Ok(recipe)
    }

    /// The names of the input datasets' labels, and of those by which one holds clips out. A clip
    /// table is read only if the recipe asks for a label or the dataset was split by one.
    fn stored_labels(&self) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
        let mut asked = self.steps.iter().flat_map(|step| step.stage.asks());
        let is_asked =
            self.split.by().is_some() || asked.any(|(_, own)| matches!(own, Asked::Label(_)));
        let paths =
            self.inputs.iter().map(|spec| resolve(&self.paths_folder, spec.name().as_ref()));
        let output = self.output.path.canonicalize().ok();
        let (mut labels, mut held_out_by) = (BTreeSet::new(), BTreeSet::new());
        for path in paths.filter(|path| is_dataset(path) && path.canonicalize().ok() != output) {
            Dataset::read(&path, |dataset| {
                let by = dataset.manifest.recipe["split"]["by"].as_str();
                if !is_asked && by.is_none() {
                    return Ok(());
                }
                dataset.for_each_clip(|row| {
                    held_out_by.extend(by.filter(|_| row.split != Split::Train).map(str::to_owned));
                    labels.extend(row.labels.into_keys());
                })
            })?;
        }
        Ok((labels, held_out_by))
    }

    /// Every label that the recipe itself could give a clip.
    fn label_names(&self) -> Vec<&str> {
        let from_ids = self.labels.iter().flat_map(|pattern| pattern.capture_names().flatten());
        let mut asked = self.steps.iter().flat_map(|step| step.stage.asks());
        let asks_mark = asked.any(|(_, own)| matches!(own, Asked::Label(marking::LABEL)));
        from_ids
            .chain(asks_mark.then_some(marking::LABEL))
            .chain(self.rules.iter().flat_map(|rule| rule.labels.keys().map(String::as_str)))
            .chain(self.table.iter().flat_map(|table| table.labels.iter().map(String::as_str)))
            .collect()
    }

    /// The labels in a clip's id, or `None` if the recipe's pattern is not found there.
    pub(crate) fn labels_in(&self, id: &str) -> Option<BTreeMap<String, String>> {
        let Some(pattern) = &self.labels else { return Some(BTreeMap::new()) };
        let id = normal_path(id);
        let found = pattern.captures(&id)?;
        let label = |name: &str| Some((name.to_owned(), found.name(name)?.as_str().to_owned()));
        Some(pattern.capture_names().flatten().filter_map(label).collect())
    }

    /// The full names of the measures that its stages can produce.
    pub(crate) fn measures(&self) -> Vec<String> {
        let of_step = |step: &Step| measures::full_names(step.op, step.stage.as_ref());
        self.steps.iter().flat_map(of_step).collect()
    }

    pub(crate) fn adds(&self, annotation: Annotation) -> bool {
        self.steps.iter().any(|step| step.stage.effect().adds.contains(&annotation))
    }

    /// The scene and props that the stages put around the clips, for the report.
    pub(super) fn staging(&self) -> Staging<'_> {
        let mut staging = Staging::default();
        self.steps.iter().for_each(|step| step.stage.furnish(&mut staging));
        staging
    }

    /// [`Recipe::resolved`] as a dataset stores it, without the folders above absolute paths.
    pub(super) fn published(&self) -> Value {
        let mut recipe = self.resolved();
        // The run reads marks for each input, so they are no part of the method.
        if let Some(name) = self.marks.as_deref().and_then(Path::file_name) {
            recipe["input"]["marks"] = name.to_string_lossy().into();
        }
        shorten_paths(&mut recipe);
        recipe
    }

    /// The recipe with every default filled in.
    pub(crate) fn resolved(&self) -> Value {
        json!({
            "version": 1,
            "input": {
                "paths": Vec::from_iter(self.inputs.iter().map(Spec::name)),
                "labels": self.labels.as_ref().map(Regex::as_str),
                "table": self.table.as_ref().map(|table| &table.options),
                "rule": self.rules.iter().map(|rule| &rule.table).collect::<Vec<_>>(),
                "rigs": self.rigs.as_deref().map(Path::to_string_lossy),
                "duplicates": self.duplicates,
            },
            "stage": self.steps.iter().map(|step| &step.options).collect::<Vec<_>>(),
            "split": self.split,
            "output": self.output,
            "limits": self.limits,
        })
    }
}

/// A `[[stage]]` of a command's recipe.
pub(crate) struct StageSpec(Value);

impl StageSpec {
    pub(crate) fn with_defaults(op: &str) -> Self {
        Self(json!({ "op": op }))
    }

    pub(crate) fn new(op: &str, stage: &(impl Stage + Serialize)) -> Result<Self> {
        let mut table = as_data(stage)?;
        table["op"] = op.into();
        Ok(Self(table))
    }
}

/// Only a path that is not Unicode has no such form.
fn as_data(value: &impl Serialize) -> Result<Value> {
    serde_json::to_value(value)
        .map_err(|cause| Error::new(Code::IoRead, format!("{cause}; rename the file")))
}

pub(crate) fn label_pattern(settings: &Settings, pattern: &str) -> Result<Regex> {
    let problem = match Regex::new(&composed(pattern)) {
        Ok(regex) if regex.capture_names().flatten().next().is_some() => return Ok(regex),
        Ok(_) => r"it needs a named group for each label, such as (?<subject>\w+)".to_owned(),
        Err(cause) => cause.to_string().lines().last().unwrap_or_default().replace("error: ", ""),
    };
    Err(settings.bad_value(
        "input.labels",
        format!("`labels` is not a usable regular expression: {problem}"),
    ))
}
