//! What `convert` and `retarget` share in writing GLB.

use std::path::Path;

use crate::base::{Code, Error, Note, Result};
use crate::contact::{Thresholds, detect};
use crate::formats::gltf::write::{Contents, Keying, Library, Model};
use crate::formats::{Context, Format, SideFiles};
use crate::motion::{Clip, Limits, Overrides};
use crate::output::Policy;
use crate::repair::anti_alias;
use crate::source::{Input, Reading};

/// How clips become GLB files.
pub(super) struct GlbWriter<'a> {
    contents: Contents,
    /// Without one, the first clip of each file gives the skeleton.
    pub(super) model: Option<Model>,
    pub(super) keying: &'a Keying,
}

impl<'a> GlbWriter<'a> {
    /// `None` for another format, which takes no options.
    pub(super) fn new(format: &Format, keying: &'a Keying) -> Result<Option<Self>> {
        if keying.rate.is_some_and(|rate| !(rate.is_finite() && rate > 0.0)) {
            return Err(Error::new(Code::SettingsBadValue, "`rate` must be a number above 0"));
        }
        match Contents::of(format.extension) {
            None if *keying != Keying::default() => Err(only_for_glb(format)),
            contents => Ok(contents.map(|contents| Self { contents, model: None, keying })),
        }
    }

    /// `stated` has the unit and up axis that the model was given as a rig.
    pub(super) fn read_model(&mut self, path: &Path, stated: &Overrides) -> Result<()> {
        let (input, limits) = (Input::file(path), Limits::default());
        let reading = Reading::new(&input, &limits, Path::new(""));
        let context = Context { overrides: stated, limits: &limits, side_files: &reading };
        let file = reading.named(path)?;
        let model = if is_model(path) {
            Model::read(&file.name, &file.bytes, self.contents, &context)
        } else {
            Err(Error::new(Code::FileUnknownFormat, "a model must be a .glb, .gltf or .vrm file"))
        };
        self.model = Some(model.map_err(|error| error.in_file(&file.name))?);
        Ok(())
    }

    /// One file of at least one clip. Leaves the clips as they were written.
    pub(super) fn write(&self, clips: &mut [Clip]) -> Result<Library> {
        if let Some(rate) = self.keying.rate {
            let size = |clip: &Clip| (clip.skeleton().len(), clip.frames_at(rate));
            // A library has many files' clips, so only those that grow are held to the limit.
            let added = clips.iter().filter(|clip| rate > clip.fps()).map(size);
            Limits::default().check_clips(added)?;
        }
        let notes = clips.iter_mut().map(|clip| self.prepare(clip)).collect::<Result<Vec<_>>>()?;
        let mut library = match &self.model {
            Some(model) => model.animated(clips, self.keying),
            None => Model::of_clip(&clips[0], self.contents)?.animated(clips, self.keying),
        }?;
        library.clips.iter_mut().zip(notes).for_each(|((_, notes), more)| notes.extend(more));
        Ok(library)
    }

    /// Writes all the clips that there are to one file, and gives the name and notes of each.
    pub(super) fn save(
        &self,
        clips: &mut [Clip],
        path: &Path,
        policy: Policy,
    ) -> Result<Vec<(String, Vec<Note>)>> {
        let library = self.write(clips)?;
        let names: Vec<_> = library.clips.iter().map(|(name, _)| name.clone()).collect();
        self.keying.mask.check_used(&names)?;
        policy.save(path, &library.bytes)?;
        Ok(library.clips)
    }

    fn prepare(&self, clip: &mut Clip) -> Result<Option<Note>> {
        let had_contacts = clip.annotations.contacts.is_some();
        let rate = self.keying.rate.unwrap_or(clip.fps());
        anti_alias(clip, rate);
        clip.resample(rate, &Limits::default())?;
        if clip.annotations.contacts.is_some() || !(self.keying.events || had_contacts) {
            return Ok(None);
        }
        if clip.body.contact_points.is_empty() {
            let message = "wrote no events, as the skeleton has no known feet or hands";
            return Ok(Some(Note::new(Code::ContactsNoPoints, message)));
        }
        clip.annotations.contacts = Some(detect(clip, &Thresholds::default()));
        Ok(None)
    }
}

pub(super) fn is_model(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["glb", "gltf", "vrm", "vrma"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub(super) fn only_for_glb(format: &Format) -> Error {
    let message = format!(
        "several inputs in one file, `--model`, `--rate`, `--mask`, `--events` and `--drop-static` \
         are for .glb and .anim.glb, not .{}",
        format.extension
    );
    Error::new(Code::OutputNotGlb, message)
}
