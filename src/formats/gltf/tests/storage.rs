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
fn compression_matters_only_where_it_holds_the_animation() {
    let mut file = sliding();
    file.json["extensionsRequired"] =
        json!(["KHR_draco_mesh_compression", "EXT_meshopt_compression"]);
    file.json["meshes"] = json!(["not a mesh"]);
    push(&mut file.json["buffers"], json!({ "byteLength": 36 }));
    assert_eq!(file.clip().frames(), 3);
    let extensions = json!({ "EXT_meshopt_compression": { "buffer": 0 } });
    file.json["bufferViews"][1] =
        json!({ "buffer": 1, "byteLength": 36, "extensions": extensions });
    assert_eq!(file.refusal(), "gltf.compressed");
}
