//! The manual is true: its examples run, its links lead somewhere, and the source matches it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use crate::support::{Project, repository};

fn texts(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let files = WalkDir::new(repository(folder))
        .sort_by_file_name()
        .into_iter()
        .map(|file| file.unwrap().into_path());
    let wanted = files.filter(|path| path.extension().is_some_and(|own| own == extension));
    wanted.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    [texts("README.md", "md"), texts("docs", "md")].concat()
}

/// The library's source without its tests.
fn sources() -> Vec<(PathBuf, String)> {
    let is_test = |path: &Path| {
        let below = path.strip_prefix(repository("src")).unwrap();
        below.iter().any(|part| part.to_string_lossy().starts_with("test"))
    };
    let before_tests =
        |text: String| text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
    texts("src", "rs")
        .into_iter()
        .filter(|(path, _)| !is_test(path))
        .map(|(path, text)| (path, before_tests(text)))
        .collect()
}

fn captures<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found.get(1).unwrap().as_str())
        .collect()
}

/// A copy of the folders that the examples use.
fn checkout() -> Project {
    let project = Project::new();
    for folder in ["data", "pipelines", "plans"] {
        let files =
            WalkDir::new(repository(folder)).into_iter().map(|file| file.unwrap().into_path());
        for path in files.filter(|path| path.is_file()) {
            let below = path.strip_prefix(repository("")).unwrap();
            project.write(&below.to_string_lossy(), fs::read(&path).unwrap());
        }
    }
    project
}

/// A page's whole recipes, and then the `posemill` lines of its `sh` blocks, in order. Examples
/// that need the reader's own files say `path/to`.
#[test]
fn the_examples_run() {
    let mut examples = 0;
    for (_, page) in pages() {
        let project = checkout();
        let is_whole = |block: &&str| {
            block.contains("[input]") && block.contains("[output]") && !block.contains("path/to")
        };
        for recipe in captures("(?s)```toml\n(.*?)```", &page).into_iter().filter(is_whole) {
            project.write("pipelines/example.toml", recipe);
            project.posemill(&["run", "pipelines/example.toml", "--strict"]).exits(0);
            examples += 1;
        }
        let script = captures("(?s)```sh\n(.*?)```", &page).concat().replace("\\\n", " ");
        for command in captures("(?m)^(?:posemill|cargo run --release --) ([^#\n]*)", &script) {
            if !command.contains("path/to") {
                let words = command.split_whitespace().map(|word| word.trim_matches('\''));
                project.posemill(&words.collect::<Vec<_>>()).exits(0);
                examples += 1;
            }
        }
    }
    assert!(examples >= 5, "found only {examples} examples");
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    for (path, page) in pages() {
        for link in captures(r"\]\(([^)#:]+)[)#]", &page) {
            assert!(path.with_file_name(link).exists(), "{}: {link}", path.display());
        }
    }
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    for (path, _) in texts("docs", "md") {
        let link = format!("({})", path.strip_prefix(repository("")).unwrap().display());
        assert!(readme.contains(&link), "the README lacks {link}");
    }
}

#[test]
fn every_code_in_the_table_is_given_somewhere() {
    let all = [sources(), texts("python/posemill", "py")].concat();
    let (table, rest): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|(path, _)| path.ends_with("base/codes.rs"));
    let source: String = rest.into_iter().map(|(_, text)| text).collect();
    let variants = BTreeSet::from_iter(captures(r"Code::(\w+)", &source));
    let raised_by_python = captures(r#"\berror\("([a-z_]+\.[a-z_]+)""#, &source);
    let rows = captures(r#"(?m)^    (\w+ "[^"]+)""#, &table[0].1);
    let mut rows = Vec::from_iter(rows.iter().filter_map(|row| row.split_once(" \"")));
    assert!(rows.len() > 300, "found only {} codes", rows.len());
    for name in &raised_by_python {
        assert!(rows.iter().any(|row| row.1 == *name), "the table lacks {name}");
    }
    rows.retain(|(variant, name)| !variants.contains(variant) && !raised_by_python.contains(name));
    assert!(rows.is_empty(), "nothing gives {rows:?}");
}

#[test]
fn imports_follow_the_layers() {
    let design = fs::read_to_string(repository("docs/reference/design.md")).unwrap();
    let table = captures("(?s)## Layers(.*?)\n## ", &design)[0];
    let layers = captures(r"(?m)^\| `(\w+)` \|", table);
    let rank = |module: &str| layers.iter().position(|layer| *layer == module);
    for (path, text) in sources() {
        let top =
            path.strip_prefix(repository("src")).unwrap().iter().next().unwrap().to_string_lossy();
        if top.ends_with(".rs") || top == "bench" || top == "fuzz" {
            continue;
        }
        let own =
            rank(&top).unwrap_or_else(|| panic!("docs/reference/design.md does not list `{top}`"));
        let imports = captures(r"crate::(\w+|\{[^}]*\})", &text).join(" ");
        for module in imports.split(|letter: char| !letter.is_alphanumeric()) {
            assert!(
                rank(module).is_none_or(|rank| rank <= own),
                "{} imports {module}",
                path.display()
            );
        }
    }
}
