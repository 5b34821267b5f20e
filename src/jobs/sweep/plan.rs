//! A sweep's plan, checked as a whole before any work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::SweepOptions;
use super::contents::ChecksumCache;
use super::goals::{ScoreTable, goals};
use super::levels::{SEED, grid};
use super::measures::WORST_CLIP;
use super::program::{Call, Program};
use super::reference::Reference;
use super::varied::Varied;
use crate::base::{Checksum, Code, Monitor, Note, Result, resolve};
use crate::eval::sweep::{Goal, Grid, TIME};
use crate::formats::settings::{Settings, choices};
use crate::output::real_path;
use crate::pipeline::{self, Schedule};

pub(super) struct Plan {
    pub(super) grid: Grid,
    /// Absolute. The program runs in it.
    pub(super) folder: PathBuf,
    /// With a call for each cell.
    pub(super) program: Option<(Program, Vec<Call>)>,
    /// With a program, the recipe reads that program's output.
    pub(super) recipe: Option<Varied>,
    pub(super) reference: Option<Reference>,
    pub(super) goals: Vec<Goal>,
    pub(super) cost: String,
    pub(super) output: PathBuf,
    pub(super) warnings: BTreeSet<Note>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    recipe: Option<Value>,
    program: Option<Program>,
    seeds: Vec<u32>,
    grid: Map<String, Value>,
    compare: Option<Map<String, Value>>,
    score: ScoreTable,
    output: OutputTable,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OutputTable {
    path: Option<PathBuf>,
}

impl Plan {
    pub(super) fn new(
        settings: &Settings,
        options: &SweepOptions,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let document: Document = settings.parse("", settings.value.clone())?;
        let missing =
            |place: &str, message: &str| settings.error(place, Code::SettingsMissingKey, message);
        let folder = settings.name().and_then(|name| Path::new(name).parent());
        let folder = folder.unwrap_or(Path::new(""));
        if document.recipe.is_none() && document.program.is_none() {
            return Err(missing("", "the plan needs a `recipe` or a [program] to run"));
        }
        if document.program.is_some() && !options.inputs.is_empty() {
            let message = "only a plan without a program takes other inputs";
            return Err(settings.bad_value("program", message));
        }
        let output =
            options.output.clone().or(document.output.path.map(|path| resolve(folder, &path)));
        let output =
            output.ok_or_else(|| missing("output", "[output] needs `path`, the sweep's folder"))?;
        let grid = grid(settings, document.grid, document.seeds)?;
        let (goals, cost) = goals(settings, document.score)?;
        let mut sources = ChecksumCache::new(&output);

        let inputs_replaced = document.program.is_some() || !options.inputs.is_empty();
        let varied = |recipe| Varied::new(settings, recipe, folder, &grid, inputs_replaced);
        let recipe = document.recipe.map(varied).transpose()?;
        document.program.iter().try_for_each(|program| program.check(settings, &grid))?;
        check_used(settings, &grid, document.program.as_ref(), recipe.as_ref())?;
        let reference = |table| {
            Reference::new(
                settings,
                table,
                (folder, &grid),
                recipe.is_some(),
                &mut sources,
                monitor,
            )
        };
        let reference = document.compare.map(reference).transpose()?;

        let folder = real_path(folder);
        let with_calls = |program: Program| {
            let call = |cell| program.call(settings, &folder, (&grid, cell), &mut sources);
            let calls = (0..grid.cells()).map(call).collect::<Result<_>>()?;
            Result::Ok((program, calls))
        };
        let program = document.program.map(with_calls).transpose()?;
        let warnings = reference.iter().flat_map(|own| own.warnings.clone()).collect();
        let mut plan =
            Self { grid, folder, program, recipe, reference, goals, cost, output, warnings };
        plan.warnings.extend(plan.check_cells(settings, options, &sources, monitor)?);
        Ok(plan)
    }

