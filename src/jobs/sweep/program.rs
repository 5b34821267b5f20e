//! The outside program of a plan: its arguments for each cell, and what its result depends on.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::contents::ChecksumCache;
use super::levels::{OUTPUT, SEED};
use crate::base::{Checksum, Code, Error, Result, resolve};
use crate::eval::sweep::{Grid, level_text};
use crate::formats::settings::{Settings, choices};

const COMMAND: &str = "program.command";

/// `{{name}}`, which stands for the text `{name}`, or else a placeholder.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{(\{[\w-]+\})\}|\{([\w-]+)\}").expect("the pattern is valid"));

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Program {
    command: Vec<String>,
    /// Files and folders that it reads, beyond the files that its arguments name.
    inputs: Vec<PathBuf>,
    pub(super) timeout_s: f64,
}

impl Default for Program {
    fn default() -> Self {
        Self { command: Vec::new(), inputs: Vec::new(), timeout_s: 600.0 }
    }
}

/// The program as one cell runs it.
pub(super) struct Call {
    executable: PathBuf,
    /// A checksum of everything known to affect the result.
    pub(super) key: Checksum,
}

impl Program {
    pub(super) fn uses(&self, name: &str) -> bool {
        self.placeholders().any(|own| own == name)
    }

    fn placeholders(&self) -> impl Iterator<Item = &str> {
        let found = self.command.iter().flat_map(|word| PLACEHOLDER.captures_iter(word));
        found.filter_map(|found| Some(found.get(2)?.as_str()))
    }

    pub(super) fn check(&self, settings: &Settings, grid: &Grid) -> Result<()> {
        if !self.uses(OUTPUT) {
            let message = "[program] needs `command`: the program and each of its arguments, with \
                           `{output}` for the folder that it is to write";
            return Err(settings.error(COMMAND, Code::SettingsMissingKey, message));
        }
        if self.timeout_s <= 0.0 {
            return Err(settings.bad_value("program.timeout_s", "`timeout_s` must be above 0"));
        }
        let names = grid.parameters.iter().map(|parameter| parameter.name.as_str());
        let known: Vec<&str> = names.chain([OUTPUT]).chain(grid.seed(0).map(|_| SEED)).collect();
        let message = match self.placeholders().find(|name| !known.contains(name)) {
            None => return Ok(()),
            Some(SEED) => "`{seed}` needs a list of `seeds` at the top of the plan".to_owned(),
            Some(name) => format!("`{{{name}}}` is not in [grid]{}", choices(name, &known)),
        };
        Err(settings.bad_value(COMMAND, message))
    }

    fn words(&self, grid: &Grid, cell: usize, output: &str) -> Vec<String> {
        let values = grid.values(cell);
        let filled = |found: &Captures| match found.get(2).map(|name| name.as_str()) {
            None => found[1].to_owned(),
            Some(OUTPUT) => output.to_owned(),
            Some(SEED) => grid.seed(cell).unwrap_or_default().to_string(),
            Some(name) => level_text(&values[name]),
        };
        self.command.iter().map(|word| PLACEHOLDER.replace_all(word, filled).into_owned()).collect()
    }

    /// `folder` is the plan's, and is absolute.
    pub(super) fn call(
        &self,
        settings: &Settings,
        folder: &Path,
        (grid, cell): (&Grid, usize),
        sources: &mut ChecksumCache,
    ) -> Result<Call> {
        let words = self.words(grid, cell, "{output}");
        let executable = find(&words[0], folder).map_err(|fault| settings.blame(COMMAND, fault))?;
        let named = words[1..].iter().flat_map(|word| {
            [word.as_str()].into_iter().chain(word.split_once('=').map(|flag| flag.1))
        });
        let files = named.map(|word| folder.join(word)).filter(|path| path.is_file());
        let files = files.chain([executable.clone()]).map(|path| (COMMAND, path));
        let inputs = self.inputs.iter().map(|path| ("program.inputs", resolve(folder, path)));
        let mut contents = Vec::new();
        for (place, path) in files.chain(inputs) {
            contents.push(sources.checksum(&path).map_err(|fault| settings.blame(place, fault))?);
        }
        let places = [folder, &executable].map(Path::to_string_lossy);
        let key = Checksum::of_value(&(&words, places, contents, grid.values(cell)));
        Ok(Call { executable, key })
    }

    pub(super) fn command(
        &self,
        call: &Call,
        (grid, cell): (&Grid, usize),
        output: &Path,
    ) -> Command {
        let mut command = Command::new(&call.executable);
        command.args(&self.words(grid, cell, &output.to_string_lossy())[1..]);
        command
    }
}

/// A bare name is looked for on `PATH`. Links are kept, since Python finds its packages by them.
fn find(name: &str, folder: &Path) -> Result<PathBuf> {
    let places = if name.contains(std::path::is_separator) {
        vec![resolve(folder, name.as_ref())]
    } else {
        let folders = env::var_os("PATH").unwrap_or_default();
        let places = env::split_paths(&folders).map(|folder| folder.join(name));
        places.filter_map(|path| std::path::absolute(path).ok()).collect()
    };
    let suffixed = |path: PathBuf| {
        let mut longer = path.clone().into_os_string();
        longer.push(env::consts::EXE_SUFFIX);
        [path, longer.into()]
    };
    places.into_iter().flat_map(suffixed).find(|path| is_executable(path)).ok_or_else(|| {
        let message = format!(
            "found no executable `{name}`; name one on PATH or by its path from the plan, and give \
             each argument as an item of its own"
        );
        Error::new(Code::SweepNoProgram, message)
    })
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    let may_run =
        |file: std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0;
    #[cfg(not(unix))]
    let may_run = |_| true;
    path.is_file() && path.metadata().is_ok_and(may_run)
}
