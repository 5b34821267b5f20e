//! Settings files such as recipes: TOML whose faults are reported at their line.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;
use toml::de::{DeTable, DeValue};

use crate::base::{Code, Error, Result, did_you_mean};

/// The `version` that a settings file has unless it says otherwise.
const VERSION: u64 = 1;

pub(crate) type Mismatch = serde_path_to_error::Error<serde_json::Error>;

/// A settings file as plain data, and the text to look places up in.
///
/// A place is a path of keys and list indices with dots between, such as `stage.2.fps`.
#[derive(Clone)]
pub(crate) struct Settings {
    /// The table of the whole file, without its `version`.
    pub(crate) value: Value,
    /// The file's name and text, unless a program passed the settings as data.
    file: Option<(String, String)>,
    guessed_encoding: Option<&'static str>,
}

impl Settings {
    pub(crate) fn from_toml(name: &str, bytes: &[u8]) -> Result<Self> {
        let (text, guessed_encoding) = super::encoding::decode(bytes);
        let table = text.parse::<toml::Table>().map_err(|cause| {
            let line = line_at(&text, cause.span().map_or(0, |span| span.start));
            let has_backslash = text.lines().nth(line - 1).is_some_and(|line| line.contains('\\'));
            let hint =
                if has_backslash { "; put text with backslashes in 'single quotes'" } else { "" };
            Error::new(Code::SettingsSyntax, format!("{}{hint}", cause.message()))
                .at_line(line)
                .in_file(name)
        })?;
        let value = serde_json::to_value(table).expect("TOML has a JSON form");
        let settings = Self { value, file: Some((name.to_owned(), text.into())), guessed_encoding };
        match place_of_null(&settings.value) {
            Some(place) => Err(settings.bad_value(&place, "a number here must be finite")),
            None => settings.without_version(),
        }
    }

    /// Settings that a program passes as data.
    pub(crate) fn from_data(value: Value) -> Self {
        Self { value, file: None, guessed_encoding: None }
    }

    /// As [`Settings::from_data`], for what stands in for a whole file and may have a `version`.
    #[cfg(feature = "python")]
    pub(crate) fn from_document(value: Value) -> Result<Self> {
        Self::from_data(value).without_version()
    }

    /// The file's name, if the settings came from one.
    pub(crate) fn name(&self) -> Option<&str> {
        self.file.as_ref().map(|(name, _)| name.as_str())
    }

    /// A warning if the encoding was guessed and a key or value, not just a comment, depends on it.
    pub(crate) fn encoding_warning(&self) -> Option<String> {
        let (name, encoding) = self.name().zip(self.guessed_encoding)?;
        let advice = "if its letters come out wrong, save it as UTF-8";
        (!self.value.to_string().is_ascii())
            .then(|| format!("{name} is not UTF-8, and was read as {encoding}; {advice}"))
    }

    /// A fault in the file that is named at `place`.
    pub(crate) fn blame(&self, place: &str, fault: Error) -> Error {
        match &self.file {
            Some((name, text)) => fault.named_at(name, line_at(text, offset_of(text, place))),
            None => fault,
        }
    }

    fn without_version(mut self) -> Result<Self> {
        match self.value.as_object_mut().and_then(|table| table.shift_remove("version")) {
            Some(version) if version != VERSION => {
                let message = match version.is_number() {
                    true => format!(
                        "version {version} is unknown to this posemill, which reads version {VERSION}"
                    ),
                    false => {
                        format!("`version` must be a bare number, as in `version = {VERSION}`")
                    }
                };
                Err(self.error("version", Code::SettingsVersion, message))
            }
            _ => Ok(self),
        }
    }

    /// Reads `value`, which was found at `place`.
    pub(crate) fn parse<T: DeserializeOwned>(&self, place: &str, value: Value) -> Result<T> {
        serde_path_to_error::deserialize(value).map_err(|mismatch| self.mismatch(place, &mismatch))
    }