    /// Checks each cell's recipe, its inputs and its scores. Returns warnings.
    fn check_cells(
        &self,
        settings: &Settings,
        options: &SweepOptions,
        sources: &ChecksumCache,
        monitor: &dyn Monitor,
    ) -> Result<BTreeSet<Note>> {
        let mut warnings = BTreeSet::new();
        let Some(varied) = &self.recipe else {
            return self.check_scores(settings, Vec::new()).map(|()| warnings);
        };
        let blame = |fault| settings.blame("recipe", fault);
        // What a program will write is not there to be looked at yet.
        let unwritten = [String::new()];
        let inputs = if self.program.is_some() { &unwritten[..] } else { &options.inputs[..] };
        let mut tried = BTreeSet::new();
        for cell in 0..self.grid.cells() {
            monitor.proceed()?;
            let unused = self.output.join(super::CELLS);
            let recipe = varied.recipe((&self.grid, cell), inputs, &unused).map_err(blame)?;
            self.check_scores(settings, recipe.measures())?;
            let reads = (&recipe.resolved()["input"], &recipe.output.clips);
            if self.program.is_none() && tried.insert(Checksum::of_value(&reads)) {
                // The motion files of one cell would be inputs of the next.
                for path in recipe.inputs.iter().filter(|_| !recipe.output.clips.is_empty()) {
                    sources
                        .check_apart(&resolve(&recipe.paths_folder, path.name().as_ref()))
                        .map_err(blame)?;
                }
                let schedule = Schedule { dry_run: true, force: true, ..Schedule::default() };
                warnings.extend(pipeline::run(&recipe, schedule, monitor).map_err(blame)?.warnings);
            }
        }
        Ok(warnings)
    }

    /// The goals' scores, and the cost.
    pub(super) fn named_scores(&self) -> impl Iterator<Item = &str> {
        self.goals.iter().map(|goal| goal.score.as_str()).chain([self.cost.as_str()])
    }

    /// `measures` are those of one cell's recipe.
    fn check_scores(&self, settings: &Settings, measures: Vec<String>) -> Result<()> {
        let worst = Vec::from_iter(measures.iter().map(|name| format!("{name}{WORST_CLIP}")));
        let compared = self.reference.iter().flat_map(|reference| &reference.score_names);
        let known = measures.iter().chain(compared).chain(&worst).map(String::as_str);
        let known: Vec<&str> = known.chain([TIME]).collect();
        let mut parameters = self.grid.parameters.iter().map(|parameter| parameter.name.as_str());
        if let Some(name) = parameters.find(|name| known.contains(name)) {
            let message = format!("`{name}` is the name of a score; choose another");
            return Err(settings.bad_value(&format!("grid.{name}"), message));
        }
        let Some(name) = self.named_scores().find(|name| !known.contains(name)) else {
            return Ok(());
        };
        // There are too many to list with all their statistics and horizons.
        let is_main = |name: &&str| {
            !name
                .rsplit_once(['.', '@'])
                .is_some_and(|(stem, _)| name.contains('@') || known.contains(&stem))
        };
        let hint = choices(name, &Vec::from_iter(known.iter().copied().filter(is_main)));
        let message = format!(
            "`{name}` is neither a measure that the recipe takes nor a score of [compare]{hint}"
        );
        Err(settings.bad_value("score", message))
    }

    /// For the page.
    pub(super) fn settings(&self) -> Value {
        let grid = self
            .grid
            .parameters
            .iter()
            .map(|own| (format!("grid.{}", own.name), json!(own.levels)));
        let mut settings = Map::from_iter(grid);
        let rest = [
            ("seeds", json!(self.grid.seeds)),
            ("program", json!(self.program.as_ref().map(|(program, _)| program))),
            ("recipe", json!(self.recipe.as_ref().map(Varied::written))),
            ("compare", json!(self.reference.as_ref().map(|own| &own.written))),
        ];
        settings.extend(rest.map(|(key, value)| (key.to_owned(), value)));
        settings.into()
    }
}

/// A parameter or seed that reaches nothing would only repeat cells.
fn check_used(
    settings: &Settings,
    grid: &Grid,
    program: Option<&Program>,
    recipe: Option<&Varied>,
) -> Result<()> {
    let is_passed = |name: &str| program.is_some_and(|program| program.uses(name));
    for name in grid.parameters.iter().map(|parameter| &parameter.name) {
        let problem = match name.contains('.') {
            true if recipe.is_none() => "has a dot, as an option does, but there is no `recipe`",
            false if program.is_none() => "must name its stage too, as in `foot_lock.weight`",
            false if !is_passed(name) => "has no placeholder in the program's `command`",
            _ => continue,
        };
        return Err(settings.bad_value(&format!("grid.{name}"), format!("`{name}` {problem}")));
    }
    if !(grid.seeds.is_empty() || is_passed(SEED) || recipe.is_some_and(Varied::uses_seed)) {
        let message = "`seeds` would change nothing: put `{seed}` in the command or the recipe";
        return Err(settings.bad_value("seeds", message));
    }
    Ok(())
}
