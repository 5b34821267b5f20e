//! Writes small ASCII FBX files.

/// FBX's unit of time, in a second.
pub(super) const TICKS: f64 = 46_186_158_000.0;

/// A key's flags for straight lines.
const LINEAR: u32 = 4;

#[derive(Default)]
pub(super) struct Document {
    pub(super) settings: String,
    objects: String,
    connections: String,
    last_id: u64,
}

pub(super) fn vector(name: &str, [x, y, z]: [f64; 3]) -> String {
    format!("P: \"{name}\", \"Vector3D\", \"Vector\", \"A\",{x},{y},{z}\n")
}

pub(super) fn number(name: &str, value: f64) -> String {
    format!("P: \"{name}\", \"double\", \"Number\", \"\",{value}\n")
}

pub(super) fn at(translation: [f64; 3]) -> String {
    vector("Lcl Translation", translation)
}

impl Document {
    fn object(&mut self, class: &str, name: &str, kind: &str, body: &str) -> u64 {
        self.last_id += 1;
        self.objects +=
            &format!("{class}: {}, \"{name}\", \"{kind}\" {{\n{body}}}\n", self.last_id);
        self.last_id
    }

    fn connect(&mut self, child: u64, parent: u64, property: &str) {
        self.connections += &match property {
            "" => format!("C: \"OO\",{child},{parent}\n"),
            _ => format!("C: \"OP\",{child},{parent}, \"{property}\"\n"),
        };
    }

    /// The scene is `parent` 0.
    pub(super) fn node(&mut self, name: &str, kind: &str, parent: u64, properties: &str) -> u64 {
        let body = format!("Properties70: {{\n{}{properties}}}\n", number("RotationActive", 1.0));
        let node = self.object("Model", &format!("Model::{name}"), kind, &body);
        self.connect(node, parent, "");
        if kind == "LimbNode" {
            let attribute = self.object("NodeAttribute", "NodeAttribute::", kind, "");
            self.connect(attribute, node, "");
        }
        node
    }

    pub(super) fn bone(&mut self, name: &str, parent: u64, properties: &str) -> u64 {
        self.node(name, "LimbNode", parent, properties)
    }

    /// A mesh that `bone` alone moves. `bind` is that one's matrix, column by column.
    pub(super) fn skin(&mut self, bone: u64, vertices: &[f32], bind: &[f32], inverse: &[f32]) {
        let array = |name: &str, values: &[f32]| {
            let values: Vec<_> = values.iter().map(f32::to_string).collect();
            format!("{name}: *{} {{\na: {}\n}}\n", values.len(), values.join(","))
        };
        let indices: Vec<_> = (0..vertices.len() / 3).map(|index| index as f32).collect();
        let shape = array("Vertices", vertices) + &array("PolygonVertexIndex", &[0.0, 1.0, -3.0]);
        let weights = array("Indexes", &indices) + &array("Weights", &vec![1.0; indices.len()]);
        let body = weights + &array("Transform", inverse) + &array("TransformLink", bind);
        let node = self.node("mesh", "Mesh", 0, "");
        let geometry = self.object("Geometry", "Geometry::", "Mesh", &shape);
        let skin = self.object("Deformer", "Deformer::", "Skin", "");
        let cluster = self.object("Deformer", "SubDeformer::", "Cluster", &body);
        for (child, parent) in
            [(geometry, node), (skin, geometry), (cluster, skin), (bone, cluster)]
        {
            self.connect(child, parent, "");
        }
    }

    /// Returns its layer.
    pub(super) fn take(&mut self, name: &str) -> u64 {
        let stack = self.object("AnimationStack", &format!("AnimStack::{name}"), "", "");
        let layer = self.object("AnimationLayer", "AnimLayer::Base", "", "");
        self.connect(layer, stack, "");
        layer
    }

    /// Another layer of the take whose first layer is `base`.
    pub(super) fn layer(&mut self, base: u64, properties: &str) -> u64 {
        let body = format!("Properties70: {{\n{properties}}}\n");
        let layer = self.object("AnimationLayer", "AnimLayer::", "", &body);
        self.connect(layer, base - 1, "");
        layer
    }

    /// Keys are seconds and values, of a `channel` such as `Lcl Rotation|Z`.
    pub(super) fn animate(&mut self, layer: u64, node: u64, channel: &str, keys: &[(f64, f64)]) {
        let (property, axis) = channel.split_once('|').unwrap();
        let array = |name: &str, values: Vec<String>| {
            format!("{name}: *{} {{\na: {}\n}}\n", values.len(), values.join(","))
        };
        let ticks = |seconds: f64| (seconds * TICKS).round() as i64;
        let body = [
            array("KeyTime", keys.iter().map(|key| ticks(key.0).to_string()).collect()),
            array("KeyValueFloat", keys.iter().map(|key| key.1.to_string()).collect()),
            array("KeyAttrFlags", vec![LINEAR.to_string()]),
            array("KeyAttrDataFloat", vec!["0".to_owned(); 4]),
            array("KeyAttrRefCount", vec![keys.len().to_string()]),
        ];
        let curve = self.object("AnimationCurve", "AnimCurve::", "", &body.concat());
        let group = self.object("AnimationCurveNode", "AnimCurveNode::", "", "");
        self.connect(group, layer, "");
        self.connect(group, node, property);
        self.connect(curve, group, &format!("d|{axis}"));
    }

    pub(super) fn text(&self) -> String {
        let Self { settings, objects, connections, .. } = self;
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\n\
             GlobalSettings: {{\nProperties70: {{\n{settings}}}\n}}\n\
             Objects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n"
        )
    }
}
