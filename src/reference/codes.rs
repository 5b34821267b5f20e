//! codes.md, from the table in `base/codes.rs`.

use super::{Blocks, hold};
use crate::base::{Code, Severity};

#[test]
fn the_page_lists_every_code() {
    let prefix = |code: &Code| code.name().split('.').next().unwrap();
    let section = |codes: &[Code]| {
        format!("## `{}`\n\n{}", prefix(&codes[0]), String::from_iter(codes.iter().map(item)))
    };
    let sections = Vec::from_iter(Code::ALL.chunk_by(|a, b| prefix(a) == prefix(b)).map(section));
    hold("codes.md", Blocks::from([("codes".into(), sections.join("\n"))]));
}

fn item(code: &Code) -> String {
    let entry = code.entry();
    assert!(!entry.meaning.is_empty() && !entry.advice.is_empty(), "{code} is not explained");
    let severity = match entry.severity {
        Severity::Error => String::new(),
        other => format!(" ({})", other.name()),
    };
    let advice = match entry.advice.trim_start_matches("Nothing. ") {
        "Nothing" => String::new(),
        advice => format!(" *{}.*", advice.replacen("Nothing", "No action", 1)),
    };
    format!("- `{code}`{severity}: {}.{advice}\n", entry.meaning)
}
