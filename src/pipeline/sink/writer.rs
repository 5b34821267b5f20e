//! How clips become motion files, and the `[output]` keys that say so.

use std::path::{Path, PathBuf};
use std::slice;

use serde::{Deserialize, Serialize};

use super::Sink;
use super::fbx::{FBX_KEY, FbxWriter};
use crate::base::{Checksum, Code, Error, Note, Result, resolve};
use crate::contact::{Thresholds, detect};
use crate::formats::fbx::write::EXTENSION as FBX;
use crate::formats::gltf::write::{Contents, Keying, Library, Masks, Model};
use crate::formats::npz::vectors::Layout;
use crate::formats::settings::{Settings, choices};
use crate::formats::{Format, Written};
use crate::motion::{Clip, Limits, Overrides};
use crate::pipeline::step::Step;
use crate::pipeline::{Output, layouts};
use crate::repair::anti_alias;
use crate::source::Input;

const CLIPS_KEY: &str = "output.clips";
const GLB_KEY: &str = "output.glb";

/// `[output.glb]`. The keys after `library` are those of [`Keying`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GlbOptions {
    /// The character whose bones the clips are on.
    pub(crate) model: Option<PathBuf>,
    /// The name of one file of all the clips.
    library: Option<String>,
    rate: Option<f64>,
    drop_static: bool,
    mask: Masks,
    events: bool,
}

impl GlbOptions {
    pub(crate) fn new(model: Option<PathBuf>, keying: Keying) -> Self {
        let Keying { rate, drop_static, mask, events } = keying;
        Self { model, library: None, rate, drop_static, mask, events }
    }

    pub(in crate::pipeline) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    fn keying(&self) -> Keying {
        let Self { rate, drop_static, mask, events, .. } = self.clone();
        Keying { rate, drop_static, mask, events }
    }
}

/// All that a recipe writes beside Parquet.
#[derive(Default)]
pub(in crate::pipeline) struct Writers {
    /// One for each format in `output.clips`.
    pub(in crate::pipeline) clips: Vec<ClipWriter>,
    /// Each with its file's name. A GLB's comes last, since it resamples the clips in place.
    pub(in crate::pipeline) libraries: Vec<(String, ClipWriter)>,
    pub(super) model_paths: Vec<PathBuf>,
    /// The checksum of the model's content and the keying.
    pub(in crate::pipeline) checksum: Option<Checksum>,
}

