use base64::Engine;

use super::*;
use crate::math::Vec3;

/// Accessor 1 holds the translations, in view 1.
fn sliding() -> File {
    File::arm().slide("", 0, &[0.0, 0.1, 0.2]).clone()
}

#[test]
fn quantised_strided_and_sparse_values_are_decoded() {
    let mut file = sliding();
    let shorts: [i16; 12] = [7, 32767, 0, -32768, 7, 1, 1, 1, 7, 0, -32767, 0];
    let stored = file.view(bytemuck::cast_slice(&shorts));
    let (indices, values) = (file.view(&[1]), file.view(bytemuck::cast_slice(&[0_i16, 0, 32767])));
    file.json["bufferViews"][stored]["byteStride"] = json!(8);
    file.json["accessors"][1] = json!({
        "bufferView": stored, "byteOffset": 2, "componentType": 5122, "normalized": true,
        "type": "VEC3", "count": 3,
        "sparse": {
            "count": 1, "values": { "bufferView": values },
            "indices": { "bufferView": indices, "componentType": 5121 },
        },
    });
    let track = |file: &File| file.read().unwrap().remove(0).poses.translations;
    assert_eq!(track(&file), [Vec3::x() - Vec3::z(), Vec3::z(), -Vec3::y()]);
    file.json["accessors"][1]["bufferView"] = Value::Null;
    assert_eq!(track(&file), [Vec3::zeros(), Vec3::z(), Vec3::zeros()]);
}

#[test]
fn buffers_come_from_the_uri_or_the_folder_and_nowhere_else() {
    let mut file = sliding();
    let (want, folder) = (file.clip(), Folder { bytes: file.buffer.clone(), ..Folder::default() });
    let encoded = base64::engine::general_purpose::STANDARD.encode(&file.buffer);
    let mut with = |uri: &str| {
        file.json["buffers"][0]["uri"] = json!(uri);
        read(file.json.to_string().as_bytes(), &folder)
    };
    for uri in
        ["../a.bin", "b/%2e%2E/../a.bin", "..\\a.bin", "/a.bin", "C:\\a.bin", "file:a.bin", ""]
    {
        assert_eq!(with(uri).unwrap_err().code(), "gltf.outside_buffer", "{uri}");
    }
    assert!(folder.asked.borrow().is_empty());
    assert_eq!(with("b.bin").unwrap_err().code(), "gltf.missing_buffer");
    for uri in [&format!("data:application/gltf-buffer;base64,{encoded}"), "./my%20data/a.bin"] {
        assert_eq!(with(uri).unwrap()[0].poses.translations[2], want.positions_at(2)[0]);
    }
}

#[test]
fn compressed_meshes_do_no_harm() {
    let mut file = sliding();
    file.json["extensionsRequired"] =
        json!(["KHR_draco_mesh_compression", "EXT_meshopt_compression"]);
    file.json["meshes"] = json!(["not a mesh"]);
    push(&mut file.json["buffers"], json!({ "byteLength": 36 }));
    assert_eq!(file.clip().frames(), 3);
}

#[test]
fn meshopt_views_are_unpacked_and_filtered_within_the_limits() {
    use meshoptimizer_rs::codec::{VertexEncoding, encode_vertex_buffer};

    // By the specification: an exponent of -1 over 24 bits of mantissa gives halves...
    let halves = [0, 0, 0, 1, 2, 3, 4, 6, 8].map(|mantissa: u32| 0xff00_0000 | mantissa);
    // ...and a quaternion drops its largest part, here w, and holds the others times √2.
    let quarter_about_z: [i16; 12] = [0, 0, 0, 32767, 0, 0, 0, 32767, 0, 0, 32767, 32767];
    for (name, version) in [("EXT_meshopt_compression", 0), ("KHR_meshopt_compression", 1)] {
        let mut file = sliding();
        file.channel(0, "rotation", &[0.0, 0.1, 0.2], &[0.0; 12]);
        file.json["accessors"][3]["componentType"] = json!(5122);
        file.json["accessors"][3]["normalized"] = json!(true);
        push(&mut file.json["buffers"], json!({ "extensions": { name: { "fallback": true } } }));
        for (view, bytes, filter) in [
            (1, bytemuck::cast_slice::<_, u8>(&halves), "EXPONENTIAL"),
            (3, bytemuck::cast_slice(&quarter_about_z), "QUATERNION"),
        ] {
            let (stride, encoding) = (bytes.len() / 3, VertexEncoding::new(version, 2).unwrap());
            let packed = encode_vertex_buffer(bytes, 3, stride, encoding, &mut Default::default());
            let (offset, packed) = (file.buffer.len(), packed.unwrap());
            file.buffer.extend(&packed);
            let extension = json!({
                "buffer": 0, "byteOffset": offset, "byteLength": packed.len(), "count": 3,
                "byteStride": stride, "mode": "ATTRIBUTES", "filter": filter,
            });
            file.json["bufferViews"][view] = json!({ "buffer": 1, "byteLength": bytes.len(), "extensions": { name: extension } });
        }
        let tip = file.clip().positions_at(2)[2];
        assert!((tip - Vec3::new(0.0, 3.0, 4.0)).norm() < 1e-3, "{tip:?}");

        for (key, value, code) in [
            ("byteLength", json!(5), "gltf.compressed"),
            ("byteStride", json!(5), "gltf.compressed"),
            ("filter", json!("NEW"), "gltf.compressed"),
            ("byteOffset", json!(u64::MAX), "gltf.damaged"),
            ("count", json!(u64::MAX), "limit.file_size"),
            ("mode", json!(null), "gltf.invalid"),
        ] {
            let mut file = file.clone();
            file.json["bufferViews"][1]["extensions"][name][key] = value;
            assert_eq!(file.refusal(), code, "{key}");
        }
    }
}

#[test]
fn a_pointer_to_a_node_is_a_channel() {
    let pointing = |pointer: &str| {
        let mut file = sliding();
        let extensions = json!({ "KHR_animation_pointer": { "pointer": pointer } });
        file.json["animations"][0]["channels"][0]["target"] =
            json!({ "path": "pointer", "extensions": extensions });
        file
    };
    let tip = pointing("/nodes/1/translation").clip().positions_at(2)[2];
    assert_eq!(tip, Vec3::new(0.2, 1.0, 0.0));
    for other in ["/materials/0/emissiveFactor", "/nodes/0/weights/1", "/nodes/0/extensions/a/b"] {
        assert_eq!(pointing(other).read().unwrap()[0].poses.frames(), 0);
    }
    for wrong in ["/nodes/3/translation", "/nodes/a/scale", "/nodes/0/matrix", "/nodes/0/rotation"]
    {
        assert_eq!(pointing(wrong).refusal(), "gltf.invalid", "{wrong}");
    }
}
