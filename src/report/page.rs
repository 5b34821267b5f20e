//! The template engine, and the files that pages are made of.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value};
use serde::Serialize;

use crate::base::{counted, duration};

macro_rules! asset {
    ($name:literal) => {
        ($name, include_str!(concat!("assets/", $name)))
    };
}

/// Those that end in `.html` or `.svg` are templates. Style sheets and scripts are not: a template
/// copies one in with `{{ asset("page.css") }}`.
const ASSETS: &[(&str, &str)] = &[
    // What all pages share.
    asset!("base.html"),
    asset!("clip_links.js"),
    asset!("page.css"),
    asset!("parts.html"),
    asset!("plot.html"),
    asset!("table.css"),
    asset!("table.js"),
    // The strip of poses.
    asset!("strip.svg"),
    // The viewer.
    asset!("view.css"),
    asset!("view.html"),
    asset!("viewer.css"),
    asset!("viewer.html"),
    asset!("viewer.js"),
    asset!("viewer_camera.js"),
    asset!("viewer_keys.js"),
    asset!("viewer_list.js"),
    asset!("viewer_paint.js"),
    asset!("viewer_scene.js"),
    asset!("viewer_timeline.js"),
    asset!("viewer_track.js"),
    asset!("viewer_world.js"),
    // The explorer.
    asset!("explorer.css"),
    asset!("explorer.html"),
    asset!("explorer.js"),
    asset!("explorer_detail.js"),
    asset!("explorer_filters.js"),
    asset!("explorer_grid.js"),
    asset!("explorer_server.js"),
    // The pages of `--report`.
    asset!("compare.html"),
    asset!("inbetween.html"),
    asset!("retarget.html"),
    // A blind study.
    asset!("blind.css"),
    asset!("blind.html"),
    asset!("blind.js"),
    // A sweep.
    asset!("sweep.css"),
    asset!("sweep.html"),
    // A run and its dataset.
    asset!("dataset.html"),
    asset!("run.css"),
    asset!("run.html"),
];

static ENGINE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut engine = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    engine.set_syntax(syntax.expect("the delimiters are the usual ones"));
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_auto_escape_callback(|_| AutoEscape::Html);
    engine.set_loader(|name| Ok(source(name).map(str::to_owned)));
    engine.add_global("version", env!("CARGO_PKG_VERSION"));
    engine.add_function("asset", |name: &str| match source(name) {
        Some(text) => Ok(Value::from_safe_string(text.to_owned())),
        None => Err(Error::new(ErrorKind::TemplateNotFound, name.to_owned())),
    });
    engine.add_filter("count", |count: u64| indicatif::HumanCount(count).to_string());
    engine.add_filter("counted", |count: u64, noun: &str| counted(count, noun));
    engine.add_filter("duration", duration);
    engine.add_filter("digits", |value: Option<f64>, count: Option<usize>| {
        digits(value.unwrap_or(f64::NAN), count.unwrap_or(3))
    });
    engine
});

fn source(name: &str) -> Option<&'static str> {
    ASSETS.iter().find(|asset| asset.0 == name).map(|asset| asset.1)
}

/// Fills a template, escaping every value. The keys of a map come out sorted, so put whatever has
/// an order of its own in a list.
pub(crate) fn render(template: &str, context: &impl Serialize) -> String {
    let page = ENGINE.get_template(template).and_then(|found| found.render(Serde(context)));
    page.unwrap_or_else(|error| panic!("a built-in template is at fault: {error:#}"))
}

/// The page of `view --serve`, which fetches all that it shows.
pub(crate) fn explorer_page() -> String {
    render("explorer.html", &())
}

/// With `count` significant digits, or all those before the point. NaN and infinity are shown as a dash.
pub(crate) fn digits(value: f64, count: usize) -> String {
    /// Anything finer is rounding noise in every unit that a page uses.
    const MOST_DECIMALS: f64 = 6.0;
    if !value.is_finite() {
        return "–".to_owned();
    }
    let whole_digits = libm::log10(value.abs()).floor() + 1.0;
    if whole_digits <= -MOST_DECIMALS {
        return "0".to_owned();
    }
    match (count as f64 - whole_digits).clamp(0.0, MOST_DECIMALS) as usize {
        0 if value > 0.0 => indicatif::HumanCount(value.round() as u64).to_string(),
        decimals => format!("{value:.decimals$}"),
    }
}

/// Bounds a name, a label or a message.
pub(super) fn shortened(text: &str) -> String {
    const MOST_CHARACTERS: usize = 400;
    cut(text, MOST_CHARACTERS)
}

pub(super) fn cut(text: &str, length: usize) -> String {
    text.char_indices()
        .nth(length)
        .map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_keep_their_significant_digits() {
        let shown = [0.012_345, -1.5, 12.345, 12_345.6, 0.0, 1e-9, f64::NAN].map(|x| digits(x, 3));
        assert_eq!(shown, ["0.0123", "-1.50", "12.3", "12,346", "0", "0", "–"]);
    }

    #[test]
    fn every_template_parses_and_nothing_ends_its_own_element() {
        for (name, text) in ASSETS {
            if name.ends_with(".html") || name.ends_with(".svg") {
                ENGINE.get_template(name).unwrap();
            } else {
                assert!(!text.contains("</s") && !text.contains("<!--"), "{name}");
            }
        }
    }

    #[test]
    fn names_stay_text_in_markup_and_in_data() {
        let name = "</script><img src=x>";
        let source = r#"{% from "parts.html" import data %}{{ name }}{{ data(name) }}"#;
        let page = ENGINE.render_str(source, Serde(json!({ "name": name }))).unwrap();
        assert_eq!(page.matches('<').count(), 2, "{page}");
        let stored = page.split(['<', '>']).nth(2).unwrap();
        assert_eq!(serde_json::from_str::<String>(stored).unwrap(), name);
    }

    #[test]
    fn a_misspelt_value_is_an_error() {
        assert!(ENGINE.render_str("{{ titel }}", ()).is_err());
    }
}
