//! From a container to a document, checking each index and size that is used.

use gltf::json::validation::Checked::Valid;
use gltf::json::{self, animation};
use nalgebra::{Matrix4, Quaternion};
use serde_json::Value;

use super::accessor::Accessors;
use super::container::{Container, invalid, missing, typed};
use super::{
    ANIMATION_POINTER, Animation, Channel, Document, Interpolation, Node, Property, Skin, Trs,
    extras, vrm,
};
use crate::base::Result;
use crate::formats::Context;
use crate::math::{Quat, Vec3};
use crate::motion::{Limits, make_distinct};

impl Document {
    pub(crate) fn parse(bytes: &[u8], context: &Context) -> Result<Self> {
        Self::of(&Container::parse(bytes, context)?, context)
    }

    pub(crate) fn of(container: &Container, context: &Context) -> Result<Self> {
        document(container, context.limits)
    }
}

fn document(container: &Container, limits: &Limits) -> Result<Document> {
    let nodes = nodes(container, limits)?;
    let mut accessors = Accessors::new(container, limits);
    let animations = (container.list("animations").iter().enumerate())
        .map(|(index, json)| animation(json, index, nodes.len(), &mut accessors))
        .collect::<Result<_>>()?;
    let skins = (0..container.list("skins").len())
        .map(|index| skin(&container.entry("skins", index)?, nodes.len()))
        .collect::<Result<_>>()?;
    let roles = vrm::roles(&container.json, nodes.len())?;
    let roles = if roles.is_empty() { extras::roles(container.list("nodes")) } else { roles };
    Ok(Document { nodes, skins, animations, roles })
}

fn node_index(index: json::Index<json::Node>, nodes: usize) -> Result<usize> {
    Some(index.value()).filter(|&node| node < nodes).ok_or_else(|| missing("nodes", index.value()))
}

fn nodes(container: &Container, limits: &Limits) -> Result<Vec<Node>> {
    let count = container.list("nodes").len();
    let mut nodes = Vec::with_capacity(count);
    for index in 0..count {
        let node: json::Node = container.entry("nodes", index)?;
        let name = node.name.clone().unwrap_or_default();
        let children = node.children.iter().flatten().map(|&child| node_index(child, count));
        nodes.push(Node {
            unique_name: name.clone(),
            name,
            parent: None,
            children: children.collect::<Result<_>>()?,
            rest: rest(&node),
            end_site: extras::end_site(&container.list("nodes")[index]),
            has_mesh: node.mesh.is_some(),
        });
    }
    link(&mut nodes, limits)?;

    // Where a mesh and a bone share a name, the bone keeps it.
    let joints = container.list("skins").iter().filter_map(|skin| skin["joints"].as_array());
    let joints: std::collections::HashSet<_> = joints.flatten().filter_map(Value::as_u64).collect();
    let mut names: Vec<_> =
        nodes.iter_mut().map(|node| &mut node.unique_name).enumerate().collect();
    names.sort_by_key(|&(index, _)| !joints.contains(&(index as u64)));
    make_distinct(names, "joint");
    Ok(nodes)
}

fn rest(node: &json::Node) -> Trs {
    if let Some(matrix) = node.matrix {
        return Trs::of_matrix(&Matrix4::from_column_slice(&matrix));
    }
    Trs {
        translation: node.translation.map_or(Vec3::zeros(), Vec3::from),
        rotation: Quat::new_unchecked(Quaternion::from(node.rotation.unwrap_or_default().0)),
        scale: node.scale.map_or(Vec3::repeat(1.0), Vec3::from),
    }
}

/// Sets the parents, and refuses anything but trees.
fn link(nodes: &mut [Node], limits: &Limits) -> Result<()> {
    for parent in 0..nodes.len() {
        for child in nodes[parent].children.clone() {
            if nodes[child].parent.replace(parent).is_some() {
                return Err(invalid(format!("nodes[{child}] is listed as a child twice")));
            }
        }
    }
    let mut reached = vec![false; nodes.len()];
    let roots = (0..nodes.len()).filter(|&node| nodes[node].parent.is_none());
    let mut waiting: Vec<_> = roots.map(|root| (root, 1)).collect();
    while let Some((node, depth)) = waiting.pop() {
        limits.check_depth(depth)?;
        reached[node] = true;
        waiting.extend(nodes[node].children.iter().map(|&child| (child, depth + 1)));
    }
    match reached.iter().position(|reached| !reached) {
        Some(node) => Err(invalid(format!("the ancestors of nodes[{node}] form a cycle"))),
        None => Ok(()),
    }
}

