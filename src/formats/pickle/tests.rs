//! Pickles spelt out by hand, which no Python would write. `python/tests` has those that it does.

use std::io::Write;

use super::*;
use crate::formats::npz::archive::Archive;

fn small() -> Limits {
    Limits { file_mb: 1, ..Limits::default() }
}

fn refusal(bytes: &[u8], limits: &Limits) -> String {
    load(bytes, limits).unwrap_err().code().to_owned()
}

/// A legacy file of PyTorch whose storage holds the bytes 0 to 5.
fn tensor(offset_shape_strides: &[u8]) -> Vec<u8> {
    let start = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.N.N.ctorch._utils\n\
        _rebuild_tensor\n((U\x07storagectorch\nByteStorage\nU\x010NK\x06tQ";
    [start, offset_shape_strides, b"tR.]U\x010a.\x06\0\0\0\0\0\0\0\0\x01\x02\x03\x04\x05"].concat()
}

#[test]
fn any_other_name_is_refused_however_it_is_spelt() {
    let spellings: [&[u8]; 4] = [
        b"cos\ngetcwd\n)R.",
        b"\x8c\x02os\x8c\x06getcwd\x93)R.",
        b"(ios\ngetcwd\n.",
        b"ccopy_reg\n_reconstructor\n(cos\ngetcwd\nc__builtin__\nobject\nNtR.",
    ];
    for bytes in spellings {
        let error = load(bytes, &small()).unwrap_err();
        assert!(
            error.code() == "pickle.object" && error.message().contains("`os.getcwd`"),
            "{error}"
        );
    }
    assert_eq!(refusal(b"cnumpy\nndarray\n.", &small()), "pickle.object");
    assert_eq!(refusal(b"cnumpy\nndarray\nK\x09\x85R.", &small()), "pickle.damaged");
}

#[test]
fn cycles_and_deep_nesting_are_refused_without_recursion() {
    let nested = |levels| [&b"N"[..], &vec![0x85; levels], b"."].concat();
    assert!(load(&nested(64), &small()).is_ok());
    // The second item is 40 levels around the first, which is as deep.
    let shared = [&b"(N"[..], &[0x85; 40], b"2", &[0x85; 40], b"t."].concat();
    for bytes in [b"]2a.".to_vec(), b"}q\0Nh\0s.".to_vec(), nested(65), nested(500_000), shared] {
        assert_eq!(refusal(&bytes, &Limits::default()), "pickle.unsupported");
    }
}

#[test]
fn what_would_grow_past_the_limit_is_refused() {
    let doubled = [&b"]"[..], &b"2\x86".repeat(60), b"."].concat();
    let repeated = tensor(b"K\0J\0\0\0\x10J\0\0\0\x10\x86K\0K\0\x86");
    let empty_rows = tensor(b"K\0J\0\0\0\x10K\0\x86K\0K\0\x86");
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(&vec![b'N'; 2 << 20]).unwrap();
    let text = [&b"c_codecs\nencode\nq\0X\0\0\x01\0"[..], &[b'a'; 1 << 16], b"Vlatin1\n\x86q\x01"];
    let copies = [text.concat(), b"h\0h\x01R".repeat(100)].concat();
    let (nodes, marks) = (vec![b']'; 100_000], vec![b'('; 100_000]);
    for bytes in [doubled, repeated, empty_rows, zlib.finish().unwrap(), copies, nodes, marks] {
        assert_eq!(refusal(&bytes, &small()), "limit.file_size");
    }
}

#[test]
fn a_memo_index_or_a_length_allocates_nothing() {
    assert_eq!(load(b"Nr\xff\xff\xff\xff.", &small()), Ok(Value::None));
    assert_eq!(refusal(b"\x8e\xff\xff\xff\xff\xff\xff\xff\xff.", &small()), "pickle.damaged");
}

#[test]
fn a_tensor_stays_within_its_storage() {
    let Ok(Value::Array(view)) = load(&tensor(b"K\x01K\x02K\x02\x86K\x01K\x03\x86"), &small())
    else {
        panic!("it is a tensor")
    };
    assert_eq!(view.row_major(), [1, 4, 2, 5]);
    let outside: [&[u8]; 3] = [
        b"K\x02K\x02K\x02\x86K\x01K\x03\x86",
        b"K\0K\x02\x85J\xff\xff\xff\xff\x85",
        b"K\0K\x02\x85)",
    ];
    for view in outside {
        assert_eq!(refusal(&tensor(view), &small()), "pickle.damaged");
    }
}

#[test]
fn a_list_is_stacked_only_if_its_items_agree() {
    let value = load(b"(Va\n((I1\nI01\nt(F0.5\nL-2L\nttVb\n((I1\nt(ttVc\n(Vx\nS''\ntd.", &small());
    let value = value.unwrap();
    let members = value.entries().unwrap().map(|(key, own)| (key.to_owned(), own.clone()));
    let archive = Archive::of(members.collect(), &small());
    let numbers = archive.array("a").unwrap().numbers::<f64>().unwrap();
    assert_eq!(numbers, ndarray::arr2(&[[1.0, 1.0], [0.5, -2.0]]).into_dyn());
    assert_eq!(archive.array("b").unwrap().numbers::<f64>().unwrap_err().code(), "npz.pickle");
    assert_eq!(archive.array("c").unwrap().texts().unwrap().as_slice().unwrap(), ["x", ""]);
}
