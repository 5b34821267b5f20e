//! Tests that hold the generated blocks of docs/reference to the code.
//!
//! A block stands between `<!-- generated: NAME -->` and `<!-- end -->`, and the text around it is
//! written by hand. `UPDATE_DOCS=1 cargo test --lib reference::` rewrites the blocks.

mod codes;
mod commands;
mod stages;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

const START: &str = "<!-- generated: ";
const END: &str = "<!-- end -->";

/// The Markdown of each block of a page, by name.
type Blocks = BTreeMap<String, String>;

/// Fails if the page's blocks are not these. With `UPDATE_DOCS` set, it writes them instead.
fn hold(page: &str, blocks: Blocks) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference").join(page);
    let written = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let fresh = fill(&written, blocks).unwrap_or_else(|problem| panic!("{page} {problem}"));
    if fresh != written {
        assert!(
            env::var_os("UPDATE_DOCS").is_some(),
            "{page} is stale; run `UPDATE_DOCS=1 cargo test --lib reference::`"
        );
        fs::write(path, fresh).unwrap();
    }
}

/// The page with each block's content replaced. Every block must have exactly one place.
fn fill(page: &str, mut blocks: Blocks) -> Result<String, String> {
    let mut parts = page.split(START);
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let name = part.split(" -->").next().unwrap_or_default();
        let (_, after) = part.split_once(END).ok_or(format!("does not end the block `{name}`"))?;
        let block =
            blocks.remove(name).ok_or(format!("has an unknown or repeated block `{name}`"))?;
        filled += &format!("{START}{name} -->\n\n{}\n\n{END}{after}", block.trim_end());
    }
    match blocks.keys().next() {
        Some(name) => Err(format!("needs the lines `{START}{name} -->` and `{END}`")),
        None => Ok(filled),
    }
}

fn table<const N: usize>(head: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    [head, ["---"; N]]
        .map(|cells| cells.map(String::from))
        .into_iter()
        .chain(rows)
        .map(line)
        .collect()
}

/// A link to the section of this page that a command or a stage has.
fn section_link(name: &str) -> String {
    format!("[`{name}`](#{name})")
}

#[test]
fn only_the_blocks_are_replaced_and_each_needs_one_place() {
    let blocks = || Blocks::from([("a".into(), "new\n".into())]);
    let block = |text: &str| format!("<!-- generated: a -->\n\n{text}\n\n<!-- end -->");
    let page = |text: &str| format!("before\n{}\nafter\n", block(text));
    assert_eq!(fill(&page("old"), blocks()), Ok(page("new")));
    for bad in ["no block", "<!-- generated: a -->", &block("old").repeat(2)] {
        assert!(fill(bad, blocks()).is_err(), "{bad}");
    }
}
