//! The objects of an FBX file and their connections: nodes, the bind pose, takes and curves.

use super::curves::{Property, Take, Track};
use super::records::Value::{Double, Doubles, Floats, Int, Ints, Long, Longs, Text};
use super::records::{Records, Result};
use crate::formats::fbx::hierarchy::END_SITE;
use crate::motion::{Hierarchy, NodeKind, RigNode};

pub(super) const SCENE_ROOT: i64 = 0;
/// The objects' ids follow this one.
pub(super) const DOCUMENT: i64 = 1_000_000;

/// The kind of a property that holds ticks.
pub(super) const TIME: [&str; 3] = ["KTime", "Time", ""];

/// The names of a curve node's three values.
const COMPONENTS: [&str; 3] = ["d|X", "d|Y", "d|Z"];
/// A key's flag for linear interpolation.
const LINEAR: i32 = 4;
/// A key's slopes, weights and velocities. The weights are two 16-bit thirds, which is the default.
const TANGENTS: [f32; 4] = [0.0, 0.0, f32::from_bits(0x0d05_0d05), 0.0];

pub(super) fn write(to: &mut Records, rig: &Hierarchy, takes: &[Take]) -> Result<()> {
    let mut objects = Objects { last_id: DOCUMENT, nodes: Vec::new(), connections: Vec::new() };
    to.nest("Objects", &[], |to| {
        rig.nodes.iter().try_for_each(|node| objects.node(to, node))?;
        objects.bind_pose(to, rig)?;
        takes.iter().try_for_each(|take| objects.take(to, take))
    })?;
    to.nest("Connections", &[], |to| {
        objects.connections.iter().try_for_each(|&(child, parent, property)| match property {
            Some(name) => to.leaf("C", &[Text("OP"), Long(child), Long(parent), Text(name)]),
            None => to.leaf("C", &[Text("OO"), Long(child), Long(parent)]),
        })
    })
}

struct Objects {
    last_id: i64,
    /// The id of each node.
    nodes: Vec<i64>,
    /// An object, and the object or its property that it belongs to.
    connections: Vec<(i64, i64, Option<&'static str>)>,
}

impl Objects {
    /// Writes an object and gives its id. `kind` is its record's name, its class and its subclass.
    fn add(
        &mut self,
        to: &mut Records,
        [record, class, subclass]: [&str; 3],
        name: &str,
        contents: impl FnOnce(&mut Records) -> Result<()>,
    ) -> Result<i64> {
        self.last_id += 1;
        // A zero byte ends the name.
        let name = format!("{}\0\u{1}{class}", name.replace('\0', "_"));
        to.nest(record, &[Long(self.last_id), Text(&name), Text(subclass)], contents)?;
        Ok(self.last_id)
    }

    fn node(&mut self, to: &mut Records, node: &RigNode) -> Result<()> {
        let (subclass, flags): (_, &[_]) = match node.kind {
            NodeKind::Root => ("Root", &[Text("Null"), Text("Skeleton"), Text("Root")]),
            NodeKind::Bone => ("LimbNode", &[Text("Skeleton")]),
            NodeKind::Null => ("Null", &[Text("Null")]),
        };
        let kind = ["NodeAttribute", "NodeAttribute", subclass];
        let attribute = self.add(to, kind, &node.name, |to| to.leaf("TypeFlags", flags))?;
        let id = self.add(to, ["Model", "Model", subclass], &node.name, |to| {
            to.leaf("Version", &[Int(232)])?;
            to.properties(|to| node_properties(to, node))?;
            to.leaf("Culling", &[Text("CullingOff")])
        })?;
        let parent = node.parent.map_or(SCENE_ROOT, |parent| self.nodes[parent]);
        self.connections.extend([(id, parent, None), (attribute, id, None)]);
        self.nodes.push(id);
        Ok(())
    }

    fn bind_pose(&mut self, to: &mut Records, rig: &Hierarchy) -> Result<()> {
        let ids = self.nodes.clone();
        self.add(to, ["Pose", "Pose", "BindPose"], "BindPose", |to| {
            let count = Int(ids.len() as i32);
            to.fields(&[
                ("Type", Text("BindPose")),
                ("Version", Int(100)),
                ("NbPoseNodes", count),
            ])?;
            ids.iter().zip(rig.nodes.iter()).try_for_each(|(&id, node)| {
                let fields = [("Node", Long(id)), ("Matrix", Doubles(&node.bind))];
                to.nest("PoseNode", &[], |to| to.fields(&fields))
            })
        })
        .map(drop)
    }

