//! Autodesk's FBX, binary or ASCII. ufbx parses it and evaluates each node's own transform.

mod character;
mod hierarchy;
mod scene;
mod skin;
mod takes;
#[cfg(test)]
mod tests;
pub(crate) mod write;

use std::collections::HashMap;

use character::Character;
use skin::SkinReader;
use takes::Take;

use super::Context;
use crate::base::{Code, Error, Note, Result};
use crate::motion::{Budget, RawClip, Unit, make_distinct};

/// A clip for each take and each skeleton that it moves, or else each skeleton with no frames.
pub(super) fn read(bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    let Context { overrides, limits, .. } = *context;
    let scene = scene::load(bytes, limits)?;
    let characters = Character::all(&scene, overrides.up);
    if characters.is_empty() {
        let message = "the file has no bones and no tree of nodes; export it with its skeleton";
        return Err(Error::new(Code::FbxNoSkeleton, message));
    }
    let (takes, skipped) = Take::all(&scene, &characters);

    let (mut reader, mut skins) = (SkinReader::new(&scene), HashMap::new());
    let mut skin_of = |character: &Character, clip: &RawClip| {
        let root = character.joint_nodes().next().map(|node| node.element.element_id);
        skins.entry(root).or_insert_with(|| reader.read(character, &clip.skeleton)).clone()
    };
    let (mut clips, mut budget) = (Vec::new(), Budget::new(limits, []));
    for (number, take) in takes.iter().enumerate() {
        let anim = take.anim(&scene)?;
        for (character, curves) in &take.cast {
            let (frames, notes) = take.frames(curves, &scene, overrides.fps)?;
            // All of a file's clips are held at once, and two keys can span any number of frames.
            budget.admit(character.nodes(), frames.count)?;
            let mut clip = character.clip(Some((&anim, &frames)), limits)?;
            clip.skin = skin_of(character, &clip);
            clip.take = Some(number);
            clip.notes.extend(notes.into_iter().chain(take.muted_note()));
            let parts = [(takes.len(), &take.name), (take.cast.len(), &clip.skeleton[0].name)];
            let parts: Vec<&str> = parts.iter().filter(|part| part.0 > 1).map(|p| &**p.1).collect();
            clip.animation = (!parts.is_empty()).then(|| parts.join("."));
            clips.push(clip);
        }
    }
    for character in characters.iter().filter(|_| takes.is_empty()) {
        budget.admit(character.nodes(), 0)?;
        let mut rig = character.clip(None, limits)?;
        rig.skin = skin_of(character, &rig);
        rig.animation = (characters.len() > 1).then(|| rig.skeleton[0].name.clone());
        clips.push(rig);
    }
    let names = clips.iter_mut().filter_map(|clip| clip.animation.as_mut());
    make_distinct(names.enumerate().collect(), "take");
    for clip in &mut clips {
        (clip.unit, clip.up) = (unit(scene.settings.unit_meters), scene::up(&scene));
        clip.notes.extend(scene::notes(&scene, overrides.up));
    }
    if let Some(first) = skipped.first() {
        let message =
            format!("skipped {} take(s) that move no joint, first {first:?}", skipped.len());
        clips[0].notes.push(Note::new(Code::FbxTakesSkipped, message));
    }
    Ok(clips)
}

/// Files round their unit to float32, which would keep inches from being known as inches.
fn unit(metres: f64) -> Option<Unit> {
    let mut known = Unit::KNOWN.into_iter().map(|(unit, ..)| unit);
    known
        .find(|unit| (metres / unit.metres() - 1.0).abs() < f64::from(f32::EPSILON))
        .or(Unit::new(metres))
}