impl Writers {
    /// `folder` is what the model's path starts from.
    pub(in crate::pipeline) fn new(
        settings: &Settings,
        output: &Output,
        steps: &[Step],
        folder: &Path,
    ) -> Result<Self> {
        let options = &output.glb;
        // A command has flags, and no recipe in which to point at a key.
        let glb_key = if output.sink == Sink::Dataset { GLB_KEY } else { "" };
        if options.rate.is_some_and(|rate| !(rate.is_finite() && rate > 0.0)) {
            return Err(
                settings.bad_value(&format!("{glb_key}.rate"), "`rate` must be a number above 0")
            );
        }
        // `joints` changes the skeleton in a way that depends on the clip.
        let mut retarget = steps.iter().rev().take_while(|step| step.op != "joints");
        let retarget = retarget.find(|step| step.stage.rig().is_some());
        let rig = retarget.and_then(|step| step.stage.rig());
        let model_path = options.model.as_ref().map(|path| resolve(folder, path));
        let overrides = model_overrides(options.model.as_deref(), retarget);
        let fbx_path = output.fbx.model.as_ref().map(|path| resolve(folder, path));
        let fbx_overrides = model_overrides(output.fbx.model.as_deref(), retarget);
        let writer = |format, key: &str| {
            let mut writer =
                ClipWriter::new(format, options.keying(), model_path.as_deref(), &overrides)
                    .map_err(|fault| settings.blame(&format!("{GLB_KEY}.model"), fault))?;
            let fbx = || FbxWriter::new(fbx_path.as_deref(), &fbx_overrides, rig);
            writer.fbx = ((format.extension == FBX).then(fbx).transpose())
                .map_err(|fault| settings.blame(&format!("{FBX_KEY}.model"), fault))?;
            // A dataset would be built whole, only for every one of these files to be refused.
            let trial = rig.filter(|_| output.sink == Sink::Dataset).map(|rig| writer.write(rig));
            if let Some(Err(refusal)) = trial {
                let (name, cause) = (format.extension, refusal.message());
                let message =
                    format!("`{name}` cannot hold clips on the rig of `retarget`: {cause}");
                return Err(settings.bad_value(key, message));
            }
            Ok(writer)
        };
        let layout = output.layouts.first().copied().filter(|_| output.sink != Sink::Dataset);
        let formats = if layout.is_some() {
            vec![Format::require(".npy")?]
        } else {
            clip_formats(settings, &output.clips)?
        };
        let mut clips: Vec<_> =
            formats.into_iter().map(|own| writer(own, CLIPS_KEY)).collect::<Result<_>>()?;
        clips.iter_mut().for_each(|writer| writer.layout = layout);
        let mut libraries = Vec::new();
        for (key, name, extensions) in [
            (FBX_KEY, &output.fbx.library, &[FBX][..]),
            (GLB_KEY, &options.library, &["glb", "anim.glb"]),
        ] {
            let Some(name) = name else { continue };
            let format = library_format(settings, key, name, extensions)?;
            libraries.push((name.clone(), writer(format, key)?));
        }

        let all = clips.iter().chain(libraries.iter().map(|(_, writer)| writer));
        let mut glb = all.clone().filter(|writer| writer.contents.is_some());
        if !options.is_default() && glb.clone().next().is_none() {
            let message = "a model, a rate, masks, events and dropping static channels are for .glb \
                           and .anim.glb, and neither is written";
            return Err(settings.error(glb_key, Code::OutputNotGlb, message));
        }
        let fbx = all.clone().find_map(|writer| writer.fbx.as_ref());
        if !output.fbx.is_default() && fbx.is_none() {
            let message = "this model is for .fbx, and none is written";
            return Err(settings.error(FBX_KEY, Code::OutputNotGlb, message));
        }
        let model = glb.find_map(|writer| writer.model.as_ref()).map(Model::bytes).transpose()?;
        let models = (model.as_deref().map(Checksum::of), fbx.and_then(FbxWriter::checksum));
        let checksum = Checksum::of_value(&(options.keying(), models, layout));
        let model_paths = model_path.into_iter().chain(fbx_path).collect();
        Ok(Self { clips, libraries, model_paths, checksum: Some(checksum) })
    }
}

fn clip_formats(settings: &Settings, names: &[String]) -> Result<Vec<&'static Format>> {
    let known: Vec<&str> = Format::written().map(|format| format.extension).collect();
    let format = |(index, name): (usize, &String)| {
        let problem = match Format::written().find(|format| format.extension == name) {
            None => {
                format!("`{name}` is not a format that posemill writes{}", choices(name, &known))
            }
            Some(_) if names[..index].contains(name) => format!("`clips` lists `{name}` twice"),
            Some(format) => return Ok(format),
        };
        Err(settings.bad_value(CLIPS_KEY, problem))
    };
    names.iter().enumerate().map(format).collect()
}

fn library_format(
    settings: &Settings,
    key: &str,
    name: &str,
    extensions: &[&str],
) -> Result<&'static Format> {
    let is_plain_name = !name.starts_with('.') && !name.contains(['/', '\\']);
    let format = Format::of(name).filter(|format| extensions.contains(&format.extension));
    format.filter(|_| is_plain_name).ok_or_else(|| {
        let ends = extensions.join(" or .");
        let message = format!("`library` must be a name that ends in .{ends}, with no folder");
        settings.bad_value(&format!("{key}.library"), message)
    })
}

