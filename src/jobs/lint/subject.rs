//! One file under lint.

use std::path::Path;

use crate::base::Result;
use crate::formats::gltf::Document;
use crate::formats::{Context, refuse_impostor, stem};
use crate::lint::{self, Finding, Model, Rules, Sampled};
use crate::motion::{Limits, Overrides};
use crate::source::{Input, Reading};

pub(super) struct Subject<'a> {
    pub(super) input: &'a Input,
    /// What findings call it: its path, or that of its mended copy.
    pub(super) name: String,
    /// `None` if it cannot be read, or is done with.
    pub(super) document: Option<Document>,
    pub(super) is_gltf: bool,
    pub(super) clips: usize,
    pub(super) findings: Vec<Finding>,
}

impl<'a> Subject<'a> {
    pub(super) fn read(input: &'a Input, overrides: &Overrides, model: Option<&Model>) -> Self {
        let name = input.source.clone();
        let mut subject =
            Self { input, name, document: None, is_gltf: false, clips: 0, findings: Vec::new() };
        match parse(input, overrides) {
            Ok(Parsed::Keyed(document)) => subject.check(document, model),
            Ok(Parsed::Sampled { sampled, has_signs }) => {
                subject.hold(sampled.check(model, has_signs), sampled.document);
            }
            Err(cause) => subject.findings.push(Finding::unreadable(&subject.name, &cause)),
        }
        subject
    }

    /// Takes a glTF document as its own, in place of any that it had.
    pub(super) fn check(&mut self, document: Document, model: Option<&Model>) {
        self.is_gltf = true;
        self.hold(lint::check(&document, model), document);
    }

    fn hold(&mut self, findings: Vec<Finding>, document: Document) {
        self.findings = findings.into_iter().map(|finding| finding.in_file(&self.name)).collect();
        self.clips = document.animations.len();
        self.document = Some(document);
    }

    pub(super) fn named_document(&self) -> Option<(&str, &Document)> {
        Some((&self.name, self.document.as_ref()?))
    }

    /// Applies the rules to this file by itself, and lets go of its keys.
    pub(super) fn finish_alone(&mut self, rules: &Rules) {
        if let Some(document) = self.document.take() {
            self.findings.extend(rules.check(&[(&self.name, &document)]));
        }
    }
}

/// The file in any format, unchecked.
pub(super) fn document(input: &Input) -> Result<Document> {
    Ok(match parse(input, &Overrides::default())? {
        Parsed::Keyed(document) => document,
        Parsed::Sampled { sampled, .. } => sampled.document,
    })
}

enum Parsed {
    Keyed(Document),
    Sampled { sampled: Sampled, has_signs: bool },
}

fn parse(input: &Input, overrides: &Overrides) -> Result<Parsed> {
    let limits = &Limits::default();
    let reading = Reading::new(input, limits, Path::new(""));
    let context = Context { overrides, limits, side_files: &reading };
    let (format, bytes) = reading.contents()?;
    if matches!(format.extension, "gltf" | "glb" | "anim.glb" | "vrm" | "vrma") {
        refuse_impostor(&bytes)?;
        return Document::parse(&bytes, &context).map(Parsed::Keyed);
    }
    let stem = stem(input.relative_path.as_ref());
    let stem = stem.file_name().unwrap_or_default().to_string_lossy();
    let sampled = Sampled::new(&format.read(&bytes, &context)?, &stem, overrides);
    Ok(Parsed::Sampled { sampled, has_signs: format.extension == "npz" })
}
