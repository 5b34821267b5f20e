//! The humanoid tables of VRM 0, VRM 1 and VRM Animation.

use std::collections::HashMap;

use serde_json::Value;

use super::container::missing;
use crate::base::Result;
use crate::motion::{Finger, Role, Roles};

/// Role to node. Empty for plain glTF.
pub(super) fn roles(json: &Value, nodes: usize) -> Result<Roles> {
    let table = |extension: &str| &json["extensions"][extension]["humanoid"]["humanBones"];
    let keyed = table("VRMC_vrm").as_object().or(table("VRMC_vrm_animation").as_object());
    let bones: HashMap<&str, &Value> = match keyed {
        Some(bones) => bones.iter().map(|(name, bone)| (name.as_str(), bone)).collect(),
        None => (table("VRM").as_array().into_iter().flatten())
            .filter_map(|bone| Some((bone["bone"].as_str()?, bone)))
            .collect(),
    };
    // VRM 0 writes -1 for a bone that the model lacks.
    let node_of = |name: &str| bones.get(name)?["node"].as_u64().map(|node| node as usize);

    let mut roles = Roles::new();
    for role in Role::all() {
        let node = match role {
            Role::Chest => ["upperChest", "chest", "spine"].into_iter().find_map(node_of),
            _ => node_of(&bone_name(role, keyed.is_some())),
        };
        match node {
            Some(node) if node >= nodes => return Err(missing("nodes", node)),
            _ => roles.extend(node.map(|node| (role, node))),
        }
    }
    Ok(roles)
}

/// Whether the file is VRM 0 alone, whose models face -Z. Those of VRM 1 face +Z.
pub(super) fn faces_back(json: &Value) -> bool {
    json["extensions"]["VRM"].is_object() && json["extensions"]["VRMC_vrm"].is_null()
}

pub(super) fn bone_name(role: Role, is_version_1: bool) -> String {
    let (side, part) = match role {
        Role::Hips | Role::Chest | Role::Neck | Role::Head | Role::Tail | Role::Leg(..) => {
            return role.to_string();
        }
        Role::Hip(side) => (side, "UpperLeg"),
        Role::Knee(side) => (side, "LowerLeg"),
        Role::Ankle(side) => (side, "Foot"),
        Role::Toe(side) => (side, "Toes"),
        Role::Clavicle(side) => (side, "Shoulder"),
        Role::Shoulder(side) => (side, "UpperArm"),
        Role::Elbow(side) => (side, "LowerArm"),
        Role::Wrist(side) => (side, "Hand"),
        Role::Finger(side, finger, n) => {
            let parts = match finger {
                Finger::Thumb if is_version_1 => ["Metacarpal", "Proximal", "Distal"],
                _ => ["Proximal", "Intermediate", "Distal"],
            };
            let finger = ["Thumb", "Index", "Middle", "Ring", "Little"][finger as usize];
            return format!("{}{finger}{}", side.name(), parts[usize::from(n) - 1]);
        }
    };
    format!("{}{part}", side.name())
}
