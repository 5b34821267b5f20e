use super::*;

const STAIR_SIDE: &str = "v 0 0 0\nv 2 0 0\nv 2 2 0\nv 1 2 0\nv 1 1 0\nv 0 1 0\nf 6 1 2 3 4 5\n";
const MESH: &str = "[[mesh]]\npath = 'a.obj'";
const FIELD: &str = "[[height_field]]\npath = 'a.npy'\ncell_m = 0.5\norigin = [10, 1, 20]";

/// The scene `set/scene.toml`, beside which every file holds `bytes`.
fn load(text: &str, bytes: &[u8]) -> Result<Scene> {
    read(Path::new("set/scene.toml"), &|path| {
        assert!(path.starts_with("set"));
        let bytes = if path.ends_with("scene.toml") { text.as_bytes() } else { bytes };
        Ok(SideFile { name: path.display().to_string(), bytes: bytes.to_vec() })
    })
}

fn npy(shape: &str, values: &[f32]) -> Vec<u8> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}\n");
    let start = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()];
    start.concat().into_iter().chain(values.iter().flat_map(|value| value.to_le_bytes())).collect()
}

fn height(scene: &Scene, x: f32, z: f32) -> Option<f32> {
    scene.ray(Vec3::new(x, 50.0, z), -Vec3::y(), 100.0).map(|hit| hit.point.y)
}

#[track_caller]
fn assert_refused(text: &str, bytes: &[u8], code: &str, part: &str) {
    let error = load(text, bytes).unwrap_err();
    assert!(error.code() == code && error.to_string().contains(part), "{error}");
}

#[test]
fn rows_of_heights_follow_z_and_columns_x() {
    let field = load(FIELD, &npy("(2, 3)", &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0])).unwrap();
    assert_eq!(height(&field, 11.0, 20.0), Some(3.0));
    assert_eq!(height(&field, 10.0, 20.5), Some(4.0));
    assert_eq!(height(&field, 10.0, 21.0), None);
}

#[test]
fn a_mesh_is_read_in_its_unit_and_axes_whatever_else_the_file_holds() {
    let obj = "mtllib gone.mtl\r\no Floor\r\nv 0 0 50 1 0 0\r\nv 100 0 50 # east\r\nv 100 100 50\r\n\
               v 0 100 50\r\nvt 0 0\r\nusemtl stone\r\nf 1/1 2/1 3/1\r\ng b\r\nf -4//7 -2//7 -1//7\r\n\
               v 0 0 900\r\nl 2 3 5\r\n";
    let floor =
        load(&format!("version = 1\n{MESH}\nunit = 'cm'\nup = 'z'"), obj.as_bytes()).unwrap();
    assert_eq!([0.1, 0.9, 1.1].map(|x| height(&floor, x, -0.5)), [Some(0.5), Some(0.5), None]);
}

#[test]
fn a_hollow_face_is_not_filled_in() {
    let side = load(MESH, STAIR_SIDE.as_bytes()).unwrap();
    let is_met = |(x, y)| side.ray(Vec3::new(x, y, 1.0), -Vec3::z(), 2.0).is_some();
    let points = [(0.5, 0.5), (1.5, 0.2), (1.5, 1.8), (0.9, 1.2)];
    assert_eq!(points.map(is_met), [true, true, true, false]);
}

#[test]
fn faults_in_the_text_are_reported_at_their_line() {
    for (text, code, part) in [
        ("", "scene.empty", "scene.toml:1"),
        ("version = 2", "settings.version", "version 2"),
        ("[[plane]]\n[[spere]]", "settings.unknown_key", ":2: `spere` is not a key here; did"),
        ("[[plane]]\nnormal = [0, 0, 0]", "settings.bad_value", ":2: `normal` has no length"),
        ("[[plane]]\npoint = [0, nan, 0]", "settings.bad_value", ":2: a number here must be"),
        ("[[plane]]\npoint = [0, 1e30, 0]", "settings.bad_value", ":2: `point`: must be from"),
        ("[[plane]]\npoint = [0, 1]", "settings.bad_value", ":2: `point`: needs x, y and z"),
        ("[[box]]\ncenter = [0, 0, 0]\nsize = [1, 0, 1]", "settings.bad_value", ":3: `size`"),
        ("[[sphere]]\ncenter = [0, 0, 0]\nradius = -1", "settings.bad_value", ":3: `radius`"),
        ("[[sphere]]\nradius = 1", "settings.missing_key", "`sphere` needs `center`"),
    ] {
        assert_refused(text, b"", code, part);
    }
}

#[test]
fn faults_in_a_mesh_name_both_files_and_lines() {
    let three = "v 0 0 0\nv 0 0 1\nv 1 0 0\n";
    for (rest, part) in [
        ("f 1 2 4\n#", "set/scene.toml:2: set/a.obj:4: this face names vertex 4"),
        ("f 0 1 2", "a.obj:4: this face names vertex 0"),
        ("f -9 1 2", "a.obj:4: this face names vertex -9"),
        ("f 1 2 x\nf 1 2 3", "a.obj:4: the corners"),
        ("\nf 1 2", "a.obj:5: a face needs 3"),
        ("v 1 2\nf 1 2 3", "a.obj:4: a vertex needs three"),
        ("v 1 nan 2", "a.obj:4: a vertex must be within"),
        ("f 1 2 2", "no face with an area"),
        ("", "no face with an area"),
        ("f 3 2 1", "faces point down"),
    ] {
        assert_refused(MESH, format!("{three}{rest}").as_bytes(), "scene.bad_mesh", part);
    }
}

#[test]
fn faults_in_heights_are_found_before_memory_is_taken() {
    let bad = "scene.bad_height_field";
    assert_refused(FIELD, b"1 2 3", bad, "not an npy");
    assert_refused(FIELD, &npy("(4,)", &[0.0; 4]), bad, "has shape (4,)");
    assert_refused(FIELD, &npy("(1, 4)", &[0.0; 4]), bad, "has shape (1, 4)");
    assert_refused(FIELD, &npy("(2, 2)", &[0.0, 0.0, f32::NAN, 0.0]), bad, "[1, 0] is NaN");
    assert_refused(FIELD, &npy("(90000, 90000)", &[]), "scene.too_large", "over the limit");
}

#[test]
fn a_file_cut_anywhere_is_refused_or_still_answers() {
    for (text, bytes) in [(MESH, STAIR_SIDE.into()), (FIELD, npy("(2, 2)", &[0.0; 4]))] {
        for end in 0..=bytes.len() {
            match load(text, &bytes[..end]) {
                Ok(scene) => assert!(scene.nearest(Vec3::zeros()).is_some()),
                Err(error) => assert!(error.to_string().contains("set/a."), "{error}"),
            }
        }
    }
}
