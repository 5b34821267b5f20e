//! What one clip says about its rig, and conforming it to the rig's profile.

use std::collections::BTreeMap;

use super::RigProfile;
use super::key::Keys;
use crate::base::{Checksum, Code, Note, Result};
use crate::motion::{
    Body, Clip, Hierarchy, Overrides, Provenance, RawClip, Role, Roles, Sides, Unit, Up,
};
use crate::rig::body::{self, Size, find_joint};
use crate::rig::survey::Survey;
use crate::rig::unit::{self, UnitGuess};
use crate::rig::up::{self, UpGuess};
use crate::rig::{normalise, roles};

pub(super) struct Observation {
    pub(super) keys: Keys,
    pub(super) frames: usize,
    pub(super) roles: Roles,
    pub(super) names: BTreeMap<Role, String>,
    pub(super) sides: Sides,
    /// About the roles.
    pub(super) notes: Vec<Note>,
    pub(super) space: Space,
    /// Whether the file itself shows the unit: it states one, or holds an adult beside this body.
    pub(super) shows_size: bool,
}

/// What follows from a clip's motion, given its roles.
#[derive(Clone)]
pub(super) struct Space {
    pub(super) size: Size,
    pub(super) unit: UnitGuess,
    pub(super) up: UpGuess,
    /// Doubts about a unit or an axis that is stated.
    notes: Vec<Note>,
}

impl Space {
    fn of(raw: &RawClip, survey: &Survey, roles: &Roles, overrides: &Overrides) -> Self {
        let (size, mut notes) = (Size::of(survey, roles), Vec::new());
        let unit = match overrides.unit.or(raw.unit) {
            Some(stated) => unit::check(stated, &size, &mut notes),
            None => unit::guess(survey, roles, &size),
        };
        let up = match (overrides.up, raw.up) {
            (Some(ruled), _) => UpGuess::stated(ruled),
            (None, Some(found)) if raw.is_up_found => UpGuess::stated(found),
            (None, Some(stated)) => up::check(stated, survey, roles, &size, &mut notes),
            (None, None) => up::guess(survey, roles, &size),
        };
        Self { size, unit, up, notes }
    }
}

impl Observation {
    /// `raw` has been repaired, and has frames.
    pub(super) fn of(raw: &RawClip, overrides: &Overrides) -> Result<Self> {
        let (survey, mut notes) = (survey(raw), Vec::new());
        let (roles, sides) = if raw.robot.is_some() && overrides.roles.is_empty() {
            (raw.roles.clone(), Sides::Stated)
        } else {
            roles::assign(&survey, raw.roles.clone(), &overrides.roles, &mut notes)?
        };
        let stated =
            (overrides.unit.or(raw.unit), overrides.up.or(raw.up), &raw.roles, &overrides.roles);
        Ok(Self {
            keys: Keys::of(&raw.skeleton, &stated),
            frames: raw.poses.frames(),
            names: roles.iter().map(|(&role, &j)| (role, raw.skeleton[j].name.clone())).collect(),
            space: Space::of(raw, &survey, &roles, overrides),
            shows_size: raw.unit.is_some() && overrides.unit.is_none(),
            roles,
            sides,
            notes,
        })
    }

    /// Of a clip that was conformed before, so that only its calibration is open.
    pub(super) fn of_clip(clip: &Clip) -> Self {
        let (skeleton, Body { roles, sides, .. }) = (clip.skeleton(), clip.body.clone());
        Self {
            keys: Keys::of(skeleton, &(&roles, clip.provenance.rig)),
            frames: clip.frames(),
            shows_size: false,
            names: roles.iter().map(|(&role, &j)| (role, skeleton[j].name.clone())).collect(),
            space: Space {
                size: Size::of_body(&clip.body),
                unit: UnitGuess::stated(Unit::METRE),
                up: UpGuess::stated(Up::Y),
                notes: Vec::new(),
            },
            roles,
            sides,
            notes: Vec::new(),
        }
    }

