//! Keeping the folders above a recipe's absolute paths out of the files that people publish.

use serde_json::Value;

use crate::base::private_start;

/// Keys whose text may start with a slash without being a path.
const NOT_PATHS: [&str; 4] = ["labels", "match", "keep", "drop"];

/// The start of each absolute path in a recipe, the longest first.
#[derive(Default)]
pub(crate) struct PrivateFolders(Vec<String>);

impl PrivateFolders {
    pub(super) fn of(mut recipe: Value) -> Self {
        let mut folders = Vec::new();
        for_each_path(&mut recipe, &mut |path| folders.push(private_start(path).to_owned()));
        // A lone slash reveals nothing, and would match every path.
        folders.retain(|folder| folder.len() > 1);
        folders.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        folders.dedup();
        Self(folders)
    }

    /// The message with those folders removed.
    pub(super) fn hide(&self, message: &str) -> String {
        let may_hold_path = message.contains(std::path::is_separator);
        let folders = self.0.iter().filter(|folder| may_hold_path && message.contains(*folder));
        folders.fold(message.to_owned(), |message, folder| message.replace(folder, ""))
    }
}

/// Cuts each absolute path in a recipe down to its last name.
pub(super) fn shorten_paths(recipe: &mut Value) {
    for_each_path(recipe, &mut |path| _ = path.drain(..private_start(path).len()));
}

fn for_each_path(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_path(item, visit)),
        Value::Object(table) => {
            let paths = table.iter_mut().filter(|(key, _)| !NOT_PATHS.contains(&key.as_str()));
            paths.for_each(|(_, item)| for_each_path(item, visit));
        }
        _ => {}
    }
}
