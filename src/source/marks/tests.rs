use std::fs;

use super::*;

fn file_with(text: &[u8]) -> (tempfile::TempDir, MarksFile) {
    let folder = tempfile::tempdir().unwrap();
    let file = MarksFile::at(folder.path().join(FILE_NAME));
    fs::write(file.path(), text).unwrap();
    (folder, file)
}

fn text_of(file: &MarksFile) -> String {
    fs::read_to_string(file.path()).unwrap().replace('\u{feff}', "")
}

#[test]
fn a_stretch_of_a_fast_piece_is_kept_in_source_seconds() {
    let row = |clip_id: &str, source_start_s, speed| ClipRow {
        clip_id: clip_id.to_owned(),
        source_clip_id: "walk".to_owned(),
        source_start_s,
        speed,
        fps: 30.0,
        frames: 60,
        ..ClipRow::default()
    };
    let fast = row("walk@mirror@x2@60-120", 4.0, 2.0);
    let mark = Mark::on(&fast, Some(0.5..1.0), Verdict::Bad).unwrap();
    assert_eq!((mark.start_s, mark.end_s), (Some(5.0), Some(6.0)));
    assert_eq!(mark.stretch_of(&fast), Some(0.5..1.0));
    assert_eq!(mark.stretch_of(&row("walk@120-180", 4.0, 1.0)), Some(1.0..2.0));
    assert_eq!(mark.stretch_of(&row("walk@180-240", 6.0, 1.0)), None);
    assert_eq!(Mark::on(&fast, None, Verdict::Bad).unwrap().end_s, Some(8.0));
    assert!(Mark::on(&row("walk@mirror", 0.1, 1.0), None, Verdict::Bad).unwrap().is_whole());
    for empty in [1.0..1.0, 3.0..4.0, f64::NAN..1.0] {
        assert_eq!(Mark::on(&fast, Some(empty), Verdict::Bad), None);
    }
    // Rounding in the table must not reach a neighbouring frame.
    let odd = row("walk@x0.9", 1.0 / 120.0, 0.9);
    for frame in 0..60_u8 {
        let stretch = f64::from(frame) / 30.0..f64::from(frame + 1) / 30.0;
        let mark = Mark::on(&odd, Some(stretch.clone()), Verdict::Good).unwrap();
        assert_eq!(mark.stretch_of(&odd), Some(stretch));
    }
}

#[test]
fn ids_stay_text_and_come_back_as_they_were() {
    let (_folder, file) = file_with(b"");
    let guarded = ["0012", "1-2", "1e5", "=1+1", "@a", "-x", "TRUE", "Mar1", "'a'", " a", "a "];
    let plain = ["walk1", "day 1/a,\"b\"", "歩く", "it's", "a\nb", "source_clip_id"];
    let marks = Vec::from_iter(
        (guarded.iter().chain(&plain))
            .map(|id| Mark { note: (*id).to_owned(), ..Mark::whole(id, Verdict::Bad) }),
    );
    marks.iter().for_each(|mark| _ = file.set(mark).unwrap());
    assert_eq!(file.read().unwrap(), marks);
    let text = text_of(&file);
    let mut cells = csv::Reader::from_reader(text.as_bytes());
    let cells = Vec::from_iter(cells.records().map(|row| row.unwrap()[0].to_owned()));
    assert!(cells[..guarded.len()].iter().all(|cell| cell.starts_with('\'')), "{cells:?}");
    assert_eq!(cells[guarded.len()..], plain);
}

#[test]
fn edits_keep_what_a_user_saved_from_a_spreadsheet() {
    let saved = b"sep=;\r\nMy review\r\nWho;Clip ID;Mark;Start (s);End (s);Note\r\n\
        Ren\xe9e;walk;BAD;1,5;2;slides\r\nAl;run;;;;to do\r\nAl;jump;good;;;\r\n";
    let (_folder, file) = file_with(saved);
    let stretch =
        Mark { start_s: Some(1.5), end_s: Some(2.0), ..Mark::whole("walk", Verdict::Good) };
    file.set(&stretch).unwrap();
    file.set(&Mark::whole("walk", Verdict::Bad)).unwrap();
    assert_eq!(file.remove(&Mark::whole("jump", Verdict::Bad)).unwrap().len(), 2);
    assert_eq!(
        text_of(&file),
        "My review\nWho,Clip ID,Mark,Start (s),End (s),Note\nRenée,walk,good,1.5,2,slides\n\
         Al,run,,,,to do\n,walk,bad,,,\n"
    );
}

#[test]
fn a_faulty_table_is_named_by_its_line_and_left_alone() {
    for (row, cause) in [
        ("walk,meh,,", "`meh` is not a mark"),
        ("walk,bad,soon,", "`soon` is not a time"),
        ("walk,bad,2,1", "not after the start"),
        (",bad,,", "names no clip"),
    ] {
        let text = format!("source_clip_id,mark,start_s,end_s\n{row}\n");
        let (_folder, file) = file_with(text.as_bytes());
        let error = file.set(&Mark::whole("run", Verdict::Bad)).unwrap_err();
        assert!(error.message().contains(cause) && error.line() == Some(2), "{error}");
        assert_eq!(text_of(&file), text);
    }
}

#[test]
fn marks_from_several_threads_all_arrive() {
    let (_folder, file) = file_with(b"");
    std::thread::scope(|scope| {
        for id in ["a", "b", "c", "d", "e", "f"] {
            let file = &file;
            scope.spawn(move || file.set(&Mark::whole(id, Verdict::Bad)).unwrap());
        }
    });
    assert_eq!(file.read().unwrap().len(), 6);
}
