//! The manual is true: its examples run, its links lead somewhere, and the source matches it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use crate::support::{Project, repository};

fn texts(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let files = WalkDir::new(repository(folder))
        .sort_by_file_name()
        .into_iter()
        .map(|file| file.unwrap().into_path());
    let wanted = files.filter(|path| path.extension().is_some_and(|own| own == extension));
    wanted.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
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

/// A reference page's whole recipes, and then the `posemill` lines of its `sh` blocks, in order.
/// Examples that need the reader's own files say `path/to`. The README and the guide need a shell,
/// so python/tests/test_guide.py runs those.
#[test]
fn the_examples_run() {
    let mut examples = 0;
    for (_, page) in texts("docs/reference", "md") {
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

/// Every text file of the project, without what builds and examples leave behind.
fn project_files() -> Vec<(PathBuf, String)> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_hidden = name.starts_with('.') && ![".ci", ".github"].contains(&&*name);
        let is_made = ["target", "out", "dist", "corpus", "venv"].contains(&&*name);
        entry.depth() == 0 || !(is_hidden || is_made)
    };
    let entries = WalkDir::new(repository("")).sort_by_file_name().into_iter().filter_entry(is_own);
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let is_library = |path: &PathBuf| path.extension().is_some_and(|own| own == "so");
    let paths = paths.filter(|path| !is_library(path));
    paths.filter_map(|path| Some((path.clone(), fs::read_to_string(path).ok()?))).collect()
}

fn without_code_blocks(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// The anchors that GitHub gives a page's headings. A repeated one gets `-1`, `-2` and so on.
fn anchors(page: &str) -> BTreeSet<String> {
    let mut anchors = BTreeSet::new();
    for heading in captures("(?m)^#+ (.+)", &without_code_blocks(page)) {
        let mut slug = heading.trim().to_lowercase().replace(' ', "-");
        slug.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
        let numbered = (1..).map(|number| format!("{slug}-{number}"));
        let free = [slug.clone()].into_iter().chain(numbered).find(|name| !anchors.contains(name));
        anchors.extend(free);
    }
    anchors
}

/// Whether `link`, which starts from the folder of `page`, names a file and a heading in it.
fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    match anchor {
        "" => target.exists(),
        _ => fs::read_to_string(target).is_ok_and(|text| anchors(&text).contains(anchor)),
    }
}

#[test]
fn anchors_are_those_of_github() {
    let page = "# `[[input.rule]]`\n## `ok` and `foot_lock`\n```\n# code\n```\n## A, b\n### A b\n";
    assert!(anchors(page).iter().eq(["a-b", "a-b-1", "inputrule", "ok-and-foot_lock"]));
}

/// Links in pages and notebooks, and the pages that any file names by their whole path.
#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r#"(?:\]\(|\b(?:src|href)=")([^)":\s]+)[)"]"#).unwrap();
    let mention = Regex::new(r"(?:^|[^\w/])(docs/[\w/-]+\.md(?:#[\w-]+)?)").unwrap();
    let readme = PathBuf::from(repository("README.md"));
    let (mut checked, mut broken) = (0, BTreeSet::new());
    for (path, text) in project_files() {
        let is_page = path.extension().is_some_and(|own| own == "md" || own == "ipynb");
        let prose = if is_page { without_code_blocks(&text) } else { String::new() };
        let links = link.captures_iter(&prose).map(|found| (&path, found));
        let mentions = mention.captures_iter(&text).map(|found| (&readme, found));
        for (page, found) in links.chain(mentions) {
            checked += 1;
            if !leads_somewhere(page, &found[1]) {
                broken.insert(format!("{}: {}", path.display(), &found[1]));
            }
        }
    }
    assert!(checked > 200, "found only {checked} links");
    assert!(broken.is_empty(), "these lead nowhere:\n{}", Vec::from_iter(broken).join("\n"));
}

#[test]
fn the_readme_lists_every_page() {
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
        if top.ends_with(".rs") || ["bench", "fuzz", "reference"].contains(&&*top) {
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
