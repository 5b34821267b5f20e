//! One file, or one clip of a dataset, under lint.

use crate::base::Result;
use crate::formats::gltf::Document;
use crate::formats::{refuse_impostor, stem};
use crate::lint::{self, Finding, Model, Rules, Sampled};
use crate::motion::{Limits, Overrides, RawClip, Unit};
use crate::source::Input;

pub(super) struct Subject {
    pub(super) input: Input,
    /// What findings call it: its path, or that of its mended copy.
    pub(super) name: String,
    /// `None` if it cannot be read, or is no longer needed.
    pub(super) document: Option<Document>,
    pub(super) is_gltf: bool,
    pub(super) clips: usize,
    pub(super) findings: Vec<Finding>,
}

impl Subject {
    pub(super) fn read(input: &Input, overrides: &Overrides, model: Option<&Model>) -> Self {
        let name = input.source.clone();
        let mut subject = Self {
            input: input.clone(),
            name,
            document: None,
            is_gltf: false,
            clips: 0,
            findings: Vec::new(),
        };
        match parse(input, overrides) {
            Ok(Parsed::Keyed(document)) => subject.check(document, model),
            Ok(Parsed::Sampled { sampled, has_signs }) => {
                subject.hold(sampled.check(model, has_signs), sampled.document);
            }
            Err(cause) => subject.findings.push(Finding::unreadable(&subject.name, &cause)),
        }
        subject
    }

    /// Checks a glTF document, which replaces any earlier one and its findings.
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

    /// Applies the rules to this file by itself, and frees the document.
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
    let (limits, stem) = (&Limits::default(), stem(input.relative_path.as_ref()));
    let stem = stem.file_name().unwrap_or_default().to_string_lossy();
    if !input.is_file() {
        let clips = Vec::from_iter(input.load(overrides, limits)?.iter().map(|clip| RawClip {
            unit: Some(Unit::METRE),
            ..RawClip::new(clip.skeleton().clone(), clip.poses().clone(), clip.fps())
        }));
        let sampled = Sampled::new(&clips, &stem, &Overrides::default());
        return Ok(Parsed::Sampled { sampled, has_signs: true });
    }
    input.parse(overrides, limits, |format, bytes, context| {
        if matches!(format.extension, "gltf" | "glb" | "anim.glb" | "vrm" | "vrma") {
            refuse_impostor(bytes)?;
            return Document::parse(bytes, context).map(Parsed::Keyed);
        }
        let sampled = Sampled::new(&format.read(bytes, context)?, &stem, overrides);
        Ok(Parsed::Sampled { sampled, has_signs: format.extension == "npz" })
    })
}
