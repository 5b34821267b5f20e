//! Pickles in each container, as far as every array's values and a checked clip.

use std::io::Write;

use super::LIMITS;
use super::bundle::Bundle;
use super::motion::{read_with, zipped};
use crate::formats::npz::archive::Array;
use crate::formats::pickle::{self, Value};
use crate::motion::Overrides;

/// Starts a bundle of the files in PyTorch's zip. No pickle starts so.
const FOLDER: &str = "archive/";

/// A whole file, or a bundle of a zip's files.
pub(super) fn read(bytes: &[u8]) -> bool {
    let bundle = Bundle::split(bytes);
    let is_zip = bundle.0.first().is_some_and(|(name, _)| name.starts_with(FOLDER));
    let zip = is_zip.then(|| zipped(&bundle)).flatten();
    let bytes = zip.as_deref().unwrap_or(bytes);
    pickle::shows_motion(bytes);
    let Ok(value) = pickle::load(bytes, &LIMITS) else { return false };
    decode(&value);
    let overrides = Overrides { fps: Some(30.0), ..Overrides::default() };
    let _ = read_with(".pkl", bytes, &overrides, &Bundle(Vec::new()));
    true
}

fn decode(value: &Value) {
    let array = Array::of("value", value.clone(), &LIMITS);
    if array.holds_objects() {
        value.items().into_iter().flatten().for_each(decode);
        value.entries().into_iter().flatten().for_each(|(_, own)| decode(own));
    } else if let Ok(numbers) = array.numbers::<f32>() {
        assert_eq!(numbers.shape(), array.shape());
    } else if let Ok(texts) = array.texts() {
        assert_eq!(texts.shape(), array.shape());
    }
}

fn text(text: &str) -> Vec<u8> {
    [&[0x8c, text.len() as u8], text.as_bytes()].concat()
}

fn sizes(sizes: &[u8]) -> Vec<u8> {
    [b"(".to_vec(), sizes.iter().flat_map(|&size| [b'K', size]).collect(), b"t".to_vec()].concat()
}

fn counted(opcode: u8, bytes: &[u8]) -> Vec<u8> {
    [&[opcode], &(bytes.len() as u32).to_le_bytes()[..], bytes].concat()
}

fn floats(count: u8) -> Vec<u8> {
    (0..count).flat_map(|at| (f32::from(at) / 100.0).to_le_bytes()).collect()
}

fn dtype(name: &str) -> Vec<u8> {
    [b"cnumpy\ndtype\n", &text(name)[..], b"\x89\x88\x87R(K\x03U\x01<NNNtb"].concat()
}

fn array(name: &str, shape: &[u8], data: &[u8]) -> Vec<u8> {
    let blank =
        b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01";
    [blank, &sizes(shape)[..], &dtype(name), b"\x89", data, b"tb"].concat()
}

fn dict(entries: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let entry = |(key, value): &(&str, Vec<u8>)| [&text(key)[..], value, b"\x94"].concat();
    [b"}(".to_vec(), entries.iter().flat_map(entry).collect(), b"u".to_vec()].concat()
}

fn whole(value: &[u8]) -> Vec<u8> {
    [b"\x80\x04", value, b"."].concat()
}

/// Two frames of SMPL, with each array as `make` pickles its shape and its float32.
fn motion(make: impl Fn(&[u8], &[u8]) -> Vec<u8>) -> Vec<u8> {
    dict(&[("poses", make(&[2, 72], &floats(144))), ("trans", make(&[2, 3], &floats(6)))])
}

const STORAGE: &[u8] = b"(U\x07storagectorch\nFloatStorage\nU\x010U\x06cuda:0K\x90NtQ";

fn tensor(storage: &[u8], shape: &[u8]) -> Vec<u8> {
    let (start, end) =
        (b"ctorch._utils\n_rebuild_tensor_v2\n(", b"\x89ccollections\nOrderedDict\n)RtR");
    [start, storage, b"K\x00", &sizes(shape), &sizes(&[shape[1], 1]), end].concat()
}

fn legacy(value: &[u8]) -> Vec<u8> {
    let magic = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    let pickles = [magic, &b"M\xe9\x03"[..], b"}", value, b"]U\x010a"].map(whole).concat();
    [pickles, 144_u64.to_le_bytes().to_vec(), floats(144)].concat()
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let numpy = motion(|shape, data| array("f4", shape, &counted(b'B', data)));
    let buffers = motion(|shape, data| {
        let (call, end) = (b"cnumpy._core.numeric\n_frombuffer\n(", b"U\x01K(K\x00K\x01ttR");
        [call, &counted(b'B', data)[..], b"\x98", &dtype("f4"), &sizes(shape), end].concat()
    });
    let joblib = whole(&motion(|shape, data| {
        let state = dict(&[
            ("shape", sizes(shape)),
            ("order", text("F")),
            ("dtype", dtype("f4")),
            ("numpy_array_alignment_bytes", b"K\x10".to_vec()),
        ]);
        [b"cjoblib.numpy_pickle\nNumpyArrayWrapper\n)\x81", &state[..], b"b\x01\xff", data].concat()
    }));
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(&joblib).unwrap();

    let tensors = motion(|shape, _| tensor(STORAGE, shape));
    let files = [("archive/data.pkl", &whole(&tensors)[..]), ("archive/data/0", &floats(144))];
    let torch = Bundle(files.to_vec()).join();
    let inner = counted(b'B', &legacy(STORAGE));
    let loaded = [b"ctorch.storage\n_load_from_bytes\n", &inner[..], b"\x85R"].concat();

    let scalar = [b"cnumpy.core.multiarray\nscalar\n", &dtype("i2")[..], b"C\x02\x07\x00\x86R"];
    let assorted = dict(&[
        ("objects", array("O8", &[2, 1], b"](K\x01G\x3f\xf0\0\0\0\0\0\0e")),
        ("names", array("U1", &[2], b"C\x08a\0\0\0b\0\0\0")),
        ("scalar", scalar.concat()),
        ("shared", b"(h\x00h\x012\x8a\x01\xff\x91".to_vec()),
        ("people", b"ccollections\ndefaultdict\ncbuiltins\ndict\n\x85RK\x01]s".to_vec()),
        ("bytes", b"c_codecs\nencode\nV\xe9\nVlatin1\n\x86R".to_vec()),
        ("tensor", tensor(&loaded, &[2, 3])),
    ]);
    let python_2 = b"(dp0\nS'a\\x00\\n'\np1\n(lp2\nI01\naL7L\naF0.5\naV\\u8170\nag1\nasI3\n\
        ccollections\nOrderedDict\n((l(lS'b'\naNaatRs.";
    let mut seeds = [numpy, buffers, assorted].map(|value| whole(&value)).to_vec();
    seeds.extend([joblib, zlib.finish().unwrap(), torch, legacy(&tensors), python_2.to_vec()]);
    seeds
}
