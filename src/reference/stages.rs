//! stages.md, from each stage's type: its doc comments, its defaults and its rules of order.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use syn::{Attribute, Expr, ExprLit, Fields, Item, ItemStruct, Lit, Type};

use super::{Blocks, hold, section_link, table};
use crate::stages::{Annotation, OPS, Op, Stage};

#[test]
fn the_page_lists_every_stage_and_option() {
    let mut blocks = Blocks::from_iter(OPS.iter().map(|op| (op.name.into(), section(op))));
    let head = ["Op", "Does", "Needs", "Must come before", "Keeps `quality`", "On robots"];
    blocks.insert("stages".into(), table(head, OPS.iter().map(overview)));
    hold("stages.md", blocks);
}

fn with_defaults(op: &Op) -> (Box<dyn Stage>, Value) {
    (op.build)(json!({})).unwrap()
}

fn overview(op: &Op) -> [String; 6] {
    let (stage, _) = with_defaults(op);
    let ops = |annotations: &[Annotation]| {
        // The default `contacts` adds no sided hands, so they are left to the written text.
        let usual = annotations.iter().filter(|&&one| one != Annotation::SidedHands);
        Vec::from_iter(usual.map(|one| format!("`{}`", one.op()))).join(", ")
    };
    let yes = |is_so: bool| if is_so { "yes" } else { "" }.to_owned();
    [
        section_link(op.name),
        doc(&declaration((op.type_name)()).attrs, op.name),
        ops(stage.effect().needs),
        ops(stage.effect().breaks),
        yes(stage.keeps_quality()),
        yes(stage.suits_robots()),
    ]
}

fn section(op: &Op) -> String {
    let stage = declaration((op.type_name)());
    let summary = doc(&stage.attrs, op.name);
    let fields = options(stage);
    let (_, Value::Object(defaults)) = with_defaults(op) else { panic!("{}", op.name) };
    if defaults.is_empty() {
        return format!("{summary}. It has no options.");
    }
    let rows = defaults.iter().map(|(key, default)| {
        let field = fields.iter().find(|field| field.ident.as_ref().unwrap() == key).expect(key);
        let default = if default.is_null() { "unset".into() } else { format!("`{default}`") };
        [format!("`{key}`"), default.replace(',', ", "), doc(&field.attrs, key)]
    });
    format!("{summary}.\n\n{}", table(["Option", "Default", "Meaning"], rows))
}

/// The stage's own fields, or those of the type that it wraps, which it must name from `crate`.
fn options(stage: ItemStruct) -> Fields {
    let Fields::Unnamed(wrapped) = &stage.fields else { return stage.fields };
    let Type::Path(inner) = &wrapped.unnamed[0].ty else { panic!("{}", stage.ident) };
    let names = Vec::from_iter(inner.path.segments.iter().map(|part| part.ident.to_string()));
    declaration(&names.join("::")).fields
}

/// The source of the struct at a path such as `posemill::stages::clean::Clean`.
fn declaration(path: &str) -> ItemStruct {
    let parts = Vec::from_iter(path.split("::"));
    let [_, modules @ .., name] = &parts[..] else { panic!("{path} does not start at the crate") };
    let module = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(modules.join("/"));
    let source = fs::read_to_string(module.with_extension("rs"))
        .or_else(|_| fs::read_to_string(module.join("mod.rs")));
    let mut items = syn::parse_file(&source.expect(path)).unwrap().items.into_iter();
    let found = items.find_map(|item| match item {
        Item::Struct(item) if item.ident == name => Some(item),
        _ => None,
    });
    found.expect(path)
}

/// The first paragraph of a doc comment, on one line and without its last full stop.
fn doc(attributes: &[Attribute], owner: &str) -> String {
    let comments = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = comments.filter_map(|doc| match &doc.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
        _ => None,
    });
    let text = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" ");
    assert!(!text.is_empty(), "`{owner}` needs a doc comment, which the manual shows");
    text.trim_end_matches('.').to_owned()
}
