//! `<include>`: other files, spliced in where they are named.

use crate::base::{Code, Result};
use crate::formats::robot::xml::{self, DEEPEST, Element};
use crate::formats::robot::{Fetch, Wanted};
use crate::motion::Limits;

/// Files that one model may include, at any depth.
const MOST_FILES: usize = 64;

struct Includes<'a> {
    fetch: Fetch<'a>,
    limits: &'a Limits,
    /// Paths from the model's folder.
    read: Vec<String>,
    bytes: u64,
}

pub(super) fn expand(root: &mut Element, fetch: Fetch, limits: &Limits) -> Result<()> {
    Includes { fetch, limits, read: Vec::new(), bytes: 0 }.expand(root, "", 0)
}

impl Includes<'_> {
    /// `folder` is that of the file which holds `element`, from the model's.
    fn expand(&mut self, element: &mut Element, folder: &str, depth: usize) -> Result<()> {
        if depth > DEEPEST {
            return Err(element.fault(format!("elements lie over {DEEPEST} deep")));
        }
        for mut child in std::mem::take(&mut element.children) {
            if child.tag == "include" {
                let (mut included, path) = self.read(&child, folder)?;
                self.expand(
                    &mut included,
                    path.rsplit_once('/').map_or("", |(folder, _)| folder),
                    depth + 1,
                )?;
                element.children.append(&mut included.children);
            } else {
                self.expand(&mut child, folder, depth + 1)?;
                element.children.push(child);
            }
        }
        Ok(())
    }

    /// Looks beside the including file, and then beside the model.
    fn read(&mut self, include: &Element, folder: &str) -> Result<(Element, String)> {
        let name = include.required("file")?;
        let refuse = |cause: &str| {
            include.error(Code::RobotInclude, format!("cannot include {name:?}: {cause}"))
        };
        let paths =
            Vec::from_iter([folder, ""].into_iter().filter_map(|folder| within(folder, name)));
        if paths.is_empty() {
            return Err(refuse("it lies outside the model's folder; move it in"));
        }
        for path in paths {
            let Some(file) =
                (self.fetch)(&path, Wanted::Include).map_err(|error| refuse(error.message()))?
            else {
                continue;
            };
            if self.read.contains(&path) {
                return Err(refuse("it is included already"));
            }
            if self.read.len() == MOST_FILES {
                return Err(refuse(&format!("a model may include {MOST_FILES} files")));
            }
            self.bytes += file.bytes.len() as u64;
            self.limits.check_file(self.bytes).map_err(|error| refuse(error.message()))?;
            self.read.push(path.clone());
            return Ok((xml::parse(&file)?, path));
        }
        Err(refuse("there is no such file"))
    }
}

/// `name` from `folder`, without any `..`. `None` if it is absolute, or leads above the start of `folder`.
fn within(folder: &str, name: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!name.starts_with(['/', '\\']) && !name.contains(':')).then(|| parts.join("/"))
}
