//! Role assignment: detected roles, overridden by those of the file and then of a rule.

use std::collections::BTreeMap;

use super::body::find_joint;
use super::jointed::is_person;
use super::survey::Survey;
use super::{humanoid, quadruped};
use crate::base::{Code, Note, Result};
use crate::motion::{Role, Roles, Side, Sides, is_humanoid, is_quadruped};

pub(super) fn assign(
    survey: &Survey,
    mut stated: Roles,
    rule: &BTreeMap<Role, String>,
    notes: &mut Vec<Note>,
) -> Result<(Roles, Sides)> {
    for (&role, name) in rule.iter().filter(|(_, name)| !name.is_empty()) {
        let joint = find_joint(survey.skeleton, name, &format!("roles.{role}"))?;
        stated.retain(|other, &mut held| held != joint || rule.contains_key(other));
        stated.insert(role, joint);
    }
    let found = quadruped::or_animal(survey, &stated, humanoid::find(survey));
    let obstacle = found.as_ref().err().copied();
    let (mut roles, mut sides) = found.unwrap_or_default();

    if align_sides(&mut roles, &stated) || is_humanoid(&stated) || is_quadruped(&stated) {
        sides = Sides::Stated;
    }
    roles.retain(|_, joint| !stated.values().any(|taken| taken == joint));
    roles.extend(stated);
    if is_person(survey.skeleton, &roles) {
        let [left, right] = Side::BOTH.map(|side| roles[&Role::Hip(side)]);
        roles.entry(Role::Hips).or_insert_with(|| survey.common_ancestor(left, right));
    }
    roles.retain(|role, _| rule.get(role).is_none_or(|name| !name.is_empty()));

    if is_person(survey.skeleton, &roles) {
        notes.extend(sides_note(sides));
    } else if is_quadruped(&roles) {
        notes.push(quadruped::note(sides));
    } else {
        let reason = obstacle.unwrap_or("a rule leaves a limb without its roles");
        let message = format!(
            "the skeleton is not humanoid: {reason}; a rule can give `roles` or `contact_points`"
        );
        notes.push(Note::new(Code::RigNotHumanoid, message));
    }
    Ok((roles, sides))
}

/// Swaps left and right in `found` if the limb joints in `stated` say so. Returns whether they
/// decide the sides, which one limb joint does for the whole body.
pub(crate) fn align_sides(found: &mut Roles, stated: &Roles) -> bool {
    let confirms = overrides_limb(found, stated, |role| role);
    let swaps = overrides_limb(found, stated, Role::mirrored);
    if swaps && !confirms {
        *found = mirrored(found);
    }
    confirms || swaps
}

pub(crate) fn mirrored(roles: &Roles) -> Roles {
    roles.iter().map(|(role, &joint)| (role.mirrored(), joint)).collect()
}

/// Whether `stated` has a limb joint as `as_role(role)`, where `found` has it as `role`.
pub(crate) fn overrides_limb(found: &Roles, stated: &Roles, as_role: fn(Role) -> Role) -> bool {
    Role::limbs()
        .chain(Role::animal_limbs())
        .any(|role| stated.get(&as_role(role)).is_some_and(|j| found.get(&role) == Some(j)))
}

fn sides_note(sides: Sides) -> Option<Note> {
    const ADVICE: &str = "settle it with `roles.left_hip` in a rule";
    Some(match sides {
        Sides::Stated | Sides::NamesAndGeometry | Sides::Names => return None,
        Sides::Geometry => {
            Note::new(Code::RigSides, "left and right were told from the way knees and feet bend")
        }
        Sides::Disputed => Note::new(
            Code::RigSidesDisputed,
            format!("left and right follow the way knees and feet bend, not the names; {ADVICE}"),
        ),
        Sides::Unsure => {
            Note::new(Code::RigSidesDoubt, format!("left and right may be swapped; {ADVICE}"))
        }
    })
}