    /// Rewords serde's complaint about the value at `place`.
    pub(crate) fn mismatch(&self, place: &str, mismatch: &Mismatch) -> Error {
        let steps = mismatch.path().iter().map(|segment| match segment {
            Segment::Seq { index } => index.to_string(),
            other => other.to_string(),
        });
        let steps: Vec<String> = place
            .split('.')
            .map(str::to_owned)
            .chain(steps)
            .filter(|step| !step.is_empty())
            .collect();
        let (place, complaint) = (steps.join("."), plain_words(&mismatch.inner().to_string()));
        // Serde quotes the offending name first, and then those that it knows.
        let mut quoted = complaint.split('`').skip(1).step_by(2);
        let first = quoted.next().unwrap_or_default();
        let known: Vec<&str> = quoted.collect();
        let key =
            steps.iter().rfind(|step| step.parse::<usize>().is_err()).map_or("", String::as_str);
        if complaint.starts_with("unknown field") {
            self.unknown_key(&place, first, &known)
        } else if complaint.starts_with("missing field") {
            let table = if key.is_empty() { "the file".to_owned() } else { format!("`{key}`") };
            self.error(&place, Code::SettingsMissingKey, format!("{table} needs `{first}`"))
        } else if complaint.starts_with("unknown variant") {
            self.bad_value(&place, format!("`{key}` cannot be `{first}`{}", choices(first, &known)))
        } else {
            self.bad_value(&place, format!("`{key}`: {complaint}"))
        }
    }

    pub(crate) fn unknown_key(&self, place: &str, key: &str, known: &[&str]) -> Error {
        let message = format!("`{key}` is not a key here{}", choices(key, known));
        self.error(place, Code::SettingsUnknownKey, message)
    }

    pub(crate) fn bad_value(&self, place: &str, message: impl Into<String>) -> Error {
        self.error(place, Code::SettingsBadValue, message)
    }

    pub(crate) fn error(&self, place: &str, code: Code, message: impl Into<String>) -> Error {
        match &self.file {
            Some((name, text)) => Error::new(code, message)
                .at_line(line_at(text, offset_of(text, place)))
                .in_file(name),
            // A key at the top, such as a keyword argument, is named by the message.
            None if !place.trim_matches('.').contains('.') => Error::new(code, message),
            None => Error::new(code, format!("at {place}: {}", message.into())),
        }
    }
}

/// The likely fix for a wrong name, or else all the right ones.
pub(crate) fn choices(typed: &str, known: &[&str]) -> String {
    match did_you_mean(typed, known) {
        hint if hint.is_empty() && !known.is_empty() => {
            format!("; use one of: {}", known.join(", "))
        }
        hint => hint,
    }
}

/// TOML's `nan` and `inf` arrive as null, which an optional key would take for "not given".
fn place_of_null(value: &Value) -> Option<String> {
    let below =
        |step: &dyn std::fmt::Display, value| Some(format!("{step}.{}", place_of_null(value)?));
    match value {
        Value::Null => Some(String::new()),
        Value::Array(list) => {
            list.iter().enumerate().find_map(|(index, value)| below(&index, value))
        }
        Value::Object(table) => table.iter().find_map(|(key, value)| below(key, value)),
        _ => None,
    }
}

/// Swaps the names of Rust's types for TOML's.
fn plain_words(complaint: &str) -> String {
    const WORDS: [(&str, &str); 9] = [
        ("invalid type: ", "got "),
        ("invalid value: ", "got "),
        ("expected f64", "expected a number"),
        ("expected f32", "expected a number"),
        ("expected u64", "expected a whole number from 0 up"),
        ("expected usize", "expected a whole number from 0 up"),
        ("sequence", "list"),
        ("got map", "got a table"),
        ("expected a map", "expected a table"),
    ];
    let complaint =
        WORDS.iter().fold(complaint.to_owned(), |text, (rust, toml)| text.replace(rust, toml));
    match complaint.split_once("expected struct") {
        Some((start, _)) => format!("{start}expected a table"),
        None => complaint,
    }
}

/// Where the deepest part of `place` that is in the text starts.
fn offset_of(text: &str, place: &str) -> usize {
    let Ok(table) = DeTable::parse(text) else { return 0 };
    let root = DeValue::Table(table.into_inner());
    let (mut value, mut offset) = (&root, 0);
    // A quoted key may have dots of its own, so steps add up until they make a key.
    let mut key = String::new();
    for step in place.split('.') {
        key.push_str(step);
        match value.get(key.as_str()).or_else(|| value.get(key.parse::<usize>().ok()?)) {
            Some(next) => (value, offset, key) = (next.get_ref(), next.span().start, String::new()),
            None => key.push('.'),
        }
    }
    offset
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