    fn take(&mut self, to: &mut Records, take: &Take) -> Result<()> {
        let stack = self.add(to, ["AnimationStack", "AnimStack", ""], &take.name, |to| {
            to.properties(|to| {
                ["Local", "Reference"].into_iter().try_for_each(|range| {
                    to.property(&format!("{range}Start"), TIME, &[Long(0)])?;
                    to.property(&format!("{range}Stop"), TIME, &[Long(take.end())])
                })
            })
        })?;
        let layer = self.add(to, ["AnimationLayer", "AnimLayer", ""], "BaseLayer", |to| {
            to.properties(|to| to.property("Weight", ["Number", "", "A"], &[Double(100.0)]))
        })?;
        self.connections.push((layer, stack, None));
        take.tracks.iter().enumerate().try_for_each(|(index, track)| {
            // The first track has every frame, so that even a still take shows its rate.
            self.track(to, track, &take.times, layer, index > 0)
        })
    }

    fn track(
        &mut self,
        to: &mut Records,
        track: &Track,
        times: &[i64],
        layer: i64,
        may_thin: bool,
    ) -> Result<()> {
        let (name, property) = match track.property {
            Property::Translation => ("T", "Lcl Translation"),
            Property::Rotation => ("R", "Lcl Rotation"),
        };
        let mut curves = COMPONENTS.into_iter().zip(&track.curves);
        let group = self.add(to, ["AnimationCurveNode", "AnimCurveNode", ""], name, |to| {
            to.properties(|to| {
                curves.clone().try_for_each(|(component, keys)| {
                    to.property(component, ["Number", "", "A"], &[Double(keys[0].into())])
                })
            })
        })?;
        let node = self.nodes[track.node];
        self.connections.extend([(group, layer, None), (group, node, Some(property))]);

        // A track that holds still needs only its ends.
        let holds = |keys: &Vec<f32>| keys.len() > 2 && keys.iter().all(|&key| key == keys[0]);
        let ends = [times[0], times[times.len() - 1]];
        let times = if may_thin && track.curves.iter().all(holds) { &ends } else { times };
        curves.try_for_each(|(component, keys)| {
            let curve = self.add(to, ["AnimationCurve", "AnimCurve", ""], "", |to| {
                to.fields(&[
                    ("Default", Double(keys[0].into())),
                    ("KeyVer", Int(4008)),
                    ("KeyTime", Longs(times)),
                    ("KeyValueFloat", Floats(&keys[..times.len()])),
                    ("KeyAttrFlags", Ints(&[LINEAR])),
                    ("KeyAttrDataFloat", Floats(&TANGENTS)),
                    ("KeyAttrRefCount", Ints(&[times.len() as i32])),
                ])
            })?;
            self.connections.push((curve, group, Some(component)));
            Ok(())
        })
    }
}

fn node_properties(to: &mut Records, node: &RigNode) -> Result<()> {
    let own = &node.transform;
    let fixed = [
        ("RotationOffset", own.rotation_offset),
        ("RotationPivot", own.rotation_pivot),
        ("ScalingOffset", own.scaling_offset),
        ("ScalingPivot", own.scaling_pivot),
        ("PreRotation", own.pre_rotation),
        ("PostRotation", own.post_rotation),
    ];
    for (name, vector) in fixed.into_iter().filter(|(_, vector)| *vector != [0.0; 3]) {
        to.property(name, ["Vector3D", "Vector", ""], &vector.map(Double))?;
    }
    to.property("RotationOrder", ["enum", "", ""], &[Int(own.rotation_order.into())])?;
    to.property("RotationActive", ["bool", "", ""], &[Int(1)])?;
    to.property("InheritType", ["enum", "", ""], &[Int(own.inherit_type.into())])?;
    to.property("DefaultAttributeIndex", ["int", "Integer", ""], &[Int(0)])?;
    for (name, vector, flags) in [
        ("Lcl Translation", own.translation, "A+"),
        ("Lcl Rotation", own.rotation, "A+"),
        ("Lcl Scaling", own.scaling, "A"),
    ] {
        to.property(name, [name, "", flags], &vector.map(Double))?;
    }
    node.end_site
        .map_or(Ok(()), |tip| to.property(END_SITE, ["Vector3D", "Vector", "U"], &tip.map(Double)))
}
