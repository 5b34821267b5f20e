//! A clip for each animation and each character that it moves.

use std::collections::HashMap;

use super::character::Character;
use super::container::invalid;
use super::skin::SkinReader;
use super::{Animation, Channel, Container, Document, Interpolation, Property, extras, vrm};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::formats::timing::{RateCodes, Timing, USUAL_RATES};
use crate::motion::{Budget, RawClip, Unit, Up, make_distinct, note_renamed};

/// What Mixamo calls every take. It often has an empty one beside it.
const MIXAMO_TAKE: &str = "mixamo.com";

const RATE_CODES: RateCodes = RateCodes {
    rate_chosen: Code::GltfRateChosen,
    between: Code::GltfKeysBetweenFrames,
    odd_times: Code::GltfOddTimes,
    retimed: Code::GltfRetimed,
};

/// The part of an animation that moves one character.
struct Performance<'a> {
    character: &'a Character,
    /// Each with the index of its node in the character's tree.
    channels: Vec<(usize, &'a Channel)>,
}

/// A file in which no skeleton moves gives each one's rest pose, with no frames.
pub(crate) fn read(bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    let container = Container::parse(bytes, context)?;
    let document = Document::of(&container, context)?;
    let characters = document.characters();
    if characters.is_empty() {
        let message = "the file has no skeleton and no moving node; export it with its armature";
        return Err(Error::new(Code::GltfNoSkeleton, message));
    }
    let (takes, skipped) = takes(&document, &characters);

    let (mut reader, mut skins) =
        (SkinReader::new(&container, &document, context.limits), HashMap::new());
    let mut add_skin = |character: &Character, clip: &mut RawClip| {
        let skin = skins.entry(character.joint_nodes()[0]);
        clip.skin = skin.or_insert_with(|| reader.read(character, &clip.skeleton)).clone();
    };
    let (mut clips, mut budget) = (Vec::new(), Budget::new(context.limits, []));
    for (take, (name, animation, performances)) in takes.iter().enumerate() {
        let span = span(animation, name, &document)?;
        for performance in performances {
            let channels: Vec<_> = performance.channels.iter().map(|(_, c)| &*c.times).collect();
            let has_splines = performance.channels.iter().any(|(_, channel)| is_spline(channel));
            let stated = context.overrides.fps.or_else(|| extras::rate(animation));
            let (timing, note) = Timing::of(&channels, has_splines, span, stated, None, RATE_CODES)
                .map_err(|error| {
                    Error::new(error.kind(), format!("in {name:?}, {}", error.message()))
                })?;
            // All of a file's clips are held at once, and two keys can span any number of frames.
            budget.admit(performance.character.nodes.len(), timing.frames)?;

            let mut clip = performance.clip(&document, Some(&timing), context)?;
            add_skin(performance.character, &mut clip);
            clip.take = Some(take);
            clip.notes.extend(note);
            let parts = [(takes.len(), name), (performances.len(), &clip.skeleton[0].name)];
            let parts = parts.into_iter().filter(|(of, _)| *of > 1).map(|(_, part)| part.clone());
            clip.animation = parts.reduce(|take, root| format!("{take}.{root}"));
            clips.push(clip);
        }
    }
    if takes.is_empty() {
        for character in &characters {
            budget.admit(character.nodes.len(), 0)?;
            let mut rig =
                Performance { character, channels: vec![] }.clip(&document, None, context)?;
            add_skin(character, &mut rig);
            rig.animation = (characters.len() > 1).then(|| rig.skeleton[0].name.clone());
            clips.push(rig);
        }
    }
    clips.iter_mut().for_each(|clip| clip.faces_back = vrm::faces_back(&container.json));
    let names = clips.iter_mut().filter_map(|clip| clip.animation.as_mut());
    make_distinct(names.enumerate().collect(), "animation");
    if let Some(first) = skipped.first() {
        let count = skipped.len();
        let message = format!("skipped {count} animation(s) that move no joint, first {first:?}");
        clips[0].notes.push(Note::new(Code::GltfAnimationsSkipped, message));
    }
    Ok(clips)
}