fn skin(skin: &json::Skin, nodes: usize) -> Result<Skin> {
    let joints = skin.joints.iter().map(|&joint| node_index(joint, nodes));
    Ok(Skin { joints: joints.collect::<Result<_>>()? })
}

fn animation(
    json: &Value,
    index: usize,
    nodes: usize,
    accessors: &mut Accessors,
) -> Result<Animation> {
    let mut channels = Vec::new();
    for (number, entry) in json["channels"].as_array().into_iter().flatten().enumerate() {
        let place = || format!("animations[{index}].channels[{number}]");
        let Some((node, property)) = target(&entry["target"], place)? else { continue };
        if node >= nodes {
            return Err(missing("nodes", node));
        }
        let sampler: usize = typed(&entry["sampler"], || format!("{}.sampler", place()))?;
        let sampler = &json["samplers"][sampler];
        let sampler = typed(sampler, || format!("the sampler of {}", place()))?;
        channels.push(channel(node, property, &sampler, accessors, place)?);
    }
    let name = json["name"].as_str().unwrap_or_default().to_owned();
    Ok(Animation { name, channels, extras: json["extras"].clone() })
}

/// A channel's node and property. `None` where an extension animates a material or the like.
fn target(json: &Value, place: impl Fn() -> String) -> Result<Option<(usize, Property)>> {
    let property = |path: &str| match path {
        "translation" => Some(Property::Translation),
        "rotation" => Some(Property::Rotation),
        "scale" => Some(Property::Scale),
        "weights" => Some(Property::Weights),
        _ => None,
    };
    let own = json["path"].as_str().and_then(property).filter(|_| !json["node"].is_null());
    if let Some(property) = own {
        return Ok(Some((typed(&json["node"], || format!("the node of {}", place()))?, property)));
    }
    let pointer = json["extensions"][ANIMATION_POINTER]["pointer"].as_str().unwrap_or_default();
    if let Some((node, path)) = pointer.strip_prefix("/nodes/").and_then(|it| it.split_once('/')) {
        return match (node.parse(), property(path)) {
            (Ok(node), Some(property)) => Ok(Some((node, property))),
            // One morph weight, or a node's visibility, moves no bone.
            _ if ["weights/", "extensions/", "extras/"]
                .iter()
                .any(|start| path.starts_with(start)) =>
            {
                Ok(None)
            }
            _ => Err(invalid(format!("{} has the unknown pointer {pointer:?}", place()))),
        };
    }
    if json["node"].is_null() || json["extensions"].is_object() {
        return Ok(None);
    }
    Err(invalid(format!("{} has the unknown path {}", place(), json["path"])))
}

fn channel(
    node: usize,
    property: Property,
    sampler: &animation::Sampler,
    accessors: &mut Accessors,
    place: impl Fn() -> String,
) -> Result<Channel> {
    let width = match property {
        Property::Translation | Property::Scale => 3,
        Property::Rotation => 4,
        Property::Weights => 1,
    };
    let (interpolation, parts) = match sampler.interpolation {
        Valid(animation::Interpolation::Linear) => (Interpolation::Linear, 1),
        Valid(animation::Interpolation::Step) => (Interpolation::Step, 1),
        Valid(animation::Interpolation::CubicSpline) => (Interpolation::CubicSpline, 3),
        _ => return Err(invalid(format!("{} has an unknown interpolation", place()))),
    };
    let times = accessors.floats(sampler.input.value(), 1)?;
    let values = accessors.floats(sampler.output.value(), width)?;
    let (keys, found) = (times.len(), values.len() / width);
    let fits = match property {
        Property::Weights => found.is_multiple_of(keys * parts),
        _ => found == keys * parts,
    };
    if keys == 0 || !fits {
        return Err(invalid(format!("{} has {keys} times but {found} values", place())));
    }
    Ok(Channel { node, property, interpolation, times, values })
}
