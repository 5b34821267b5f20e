//! A project folder to run the command in, files to give it, and a reader for what it writes.

pub mod files;
pub mod tables;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
pub use tables::{Dataset, numbers, text};
use tempfile::TempDir;

/// A path in the repository.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A path in the corpus of real files. A test that calls this is `#[ignore]`d, and fails if it is
/// run without `POSEMILL_CORPUS`.
pub fn corpus(path: &str) -> String {
    let root = std::env::var_os("POSEMILL_CORPUS").expect("POSEMILL_CORPUS must name the corpus");
    std::path::absolute(root).unwrap().join(path).display().to_string()
}

/// A temporary working folder. Its `recipe.toml` starts out as reading `in` and writing `out`.
pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.recipe("");
        project
    }

    /// With every sample clip in `in/studio` and `in/game`.
    pub fn with_samples() -> Self {
        let project = Self::new();
        for (path, bytes) in files_below(repository("data/samples").as_ref()) {
            project.write(&format!("in/{path}"), bytes);
        }
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    /// Flips a bit in the middle of a file.
    pub fn damage(&self, path: &str) {
        let mut bytes = fs::read(self.path(path)).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        self.write(path, bytes);
    }

    /// `rest` starts on line 3. Write keys of `input` and `output` with a dot, as `input.labels`.
    pub fn recipe(&self, rest: &str) {
        self.write("recipe.toml", format!("input.paths = ['in']\noutput.path = 'out'\n{rest}"));
    }

    pub fn posemill(&self, arguments: &[&str]) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_posemill"));
        let output = command.args(arguments).current_dir(self.0.path()).output().unwrap();
        Ran {
            status: output.status.code().expect("no signal ends it"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Runs `recipe.toml` with `--json`.
    pub fn try_run(&self, flags: &[&str]) -> Ran {
        self.posemill(&[&["run", "recipe.toml", "--json"], flags].concat())
    }

    /// The summary of a run that must succeed.
    #[track_caller]
    pub fn run(&self, flags: &[&str]) -> Value {
        self.try_run(flags).exits(0).json()
    }

    /// Runs the recipe and opens `out`.
    #[track_caller]
    pub fn build(&self, flags: &[&str]) -> Dataset {
        self.run(flags);
        self.dataset("out")
    }

    /// A dataset, which must pass `verify`.
    #[track_caller]
    pub fn dataset(&self, path: &str) -> Dataset {
        assert_eq!(posemill::verify(self.path(path)).unwrap(), []);
        Dataset::open(self.path(path))
    }

    /// Every file below `folder` that is not hidden, but for the report, which holds times.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = files_below(&self.path(folder));
        files.remove("report.html");
        files
    }
}

fn files_below(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(root).into_iter().map(Result::unwrap);
    let named = files.filter(|file| file.file_type().is_file()).map(|file| {
        let name = file.path().strip_prefix(root).unwrap().to_string_lossy().replace('\\', "/");
        (name, fs::read(file.path()).unwrap())
    });
    named.filter(|(name, _)| !name.starts_with('.')).collect()
}

/// A command that has ended.
pub struct Ran {
    status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Exits with 1 and names `code` on standard error, which is returned.
    #[track_caller]
    pub fn fails_with(self, code: &str) -> String {
        let stderr = self.exits(1).stderr;
        assert_has(&stderr, &format!("[{code}]"));
        stderr
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "at {index}: {found} is not {expected}");
    }
}

/// An array of a [`posemill::Clip`], flat.
pub fn flat(array: ndarray::Array3<f32>) -> Vec<f64> {
    array.iter().map(|&value| value.into()).collect()
}
