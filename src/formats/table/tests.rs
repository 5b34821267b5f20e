use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1252};

use super::*;
use crate::formats::settings::Settings;

fn sheet(bytes: impl AsRef<[u8]>) -> Result<Sheet> {
    read(bytes.as_ref(), &["clip_id"])
}

#[test]
fn every_way_of_saving_gives_the_same_cells() {
    let plain = "Clip ID,text\r\n007,\"café, \"\"au\"\"\r\nlait\"\r\n";
    let saved: [(Vec<u8>, usize); 9] = [
        (plain.into(), 2),
        (format!("\u{feff}{plain}").into(), 2),
        (format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(), 2),
        (WINDOWS_1252.encode(plain).0.into(), 2),
        (plain.replace("\r\n", "\r").into(), 2),
        (plain.replace("D,", "D\t").replace("7,", "7\t").into(), 2),
        (format!("sep=:\n{}", plain.replace("D,", "D:").replace("7,", "7:")).into(), 3),
        ("Takes, May;;\n\n;Clip ID;text;\n;;\n\n0;007;\"café, \"\"au\"\"\nlait\";\n;;".into(), 6),
        ("\n{\"Clip ID\": \"007\", \"text\": [\"café, \\\"au\\\"\\nlait\", null]}\n".into(), 2),
    ];
    for (bytes, line) in saved {
        let sheet = sheet(&bytes).unwrap();
        let cells = vec![(0, "007".to_owned()), (1, "café, \"au\"\nlait".to_owned())];
        assert_eq!(sheet.columns, ["Clip ID", "text"]);
        assert_eq!(sheet.rows, [Row { line, cells }]);
    }
}

#[test]
fn japanese_and_chinese_captions_and_settings_are_decoded() {
    // In Shift-JIS the second byte of 表 is a backslash.
    for (encoding, caption) in [(SHIFT_JIS, "笑顔の表情で前に歩く"), (GBK, "一个人向前走然后转身")]
    {
        let csv = format!("clip_id,text\nwalk,{caption}\n");
        let json = format!(r#"{{"clip_id": "walk", "text": "{caption}"}}"#);
        for text in [csv, json] {
            let sheet = sheet(encoding.encode(&text).0).unwrap();
            assert_eq!(sheet.rows[0].get(1), Some(caption));
            assert_eq!(sheet.guessed_encoding, Some(encoding.name()));
        }
        let toml = format!("text = \"{caption}\"");
        let settings = Settings::from_toml("recipe.toml", &encoding.encode(&toml).0).unwrap();
        assert_eq!(settings.value["text"], caption);
    }
}

#[test]
fn a_fault_names_its_line() {
    for (text, code, line) in [
        ("clip_id,text\na,\"two\nlines\"\n\nb,walks, then runs\n", "table.syntax", Some(5)),
        ("clip_id,text\na,\"open\nb,\"shut\"\n", "table.syntax", Some(2)),
        ("clip_id,text\na,b\nc,\"Hi\" he waves\n", "table.syntax", Some(3)),
        ("title\nclip_id,text,text\n", "table.syntax", Some(2)),
        ("{\"clip_id\": 1}\n{\"clip_id\": \n", "table.syntax", Some(2)),
        ("take,text\na,b\n", "table.no_column", None),
        ("", "table.no_column", None),
        ("PK\u{3}\u{4}\0\0", "table.not_text", None),
    ] {
        let error = sheet(text).unwrap_err();
        assert_eq!((error.code(), error.line()), (code, line), "{text:?}");
    }
}

#[test]
fn times_are_read_as_people_write_them() {
    assert_eq!(["1,5", "1.5", "1:02,5", "1:00:00"].map(time), [1.5, 1.5, 62.5, 3600.0].map(Some));
    assert_eq!(["-1", "-0:30", "nan", "inf", "1.000,5", "0:0:1:12"].map(time), [None; 6]);
}

#[test]
fn a_tsv_cell_keeps_its_quotes_unless_its_writer_added_them() {
    let texts = |text: String| {
        Vec::from_iter(sheet(text).unwrap().rows.iter().map(|row| row.cells[1].1.clone()))
    };
    for cells in [
        ["\"Hi\" he waves", "\"a, b\""],
        ["\"moonwalk\"", "a 5\" step"],
        ["\"opens", "shuts\""],
        ["\"never shut", "plain"],
    ] {
        assert_eq!(texts(format!("clip_id\ttext\na\t{}\nb\t{}\n", cells[0], cells[1])), cells);
    }
    assert_eq!(texts("\"clip_id\"\t\"text\"\n\"a\"\t\"walks\"\n".into()), ["walks"]);
    assert_eq!(texts("clip_id\ttext\na\t\"says \"\"hi\"\"\"\n".into()), ["says \"hi\""]);
}
