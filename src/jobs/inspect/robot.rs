//! What was found in a robot's model.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::base::{Note, Result};
use crate::motion::{DofKind, Limits, Role};
use crate::retarget::StatedMap;
use crate::robot::{Robot, SoleSize};
use crate::source::StageFiles;
use crate::stages::Files;

/// Positions and directions are in the root link's space, in the model's rest pose.
#[derive(Serialize)]
pub(crate) struct RobotFacts {
    pub(crate) model: String,
    pub(crate) links: Vec<String>,
    pub(crate) pelvis: String,
    pub(crate) chest: String,
    pub(crate) forward: [f32; 3],
    pub(crate) up: [f32; 3],
    pub(crate) leg_length_m: f32,
    pub(crate) centres: BTreeMap<Role, CentreFacts>,
    /// Left and right.
    pub(crate) soles: [SoleFacts; 2],
    /// In the order of a CSV's columns.
    pub(crate) joints: Vec<JointFacts>,
    pub(crate) notes: Vec<Note>,
}

#[derive(Serialize)]
pub(crate) struct CentreFacts {
    pub(crate) link: String,
    pub(crate) position_m: [f32; 3],
}

#[derive(Serialize)]
pub(crate) struct SoleFacts {
    pub(crate) link: String,
    #[serde(flatten)]
    pub(crate) size: SoleSize,
    pub(crate) guessed: bool,
}

#[derive(Serialize)]
pub(crate) struct JointFacts {
    pub(crate) name: String,
    pub(crate) kind: DofKind,
    /// Such as `left_leg` or `waist`. A joint with none is held at rest, unless it mimics.
    pub(crate) part: Option<String>,
    pub(crate) range: Option<[f32; 2]>,
    pub(crate) max_speed: Option<f32>,
    pub(crate) mimics: Option<String>,
    /// For a knee or an elbow: its value when straight, and the sign of a turn that bends it.
    pub(crate) straight: Option<f32>,
    pub(crate) flexion: Option<f32>,
}

pub(super) fn describe(model: &Path, map: Option<&Path>) -> Result<RobotFacts> {
    let limits = Limits::default();
    let files = StageFiles::new(Path::new(""), &limits);
    let stated = map
        .map(|path| files.bytes(path).and_then(|file| StatedMap::parse(&file.name, &file.bytes)));
    let Robot { tree, anatomy, mechanism, notes, .. } =
        files.robot(model, &stated.transpose()?.unwrap_or_default().corrections()?)?;
    let link = |part| tree.model.links[tree.link(part)].name.clone();

    let centres = anatomy
        .limbs()
        .flat_map(|(limb, side, roles)| roles.map(|role| role(side)).into_iter().zip(limb.centres));
    let sole = |side: usize| {
        let (leg, sole) = (&anatomy.legs[side], &anatomy.soles[side]);
        SoleFacts {
            link: link(Some(leg.last())),
            size: sole.size(leg.centres[2].at),
            guessed: sole.is_guessed,
        }
    };
    let joint = |(index, dof): (usize, &crate::motion::Dof)| {
        let limb = anatomy
            .limbs()
            .zip(["leg", "leg", "arm", "arm"])
            .find(|((limb, ..), _)| limb.dofs.contains(&index));
        let other = [("waist", &anatomy.waist), ("neck", &anatomy.neck)]
            .into_iter()
            .find(|(_, dofs)| dofs.contains(&index));
        let hinged = limb.map(|((limb, ..), _)| limb).filter(|limb| limb.hinge == index);
        JointFacts {
            name: dof.name.clone(),
            kind: dof.kind,
            part: limb
                .map(|((_, side, _), kind)| format!("{}_{kind}", side.name()))
                .or(other.map(|own| own.0.to_owned())),
            range: dof.range,
            max_speed: dof.max_speed,
            mimics: dof.mimics.map(|leader| mechanism.dofs[leader.dof].name.clone()),
            straight: hinged.map(|limb| dof.rest + limb.straight),
            flexion: hinged.map(|limb| limb.flexion),
        }
    };
    Ok(RobotFacts {
        model: model.display().to_string(),
        links: mechanism.links.iter().map(|own| tree.model.links[own.joint].name.clone()).collect(),
        pelvis: link(anatomy.pelvis.part),
        chest: link(anatomy.chest.part),
        forward: anatomy.pelvis.forward().into(),
        up: anatomy.pelvis.up.into(),
        leg_length_m: anatomy.leg_length(),
        centres: centres
            .map(|(role, centre)| {
                (role, CentreFacts { link: link(centre.part), position_m: centre.at.into() })
            })
            .collect(),
        soles: [0, 1].map(sole),
        joints: mechanism.dofs.iter().enumerate().map(joint).collect(),
        notes,
    })
}
