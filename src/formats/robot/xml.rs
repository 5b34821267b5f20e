//! XML as a tree of elements that know where they were written.

use std::rc::Rc;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::base::{Code, Error, Result};
use crate::formats::SideFile;
use crate::formats::encoding::decode;
use crate::math::Vec3;

/// Elements within each other, over all included files. A humanoid has about twenty.
pub(super) const DEEPEST: usize = 128;
/// Elements in one file.
const MOST_ELEMENTS: usize = 200_000;
/// No length, angle, speed or mass of a robot is larger, and their products stay finite.
const LARGEST: f32 = 1e12;

#[derive(Clone, Debug)]
pub(super) struct Element {
    pub(super) tag: String,
    pub(super) attributes: Vec<(String, String)>,
    pub(super) children: Vec<Element>,
    file: Rc<str>,
    line: usize,
}

/// The file's first element. Text, comments and declarations are left out, and no entity is defined.
pub(super) fn parse(file: &SideFile) -> Result<Element> {
    let (text, name) = (decode(&file.bytes).0, Rc::<str>::from(file.name.as_str()));
    let mut reader = Reader::from_str(&text);
    let line_ends = Vec::from_iter(memchr::memchr_iter(b'\n', text.as_bytes()));
    let line = |at: u64| 1 + line_ends.partition_point(|&end| (end as u64) < at);
    let fault = |at: u64, message: String| {
        Error::new(Code::RobotBadModel, message).at_line(line(at)).in_file(&name)
    };
    let mut open: Vec<Element> = Vec::new();
    for _ in 0..3 * MOST_ELEMENTS {
        let at = reader.buffer_position();
        let event = reader.read_event().map_err(|cause| {
            fault(reader.error_position(), format!("this is not sound XML: {cause}"))
        })?;
        if let Event::Start(start) | Event::Empty(start) = &event {
            let attributes = attributes(start)
                .map_err(|cause| fault(at, format!("this is not sound XML: {cause}")))?;
            let tag = start.name().0.to_owned();
            open.push(Element {
                tag,
                attributes,
                children: Vec::new(),
                file: name.clone(),
                line: line(at),
            });
            if open.len() > DEEPEST {
                return Err(fault(at, format!("elements lie over {DEEPEST} deep")));
            }
        }
        match event {
            Event::Empty(_) | Event::End(_) => match (open.pop(), open.last_mut()) {
                (Some(done), Some(parent)) => parent.children.push(done),
                (Some(done), None) => return Ok(done),
                (None, _) => {}
            },
            Event::Eof => {
                return Err(match open.last() {
                    Some(last) => last.fault(format!(
                        "<{}> is never closed; the file may be cut short",
                        last.tag
                    )),
                    None => fault(0, "it has no XML element; a model is MJCF or URDF".to_owned()),
                });
            }
            _ => {}
        }
    }
    Err(fault(reader.buffer_position(), format!("it has over {MOST_ELEMENTS} elements")))
}

fn attributes(start: &BytesStart) -> Result<Vec<(String, String)>, quick_xml::Error> {
    let pair = |attribute: Result<quick_xml::events::attributes::Attribute, _>| {
        let attribute = attribute?;
        Ok((
            attribute.key.0.to_owned(),
            attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned(),
        ))
    };
    start.attributes().map(pair).collect()
}

impl Element {
    pub(super) fn error(&self, code: Code, message: impl Into<String>) -> Error {
        Error::new(code, message).at_line(self.line).in_file(&self.file)
    }

    pub(super) fn fault(&self, message: impl Into<String>) -> Error {
        self.error(Code::RobotBadModel, message)
    }

    pub(super) fn all<'a>(
        &'a self,
        tag: &'a str,
    ) -> impl DoubleEndedIterator<Item = &'a Self> + Clone {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    pub(super) fn child(&self, tag: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.tag == tag)
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
    }

    pub(super) fn required(&self, key: &str) -> Result<&str> {
        self.text(key).ok_or_else(|| self.fault(format!("<{}> needs `{key}`", self.tag)))
    }

    /// Any count of them. None if the attribute is missing.
    pub(super) fn list(&self, key: &str) -> Result<Vec<f32>> {
        let number = |word: &str| {
            word.parse().ok().filter(|value: &f32| value.abs() <= LARGEST).ok_or_else(|| {
                let advice = if word.contains('$') { "; run xacro on the file first" } else { "" };
                self.fault(format!(
                    "`{key}` of <{}> has {word:?}, which is not a usable number{advice}",
                    self.tag
                ))
            })
        };
        self.text(key).unwrap_or_default().split_whitespace().map(number).collect()
    }

    /// `None` if the attribute is missing.
    pub(super) fn numbers<const N: usize>(&self, key: &str) -> Result<Option<[f32; N]>> {
        let miscount = |all: Vec<f32>| {
            self.fault(format!(
                "`{key}` of <{}> needs {N} number(s), but has {}",
                self.tag,
                all.len()
            ))
        };
        self.text(key).map(|_| self.list(key)?.try_into().map_err(miscount)).transpose()
    }

    pub(super) fn number(&self, key: &str) -> Result<Option<f32>> {
        Ok(self.numbers(key)?.map(|[value]| value))
    }

    pub(super) fn vector(&self, key: &str) -> Result<Option<Vec3>> {
        Ok(self.numbers::<3>(key)?.map(Vec3::from))
    }

    /// The same at unit length.
    pub(super) fn axis(&self, key: &str) -> Result<Option<Vec3>> {
        let unit = |way: Vec3| {
            way.try_normalize(1e-9)
                .ok_or_else(|| self.fault(format!("`{key}` of <{}> has no length", self.tag)))
        };
        self.vector(key)?.map(unit).transpose()
    }
}