    /// Takes another actor's unit. The clip then has a rig of its own, so that the actor's solo
    /// takes cannot outvote that, and they learn their size from it.
    pub(super) fn take_unit(&mut self, unit: UnitGuess) {
        if unit.order(&self.space.unit).is_ne() {
            self.keys.rig = Checksum::of_value(&(self.keys.rig, unit.unit));
            (self.space.unit, self.shows_size) = (unit, unit.is_sure());
        }
    }

    /// Whether the clip comes out under `profile` as it would by itself, notes aside.
    pub(super) fn agrees_with(&self, profile: &RigProfile) -> bool {
        let Space { unit, up, .. } = &self.space;
        self.names == profile.roles && unit.unit == profile.unit && up.up == profile.up
    }

    /// The clip as it comes out by itself.
    pub(super) fn conform_alone(&self, raw: RawClip, overrides: &Overrides) -> Result<Clip> {
        let Space { size, unit, up, .. } = &self.space;
        build(raw, overrides, self.roles.clone(), size, unit.unit, up.up)
    }

    pub(super) fn conform(
        &self,
        mut raw: RawClip,
        overrides: &Overrides,
        profile: &RigProfile,
    ) -> Result<Clip> {
        let (roles, space) = if self.names == profile.roles {
            (self.roles.clone(), self.space.clone())
        } else {
            let joint = |(&role, name): (&Role, &String)| {
                Ok((role, find_joint(&raw.skeleton, name, &format!("roles.{role}"))?))
            };
            let roles = profile.roles.iter().map(joint).collect::<Result<Roles>>()?;
            let space = Space::of(&raw, &survey(&raw), &roles, overrides);
            (roles, space)
        };
        let mut notes = profile.notes.clone();
        let mut overrule = |codes: [Code; 2], note| {
            notes.retain(|own| !codes.iter().any(|&code| own.is(code)));
            notes.extend(note);
        };
        let (mut unit, mut up) = (profile.unit, profile.up);
        if space.unit.overrules(unit, &space.size) {
            unit = space.unit.unit;
            overrule([Code::RigUnit, Code::RigUnitDoubt], space.unit.note());
        }
        if space.up.overrules(up) {
            overrule([Code::RigUp, Code::RigUpDoubt], space.up.note_against(up));
            up = space.up.up;
        }
        raw.notes.extend(notes.into_iter().chain(space.notes));

        let mut clip = build(raw, overrides, roles, &space.size, unit, up)?;
        (clip.body.sides, clip.provenance.rig) = (profile.sides, Some(self.keys.rig));
        Ok(clip)
    }
}

fn survey(raw: &RawClip) -> Survey<'_> {
    Survey::of(&raw.skeleton, &raw.poses).with_skin(raw.skin.as_deref())
}

fn build(
    raw: RawClip,
    overrides: &Overrides,
    roles: Roles,
    size: &Size,
    unit: Unit,
    up: Up,
) -> Result<Clip> {
    let RawClip { mut skeleton, mut poses, .. } = raw;
    normalise::to_metres_and_y_up(&mut skeleton, &mut poses, unit, up);
    let body = body::assemble(&skeleton, roles, overrides.contact_points.as_deref(), size, unit)?;
    let mut clip = Clip::new(skeleton, poses, raw.fps, body);
    clip.provenance = Provenance {
        unit,
        up,
        start_s: raw.start_s,
        stated_fps: raw.stated_fps,
        ..Provenance::default()
    };
    clip.provenance.faces_back = raw.faces_back;
    clip.provenance.loop_s = clip.loop_period().map(|frames| frames as f64 / raw.fps);
    clip.annotations.source_contacts = raw.source_contacts;
    clip.skin = raw.skin.map(|skin| {
        if unit == Unit::METRE { skin } else { skin.scaled(unit.metres() as f32).into() }
    });
    clip.hierarchy = raw.hierarchy.map(|own| Hierarchy { unit, up, ..own });
    if let Some((mechanism, angles)) = raw.robot {
        clip.annotations.set_column(mechanism.column(angles));
        clip.mechanism = Some(mechanism);
    }
    (clip.labels, clip.notes) = (raw.labels, raw.notes);
    Ok(clip)
}
