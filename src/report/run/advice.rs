//! What a code means and what to do about it, from the manual's own tables.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;

/// If two pages explain a code, the later one holds.
const PAGES: &[&str] = &[
    include_str!("../../../docs/arrays.md"),
    include_str!("../../../docs/commands.md"),
    include_str!("../../../docs/dataset.md"),
    include_str!("../../../docs/export.md"),
    include_str!("../../../docs/features.md"),
    include_str!("../../../docs/feet.md"),
    include_str!("../../../docs/formats.md"),
    include_str!("../../../docs/ground.md"),
    include_str!("../../../docs/quality.md"),
    include_str!("../../../docs/reaching.md"),
    include_str!("../../../docs/recipe.md"),
    include_str!("../../../docs/retargeting.md"),
    include_str!("../../../docs/rigs.md"),
    include_str!("../../../docs/scenes.md"),
    include_str!("../../../docs/stages.md"),
];

/// Backticks in either text mark code.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Advice {
    /// Empty if the action says it too.
    pub(super) meaning: String,
    pub(super) action: String,
}

pub(super) fn on(code: &str) -> Option<&'static Advice> {
    static ALL: LazyLock<BTreeMap<&str, Advice>> = LazyLock::new(read);
    ALL.get(code)
}

pub(super) fn is_harmless(code: &str) -> bool {
    on(code).is_some_and(|advice| advice.action.starts_with("Nothing"))
}

fn read() -> BTreeMap<&'static str, Advice> {
    let (mut all, mut above) = (BTreeMap::new(), String::new());
    let rows = PAGES.iter().flat_map(|page| page.lines()).filter(|line| line.starts_with("| `"));
    for row in rows {
        let cells: Vec<&str> = row.trim_matches('|').split('|').map(str::trim).collect();
        let (codes, meaning, action) = match cells[..] {
            [codes, action] => (codes, String::new(), action.to_owned()),
            [codes, meaning, action] => {
                (codes, meaning.to_owned(), action.replacen("The same", &above, 1))
            }
            [key, _, meaning, code] if code.starts_with("`limit.") => {
                let action = format!("If the file is sound, raise {key} under `[limits]`");
                (code, format!("Past the limit: {meaning}"), action)
            }
            _ => continue,
        };
        above.clone_from(&action);
        let advice = Advice { meaning, action };
        all.extend(codes.split('`').skip(1).step_by(2).map(|code| (code, advice.clone())));
    }
    all
}
