//! Which skins and nodes make up one body.

use super::*;

impl File {
    /// Adds `length` nodes below `parent`, each half a metre below the last. Returns them.
    fn chain(&mut self, name: &str, parent: usize, x: f32, length: usize) -> Vec<usize> {
        let mut last = parent;
        let add = |at: usize| {
            let translation = if at == 0 { [x, 0.0, 0.0] } else { [0.0, -0.5, 0.0] };
            let node = json!({ "name": format!("{name}{at}"), "translation": translation, "children": [] });
            let node = push(&mut self.json["nodes"], node);
            push(&mut self.json["nodes"][last]["children"], json!(node));
            last = node;
            node
        };
        (0..length).map(add).collect()
    }

    /// Adds hips below node 0, with two legs and a spine. Returns the nodes of each of those four.
    fn body(&mut self, name: &str, x: f32) -> [Vec<usize>; 4] {
        let hips = self.chain(&format!("{name}hips"), 0, x, 1);
        let [left, right, spine] = [("left", 0.1, 3), ("right", -0.1, 3), ("spine", 0.0, 4)]
            .map(|(part, x, length)| self.chain(&format!("{name}{part}"), hips[0], x, length));
        [hips, left, right, spine]
    }

    fn skins<'a>(&mut self, skins: impl IntoIterator<Item = &'a Vec<usize>>) {
        self.json["skins"] = skins.into_iter().map(|joints| json!({ "joints": joints })).collect();
    }

    fn turn(&mut self, nodes: &[usize]) {
        let keys = [0.0, 0.0, 0.0, 1.0, 0.0, 0.6, 0.0, 0.8];
        nodes.iter().for_each(|&node| _ = self.channel(node, "rotation", &[0.0, 1.0], &keys));
    }

    fn sizes(&self) -> Vec<usize> {
        self.read().unwrap().iter().map(|clip| clip.skeleton.len()).collect()
    }
}

fn scene() -> File {
    File::new(json!([{ "name": "scene", "children": [] }]))
}

#[test]
fn a_skin_for_each_limb_is_one_body_at_rest_and_in_motion() {
    for names in [&["a"][..], &["a", "a"], &["a", "b"]] {
        let mut file = scene();
        let bodies = Vec::from_iter(names.iter().zip([0.5, -0.5]).map(|(it, x)| file.body(it, x)));
        file.skins(bodies.iter().flat_map(|parts| &parts[1..]));
        assert_eq!(file.sizes(), vec![11; names.len()]);
        file.animation("").turn(&bodies.concat().concat());
        assert_eq!(file.sizes(), vec![11; names.len()]);
    }
}

#[test]
fn two_characters_on_one_turning_platform_stay_two() {
    // Each is told from a limb by one thing: its names, its size, or its travel.
    for (other, length, travels) in [("a", 4, false), ("b", 15, false), ("b", 4, true)] {
        let mut file = scene();
        let both = [("a", 0.5), (other, -0.5)].map(|(name, x)| file.chain(name, 0, x, length));
        file.skins(&both);
        file.slide("", if travels { both[0][0] } else { 0 }, &[0.0, 1.0]).turn(&[0]);
        assert_eq!(file.sizes(), [length; 2]);
    }
}

#[test]
fn a_skinned_cape_or_flag_does_not_hide_a_rigid_body() {
    for (is_worn, size) in [(true, 13), (false, 11)] {
        let mut file = scene();
        let body = file.body("", 0.0);
        let cloth = file.chain("cloth", if is_worn { body[3][2] } else { 0 }, 0.1, 2);
        file.skins([&cloth]);
        file.animation("").turn(&body.concat());
        assert_eq!(file.sizes(), [size]);
    }
}

#[test]
fn a_vehicle_is_no_part_of_its_rider() {
    let mut file = scene();
    let rider = file.body("", 0.0).concat();
    let wheels = [1.0, -1.0].map(|x| file.chain("wheel", 0, x, 1)[0]);
    file.skins([&rider]);
    file.animation("").turn(&[&[0], &wheels[..], &rider].concat());
    assert_eq!(file.sizes(), [11]);
}