type Take<'a> = (String, &'a Animation, Vec<Performance<'a>>);

/// The animations that move a character, and the names of the others.
fn takes<'a>(document: &'a Document, characters: &'a [Character]) -> (Vec<Take<'a>>, Vec<String>) {
    let animations = &document.animations;
    let mut names: Vec<_> = animations.iter().map(|animation| animation.name.clone()).collect();
    make_distinct(names.iter_mut().enumerate().collect(), "animation");
    let from_mixamo = animations.iter().any(|animation| animation.name.contains(MIXAMO_TAKE));

    // An ancestor may carry several characters.
    let mut places: HashMap<usize, Vec<(usize, usize)>> = HashMap::new();
    for (index, character) in characters.iter().enumerate() {
        for (place, &node) in character.nodes.iter().enumerate() {
            places.entry(node).or_default().push((index, place));
        }
    }
    let (mut takes, mut skipped) = (Vec::new(), Vec::new());
    for (name, animation) in names.into_iter().zip(animations) {
        let mut performances = std::collections::BTreeMap::new();
        for channel in animation.channels.iter().filter(|c| c.property != Property::Weights) {
            for &(index, place) in places.get(&channel.node).into_iter().flatten() {
                let idle = Performance { character: &characters[index], channels: Vec::new() };
                performances.entry(index).or_insert(idle).channels.push((place, channel));
            }
        }
        let is_filler =
            from_mixamo && !name.contains(MIXAMO_TAKE) && animation.channels.iter().all(is_still);
        if performances.is_empty() || (is_filler && name.contains("Take 001")) {
            skipped.push(name);
        } else {
            takes.push((name, animation, performances.into_values().collect()));
        }
    }
    (takes, skipped)
}

fn is_spline(channel: &Channel) -> bool {
    channel.interpolation == Interpolation::CubicSpline && channel.times.len() > 1
}

fn is_still(channel: &Channel) -> bool {
    (1..channel.times.len()).all(|key| channel.value(key) == channel.value(0))
}

/// The times of the first and the last key.
fn span(animation: &Animation, name: &str, document: &Document) -> Result<[f64; 2]> {
    let mut span = [f64::INFINITY, f64::NEG_INFINITY];
    for Channel { times, node, .. } in &animation.channels {
        if !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
            let node = &document.nodes[*node].unique_name;
            let fault = format!("in {name:?}, the times of {node:?} go back or are not finite");
            return Err(invalid(fault));
        }
        span = [span[0].min(times[0].into()), span[1].max(times[times.len() - 1].into())];
    }
    Ok(span)
}

impl Performance<'_> {
    fn clip(
        &self,
        document: &Document,
        timing: Option<&Timing>,
        context: &Context,
    ) -> Result<RawClip> {
        let (frames, fps, start_s) =
            timing.map_or((0, USUAL_RATES[0], 0.0), |t| (t.frames, t.fps, t.start_s));
        let mut clip = self.character.tree.clip(frames, fps, context.limits, |frame, locals| {
            let time = timing.map_or(0.0, |timing| timing.time(frame));
            self.channels.iter().for_each(|(at, channel)| channel.apply(time, &mut locals[*at]));
        })?;
        (clip.start_s, clip.unit, clip.up) = (start_s, Some(Unit::METRE), Some(Up::Y));

        let joints = self.character.joint_nodes();
        let joint_of = |node| joints.iter().position(|joint| joint == node);
        let roles = document.roles.iter().filter_map(|(&role, node)| Some((role, joint_of(node)?)));
        clip.roles = roles.collect();
        let nodes = joints.iter().map(|&node| &document.nodes[node]);
        let renamed = nodes.filter(|node| node.name != node.unique_name);
        let renamed: Vec<_> = renamed.map(|n| (n.name.clone(), n.unique_name.clone())).collect();
        clip.notes.extend(note_renamed(&renamed));
        Ok(clip)
    }
}
