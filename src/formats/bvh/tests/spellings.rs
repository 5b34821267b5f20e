//! Ways to write the same clip.

use super::*;

#[test]
fn the_arm_is_where_geometry_puts_it() {
    let arm = clip(ARM);
    assert_tip(&arm, &HAND);
    assert_eq!(
        (names(&arm), arm.fps, arm.animation.as_ref()),
        (vec!["base", "elbow", "hand"], 30.0, None)
    );
    assert_eq!(arm.skeleton[1].order.to_string(), "XYZ");
    assert_eq!(arm.skeleton[2].end_site, Some(Vec3::new(0.5, 0.0, 0.0)));
    assert!(arm.notes.is_empty());
}

#[test]
fn spelling_changes_nothing() {
    let (head, rows) = head_and_rows();
    let texts = [
        ARM.replace('\n', "\r\n"),
        ARM.replace('\n', "\r"),
        ARM.replacen('\n', "\r", 9).replacen('\n', "\r\n", 17),
        ARM.replace('\n', " \n\n"),
        ARM.replace(' ', "\t"),
        ARM.replace(' ', "   "),
        ARM.replace(' ', "\u{a0}"),
        ARM.trim_end().to_owned(),
        ARM.to_lowercase(),
        ARM.replace('.', ","),
        ARM.replace("0.5", ".5").replace("90.0", "9e+001"),
        ARM.replace("\n{", "{").replace("\n  {", " {"),
        ARM.replace("End Site", "End site tip"),
        ARM.replace("Frames: ", "Frames:").replace("Time:", "Time :"),
        ARM.replace("OFFSET 2.0 0 0", "OFFSET 2.0 0 0 10 20 30"),
        ARM.replace("      CHANNELS 0\n", "# no channels }\n"),
        ARM.replace("HIERARCHY\n", ""),
        format!("{}{rows}", head.replace('\n', " ")),
        format!("\u{feff}{ARM}"),
        format!("{ARM}\x1a"),
        format!("{ARM}\0\0\0"),
        format!("Root motion of the hierarchy below\n{ARM}"),
    ];
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{feff}{ARM}");
    let wide =
        [ARM, &marked].map(|text| [utf16(text, u16::to_le_bytes), utf16(text, u16::to_be_bytes)]);
    let want = clip(ARM);
    for bytes in texts.map(String::into_bytes).iter().chain(wide.iter().flatten()) {
        let got = clip(bytes);
        let same = (&got.skeleton, &got.poses, got.fps) == (&want.skeleton, &want.poses, want.fps);
        assert!(same && got.notes.is_empty(), "{}", String::from_utf8_lossy(bytes));
    }
}

#[test]
fn names_are_kept_whole() {
    for name in ["Bip01 L Arm", "take:rig:a.L", "左ひじ", "End Site", "MOTION", "arm{1}", "#2", "7"]
    {
        assert_eq!(names(&clip(ARM.replace("elbow", name))), ["base", name, "hand"]);
    }
    let repeated = clip(ARM.replace("elbow", "base"));
    assert_eq!(names(&repeated), ["base", "base_2", "hand"]);
    assert_eq!(codes(&repeated.notes), ["skeleton.joints_renamed"]);

    let latin1: Vec<u8> = ARM.replace("elbow", "épaule").chars().map(|c| c as u8).collect();
    let latin1 = clip(latin1);
    assert_eq!((names(&latin1)[1], codes(&latin1.notes)), ("épaule", vec!["bvh.latin1_names"]));
}

#[test]
fn japanese_and_chinese_names_are_decoded() {
    // In Shift-JIS the second byte of ボ is `{`, and that of マ is `}`.
    let japanese = (encoding_rs::SHIFT_JIS, ["センターボーン", "左ひじ", "左手首マーカー"]);
    for (encoding, wanted) in [japanese, (encoding_rs::GBK, ["骨盆", "左前臂", "左手"])] {
        let renamed = ["base", "elbow", "hand"].into_iter().zip(wanted);
        let text = renamed.fold(ARM.to_owned(), |text, (old, new)| text.replace(old, new));
        let read = clip(encoding.encode(&text).0);
        assert_eq!((names(&read), codes(&read.notes)), (wanted.to_vec(), vec!["bvh.latin1_names"]));
        assert!(read.notes[0].message().contains(encoding.name()));
    }
}

#[test]
fn frames_need_not_lie_one_to_a_line() {
    let (head, rows) = head_and_rows();
    let values: Vec<&str> = rows.split_whitespace().collect();
    for per_line in [1, 3, 7, 18, 20, 36] {
        let lines: Vec<String> = values.chunks(per_line).map(|line| line.join(" ")).collect();
        let got = clip(format!("{head}{}\n", lines.join("\n")));
        assert_tip(&got, &HAND);
        assert_eq!(codes(&got.notes), ["bvh.line_breaks"], "{per_line}");
    }
}

#[test]
fn a_clip_of_many_blocks_loses_no_frame_at_their_seams() {
    let (head, rows) = head_and_rows();
    let head = head.replace("Frames: 4", "Frames: 2004");
    for rows in [rows.to_owned(), rows.replace('\n', " ")] {
        assert_tip(&clip(head.clone() + &rows.repeat(501)), &HAND.repeat(501));
    }
}

#[test]
fn rounded_frame_times_snap_to_usual_rates() {
    let cases = [
        ("0.033333", 30.0, false),
        (".03333", 30.0, false),
        (".0083", 1.0 / 0.0083, false),
        ("0.008342", 120_000.0 / 1001.0, false),
        ("0.0417", 24.0, true),
        ("0.041708", 24_000.0 / 1001.0, false),
        ("0.03", 1.0 / 0.03, false),
        ("0.0333333350718021", 30.0, false),
        ("8.33333e-003", 120.0, false),
        ("0.4", 2.5, false),
    ];
    for (time, fps, noted) in cases {
        let got = clip(ARM.replace("0.033333", time));
        assert_eq!((got.fps, codes(&got.notes) == ["bvh.rate_snapped"]), (fps, noted), "{time}");
    }
}

#[test]
fn a_stated_rate_replaces_even_an_impossible_header() {
    let overrides = Overrides { fps: Some(50.0), ..Overrides::default() };
    for time in ["0.033333", "0", "-1", "nan"] {
        let got = read_with(ARM.replace("0.033333", time), &overrides, &Limits::default());
        assert_eq!(got.unwrap()[0].fps, 50.0);
    }
}

#[test]
fn a_hierarchy_without_frames_is_a_rig() {
    let bare = ARM.split("MOTION").next().unwrap();
    for text in [bare.to_owned(), format!("{bare}MOTION\nFrames: 0\nFrame Time: 0\n")] {
        let rig = clip(text);
        assert_eq!((rig.poses.frames(), &rig.skeleton), (0, &clip(ARM).skeleton));
        assert!(rig.fps > 0.0 && rig.notes.is_empty());
    }
}
