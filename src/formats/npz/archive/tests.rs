use std::io::{Cursor, Write};

use ndarray::{Array2, arr2};
use zip::write::SimpleFileOptions;

use super::*;

/// An npy file spelt out by hand, after NumPy's description of the format.
fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), data].concat()
}

/// Deflated and in zip64, with the one key `a`.
fn zipped(npy: &[u8]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("a.npy", SimpleFileOptions::DEFAULT.large_file(true)).unwrap();
    zip.write_all(npy).unwrap();
    zip.finish().unwrap().into_inner()
}

fn with_array<T>(npy: &[u8], read: impl Fn(&Array) -> Result<T>) -> Result<T> {
    let limits = Limits { file_mb: 1, ..Limits::default() };
    read(&Archive::open(&zipped(npy), &limits)?.array("a")?)
}

fn floats(npy: &[u8]) -> Result<Vec<f64>> {
    with_array(npy, |array| Ok(array.numbers()?.into_raw_vec_and_offset().0))
}

#[test]
fn every_width_and_byte_order_gives_the_same_number() {
    let cases: [(&str, &[u8], f64); 12] = [
        ("f2", &[0xc0, 0x00], -2.0),
        ("f4", &[0xc0, 0, 0, 0], -2.0),
        ("f8", &[0xc0, 0, 0, 0, 0, 0, 0, 0], -2.0),
        ("i1", &[0xfe], -2.0),
        ("i2", &[0xff, 0xfe], -2.0),
        ("i4", &[0xff, 0xff, 0xff, 0xfe], -2.0),
        ("i8", &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xfe], -2.0),
        ("u1", &[0xfe], 254.0),
        ("u2", &[1, 2], 258.0),
        ("u4", &[0, 0, 1, 2], 258.0),
        ("u8", &[0, 0, 0, 0, 0, 0, 1, 2], 258.0),
        ("b1", &[1], 1.0),
    ];
    for (kind, big, want) in cases {
        let little: Vec<u8> = big.iter().rev().copied().collect();
        assert_eq!(floats(&npy(&format!("'>{kind}'"), "False", "()", big)), Ok(vec![want]));
        assert_eq!(floats(&npy(&format!("'<{kind}'"), "False", "(1,)", &little)), Ok(vec![want]));
    }
}

#[test]
fn column_major_arrays_and_python_2_shapes_are_read_row_major() {
    let file = npy("'|u1'", "True", "(2L, 3L)", &[1, 4, 2, 5, 3, 6]);
    assert_eq!(floats(&file), Ok(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
}

#[test]
fn strings_are_read_from_unicode_and_from_bytes() {
    let text = |file: Vec<u8>| with_array(&file, |array| array.text()).unwrap();
    assert_eq!(text(npy("'<U2'", "False", "()", &[0xe9, 0, 0, 0, 0, 0, 0, 0])), "é");
    assert_eq!(text(npy("'|S3'", "False", "(1,)", &[0xc3, 0xa9, 0])), "é");
}

#[test]
fn integers_are_never_rounded() {
    let read = |value: f32| {
        let file = npy("'<f4'", "False", "()", &value.to_le_bytes());
        with_array(&file, |array| Ok(array.numbers::<i64>()?.sum()))
    };
    assert_eq!(read(-1.0), Ok(-1));
    assert_eq!(read(0.5).unwrap_err().code(), "npz.type");
}

#[test]
fn what_cannot_be_read_is_refused_by_its_kind() {
    let nested = format!("{}{}", "[".repeat(4000), "]".repeat(4000));
    let cases = [
        (npy("'|O'", "False", "()", b"\x80\x04N."), "npz.pickle"),
        (npy("'<c8'", "False", "()", &[0; 8]), "npz.type"),
        (npy("[('x', '<f4')]", "False", "()", &[0; 4]), "npz.type"),
        (npy(&nested, "False", "()", &[]), "npz.type"),
        (npy("'<f4'", "False", "(2,)", &[0; 7]), "npz.damaged"),
        (npy("'<f4'", "False", "(-1,)", &[]), "npz.damaged"),
        (npy("'<f4'", "False", "(0, 4294967296, 4294967296)", &[]), "npz.damaged"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "npz.damaged"),
        (npy("'<f4'", "False", "(1000000, 1000000)", &[]), "limit.file_size"),
    ];
    for (index, (file, code)) in cases.iter().enumerate() {
        assert_eq!(floats(file).unwrap_err().code(), *code, "case {index}");
    }
}

#[test]
fn a_zip_bomb_is_refused_whatever_its_header_admits() {
    for shape in ["(4194304,)", "(1,)"] {
        let bomb = npy("'|u1'", "False", shape, &vec![0; 4 << 20]);
        assert!(zipped(&bomb).len() < 10_000);
        assert_eq!(floats(&bomb).unwrap_err().code(), "limit.file_size");
    }
}

#[test]
fn written_arrays_are_read_by_another_library_and_carry_no_date() {
    let mut writer = ArchiveWriter::new();
    writer.numbers("f", &[2, 2], &[1.0_f32, 2.0, 3.0, 4.5]).unwrap();
    writer.numbers("i", &[1, 2], &[-1_i64, 7]).unwrap();
    writer.texts("s", &[2], &["腰", "Hips"]).unwrap();
    let bytes = writer.finish().unwrap();

    let mut other = ndarray_npy::NpzReader::new(Cursor::new(&bytes)).unwrap();
    let (f, i): (Array2<f32>, Array2<i64>) =
        (other.by_name("f").unwrap(), other.by_name("i").unwrap());
    assert_eq!((f, i), (arr2(&[[1.0, 2.0], [3.0, 4.5]]), arr2(&[[-1, 7]])));
    let archive = Archive::open(&bytes, &Limits::default()).unwrap();
    assert_eq!(archive.array("s").unwrap().texts().unwrap().as_slice().unwrap(), ["腰", "Hips"]);
    let mut zip = Zip::new(Cursor::new(&bytes)).unwrap();
    assert_eq!(zip.by_index(0).unwrap().last_modified().unwrap().year(), 1980);
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_arrays_agree_with_another_library() {
    let folder = crate::testing::corpus("npz_other");
    let mut compared = 0;
    for name in ["ai4animationpy_D1_008_KAN01_001", "kimodo_g1_01", "kimodo_soma_01"] {
        let bytes = std::fs::read(folder.join(format!("{name}.npz"))).unwrap();
        let archive = Archive::open(&bytes, &Limits::default()).unwrap();
        let mut other = ndarray_npy::NpzReader::new(Cursor::new(&bytes)).unwrap();
        for key in archive.keys() {
            let array = archive.array(key).unwrap();
            assert!(
                array.holds_objects() || array.numbers::<f64>().is_ok() || array.texts().is_ok()
            );
            if let Ok::<ndarray::ArrayD<f32>, _>(want) = other.by_name(key) {
                assert_eq!(array.numbers::<f32>().unwrap(), want, "{name} {key}");
                compared += 1;
            }
        }
    }
    assert!(compared >= 3);
}
