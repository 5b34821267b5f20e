//! Files that are wrong.

use super::*;

#[test]
fn the_declared_count_is_not_believed() {
    for count in ["0", "3", "5", "-1", "99999999999999999999999"] {
        let got = clip(ARM.replace("Frames: 4", &format!("Frames: {count}")));
        assert_tip(&got, &HAND);
        assert_eq!(codes(&got.notes), ["bvh.frame_count"]);
    }
}

#[test]
fn a_last_row_that_is_cut_short_is_dropped() {
    let (head, rows) = head_and_rows();
    let one_line = head.to_owned() + &rows.replace('\n', " ");
    for lost in ["90.0\n", " -90.0\n", " 0 0 -90.0\n"] {
        let got = clip(&ARM[..ARM.len() - lost.len()]);
        assert_tip(&got, &HAND[..3]);
        assert_eq!(codes(&got.notes)[0], "bvh.cut_frame");
        assert_eq!(refusal(&one_line[..one_line.len() - lost.len()]), "bvh.short_frame 25");
    }
}

#[test]
fn faults_are_refused_at_their_line_whatever_ends_the_lines() {
    let cases = [
        ("0.5 1 0 ", "0.5 1 ", "bvh.short_frame 25"),
        ("0.5 2 0 ", "0.5 2 ", "bvh.short_frame 26"),
        ("0.5 3 0 ", "0.5 3 ", "bvh.short_frame 27"),
        ("0.5 2 0 ", "0.5 2 0 0 ", "bvh.long_frame 26"),
        ("0.5 4 0 ", "0.5 4 0 0 ", "bvh.long_frame 28"),
        ("0 0\n0.5 3", "0\n0 0.5 3", "bvh.short_frame 26"),
        ("CHANNELS 0", "CHANNELS 1 Xrotation", "bvh.short_frame 25"),
        ("3 Xrotation", "2", "bvh.long_frame 25"),
        ("CHANNELS 6", "#", "bvh.long_frame 25"),
        ("0.5 3", "oops 3", "bvh.not_a_number 27"),
        ("0.5 3", "0.5-3", "bvh.not_a_number 27"),
        ("0.033333", "0", "bvh.frame_time 24"),
        ("0.033333", "1e-320", "bvh.frame_time 24"),
        ("0.033333", "fast", "bvh.syntax 24"),
        ("OFFSET 2.0", "OFFSET nan", "bvh.syntax 8"),
        ("    OFFSET 2.0 0 0", "", "bvh.syntax 10"),
        ("3 Xrotation", "3 Wrotation", "bvh.syntax 9"),
        ("CHANNELS 3", "CHANNELS 99999999999", "bvh.syntax 9"),
        ("Yposition", "Xposition", "bvh.syntax 5"),
        ("}\n\n", "\n\n", "bvh.syntax 22"),
        ("}\n\n", "}\n}\n", "bvh.syntax 21"),
    ];
    for (from, to, want) in cases {
        for end in ["\n", "\r\n", "\r"] {
            assert_eq!(refusal(ARM.replace(from, to).replace('\n', end)), want, "{to}");
        }
    }
    assert_eq!(refusal(&ARM[..ARM.find("JOINT hand").unwrap()]), "bvh.truncated 10");
    assert_eq!(refusal("frame,x,y\n0,1,2\n"), "bvh.no_hierarchy 0");
}

#[test]
fn rows_that_all_lack_half_their_values_are_not_joined() {
    let text = chain(&[("0 0 0", "Xp Yp Zp Zr Xr Yr")], &["1 2 3"; 4]);
    assert_eq!(refusal(text), "bvh.short_frame 9");
}

#[test]
fn limits_are_checked_on_the_way_in() {
    let code = |limits| {
        read_with(ARM, &Overrides::default(), &limits).map(|_| ()).map_err(|e| e.code().to_owned())
    };
    let limits = Limits { joints: 3, depth: 3, joint_frames: 12, ..Limits::default() };
    assert_eq!(code(limits), Ok(()));
    assert_eq!(code(Limits { joints: 2, ..limits }).unwrap_err(), "limit.joints");
    assert_eq!(code(Limits { depth: 2, ..limits }).unwrap_err(), "limit.depth");
    assert_eq!(code(Limits { joint_frames: 11, ..limits }).unwrap_err(), "limit.joint_frames");
    let endless =
        "HIERARCHY ROOT a { OFFSET 0 0 0 ".to_owned() + &"JOINT b { OFFSET 0 1 0 ".repeat(99_999);
    assert_eq!(refusal(endless), "limit.depth 1");
}

#[test]
fn whatever_survives_a_cut_or_a_changed_byte_is_well_formed() {
    let joints = [("0 1 0", "Xp Zr Xs Ys"), ("1e38 0 0", "Yp Xr"), ("0 2 0", "")];
    let scaled = chain(&joints, &["1 2 3 4 5 6", "1e38 2 1e38 0 5 1e-40"]);
    let mut survivors = 0;
    for text in [ARM.as_bytes(), scaled.as_bytes()] {
        for at in 0..text.len() {
            let changed =
                b"\0\n 09-.e{}#\xff".map(|byte| [&text[..at], &[byte], &text[at + 1..]].concat());
            for bytes in changed.iter().map(Vec::as_slice).chain([&text[..at], &text[at..]]) {
                for clip in read(bytes).unwrap_or_default() {
                    assert!(clip.fps > 0.0 && clip.fps.is_finite() && clip.poses.frames() <= 4);
                    assert_eq!(positions(&clip).len(), clip.poses.frames() * clip.skeleton.len());
                    let lengths = clip.poses.rotations.iter().map(|q| q.coords.norm());
                    assert!(lengths.filter(|n| !n.is_nan()).all(|n| (n - 1.0).abs() < 1e-6));
                    survivors += 1;
                }
            }
        }
    }
    assert!(survivors > 100);
}
