use super::*;
use crate::motion::Flags;

/// `x` is a contact.
fn flagged(text: &str) -> Points {
    let values = text.bytes().map(|letter| u8::from(letter == b'x')).collect();
    Points { contacts: Some(Flags { width: 1, values }), ..line(text.len(), 30.0) }
}

fn scores(reference: &Points, candidate: &Points) -> [Option<f64>; 3] {
    let options = PairOptions { stored_contacts: true, ..PairOptions::default() };
    let score = with(reference, candidate, &options).unwrap().contacts.unwrap();
    [score.consistency, score.precision, score.f1]
}

#[test]
fn a_contact_matches_within_two_frames_and_no_more() {
    let reference = flagged("....x.....");
    for (candidate, wanted) in
        [(".x........", 0.0), ("..x.......", 1.0), ("......x...", 1.0), (".......x..", 0.0)]
    {
        assert_eq!(scores(&reference, &flagged(candidate)), [Some(wanted); 3]);
    }
}

#[test]
fn always_in_contact_is_consistent_but_not_precise() {
    let found = scores(&flagged("........x..........."), &flagged(&"x".repeat(20)));
    assert_eq!(found, [Some(1.0), Some(0.25), Some(0.4)]);
}

#[test]
fn silence_and_an_early_end_miss_their_contacts() {
    let reference = flagged("xx....xx");
    assert_eq!(scores(&reference, &flagged("........")), [Some(0.0), None, Some(0.0)]);
    assert_eq!(scores(&reference, &line(8, 30.0)), [Some(0.0), None, Some(0.0)]);
    assert_eq!(scores(&reference, &flagged("")), [Some(0.0), None, Some(0.0)]);
    assert_eq!(scores(&reference, &flagged("xx...x"))[..2], [Some(0.5), Some(1.0)]);
    assert_eq!(scores(&flagged("..."), &flagged("...")), [None; 3]);
}

#[test]
fn a_contact_matches_only_in_its_own_column() {
    let two = |row: [u8; 2]| Points {
        contacts: Some(Flags { width: 2, values: row.repeat(3) }),
        ..line(3, 30.0)
    };
    assert_eq!(scores(&two([1, 0]), &two([0, 1])), [Some(0.0); 3]);
    assert_eq!(refusal(&two([1, 0]), &flagged("xxx")), "compare.point_mismatch");
}

#[test]
fn a_candidate_s_word_is_not_taken_unasked() {
    let pair = compared(&flagged("xx.."), &flagged("xx.."));
    assert_eq!((pair.contacts, codes(&pair)), (None, vec!["compare.contacts_not_scored"]));
}