/// A model that is also the rig of `retarget` is read in the rig's unit and up axis.
fn model_overrides(model: Option<&Path>, retarget: Option<&Step>) -> Overrides {
    let is_model = |step: &&Step| step.options["to"].as_str().map(Path::new) == model;
    let space = retarget.filter(is_model).and_then(|step| Some(step.stage.rig()?.provenance));
    Overrides {
        unit: space.map(|own| own.unit),
        up: space.map(|own| own.up),
        ..Overrides::default()
    }
}

pub(crate) fn is_model(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["glb", "gltf", "vrm", "vrma"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Writes clips in one format.
pub(in crate::pipeline) struct ClipWriter {
    pub(in crate::pipeline) format: &'static Format,
    /// `None` for a format that is not GLB, which takes no keying.
    contents: Option<Contents>,
    /// Without one, the first clip of each file gives the skeleton.
    model: Option<Model>,
    pub(super) keying: Keying,
    fbx: Option<FbxWriter>,
    /// That of an npy.
    layout: Option<Layout>,
}

impl ClipWriter {
    fn new(
        format: &'static Format,
        keying: Keying,
        model: Option<&Path>,
        overrides: &Overrides,
    ) -> Result<Self> {
        let contents = Contents::of(format.extension);
        let read = |(path, contents): (&Path, Contents)| {
            let input = Input::file(path);
            let model = if is_model(path) {
                input.parse(overrides, &Limits::default(), |_, bytes, context| {
                    Model::read(&input.source, bytes, contents, context)
                })
            } else {
                Err(Error::new(
                    Code::FileUnknownFormat,
                    "a model must be a .glb, .gltf or .vrm file",
                ))
            };
            model.map_err(|error| error.in_file(&input.source))
        };
        Ok(Self {
            format,
            contents,
            model: model.zip(contents).map(read).transpose()?,
            keying,
            fbx: None,
            layout: None,
        })
    }

    /// A file of one clip.
    pub(in crate::pipeline) fn write(&self, clip: &Clip) -> Result<Written> {
        if let Some(fbx) = &self.fbx {
            return fbx.write(slice::from_ref(clip)).map(Written::from);
        }
        match self.contents {
            Some(contents) => self.animate(&mut [clip.clone()], contents).map(Written::from),
            None => {
                self.layout.map_or_else(|| self.format.write(clip), |own| layouts::write(clip, own))
            }
        }
    }

    /// One GLB or FBX of one clip or more, or `None` for another format. Leaves them as written.
    pub(in crate::pipeline) fn library(&self, clips: &mut [Clip]) -> Result<Option<Library>> {
        let Some(contents) = self.contents else {
            return self.fbx.as_ref().map(|fbx| fbx.write(clips)).transpose();
        };
        let library = self.animate(clips, contents)?;
        let names: Vec<_> = library.clips.iter().map(|(name, _)| name.clone()).collect();
        self.keying.mask.check_used(&names)?;
        Ok(Some(library))
    }

    pub(super) fn holds_many(&self) -> bool {
        self.contents.is_some() || self.fbx.is_some()
    }

    fn animate(&self, clips: &mut [Clip], contents: Contents) -> Result<Library> {
        if let Some(rate) = self.keying.rate {
            let size = |clip: &Clip| (clip.skeleton().len(), clip.frames_at(rate));
            // A library has many files' clips, so only those that grow are held to the limit.
            let added = clips.iter().filter(|clip| rate > clip.fps()).map(size);
            Limits::default().check_clips(added)?;
        }
        let notes = clips.iter_mut().map(|clip| self.prepare(clip)).collect::<Result<Vec<_>>>()?;
        let mut library = match &self.model {
            Some(model) => model.animated(clips, &self.keying),
            None => Model::of_clip(&clips[0], contents)?.animated(clips, &self.keying),
        }?;
        library.clips.iter_mut().zip(notes).for_each(|((_, notes), more)| notes.extend(more));
        Ok(library)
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
