//! Which labels of a mirrored clip change sides.

use super::side_words::{is_among, swap_sides, words};
use crate::base::Code;
use crate::formats::Format;
use crate::motion::{Clip, is_key_of, take_of};

/// Last words of the keys of labels that name a person.
const PEOPLE: &str = "subject actor actress performer person participant dancer player speaker \
                      author annotator character user who";
/// Last words of the keys of labels that identify something, and do not describe the motion.
const IDENTIFIERS: &str = "id uid uuid key name file filename path filepath folder dir directory \
                           url source take clip session dataset";
/// Words in the keys of labels that describe the motion, even as `action_name` or when the value
/// was taken from the file's name.
const DESCRIPTIONS: &str = "caption text description prompt sentence action activity label theme \
                            category class direction side";
/// Extensions of files that go with motion, beside the formats that posemill reads.
const OTHER_FILES: &str = "c3d amc asf trc pkl pt json csv txt mp4 mov avi wav png jpg";

/// The choice of labels. By default, all that describe the motion.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SideLabels<'a> {
    /// The only columns to swap, if the user lists them.
    pub(crate) listed: Option<&'a [String]>,
    /// The label that groups clips into splits, which a twin must share with its source.
    pub(crate) group: Option<&'a str>,
}

impl SideLabels<'_> {
    /// Swaps the sides in a mirrored clip's labels, and notes a description that keeps its side.
    pub(crate) fn swap(&self, clip: &mut Clip) {
        let people = clip.labels.iter().filter(|(key, _)| names_person(key));
        let people = Vec::from_iter(people.map(|(_, name)| name.clone()));
        let (take, mut untrue) = (take_of(&clip.id), None);
        for (key, value) in &mut clip.labels {
            let describes = describes_motion(key, value, &take);
            let is_chosen = match self.listed {
                Some(columns) => columns.iter().any(|column| is_key_of(key, column)),
                None => describes && self.group.is_none_or(|group| !is_key_of(key, group)),
            };
            let swapped = swap_sides(value, if names_person(key) { &[] } else { &people });
            if is_chosen {
                *value = swapped;
            } else if describes && swapped != *value {
                untrue.get_or_insert_with(|| key.clone());
            }
        }
        if let Some(key) = untrue {
            let message = format!(
                "the clip is mirrored, but `{key}` names a side as it was; a table's `swap_sides` swaps it"
            );
            clip.note(Code::LabelsSideNotSwapped, message);
        }
    }
}

/// Singular, and without the number of `caption.2`.
fn key_words(key: &str) -> Vec<&str> {
    let singular = |word| {
        if is_among("class actress", word) { word } else { str::trim_end_matches(word, 's') }
    };
    words(key).into_iter().map(|span| singular(&key[span])).collect()
}

/// As `subject`, `Actor Name` and `performer_id` do.
fn names_person(key: &str) -> bool {
    let mut words = key_words(key).into_iter().rev();
    words.find(|word| !is_among(IDENTIFIERS, word)).is_some_and(|word| is_among(PEOPLE, word))
}

fn describes_motion(key: &str, value: &str, take: &str) -> bool {
    let words = key_words(key);
    let is_description = words.iter().any(|word| is_among(DESCRIPTIONS, word));
    let is_identifier = match words.last() {
        Some(&last) if last.eq_ignore_ascii_case("name") => !is_description,
        last => last.is_some_and(|last| is_among(IDENTIFIERS, last)),
    };
    let is_own_id =
        take.strip_suffix(value).is_some_and(|above| above.is_empty() || above.ends_with('/'));
    !(names_person(key) || is_identifier || is_file_name(value) || (is_own_id && !is_description))
}

fn is_file_name(value: &str) -> bool {
    let extension = value.rsplit_once('.').map(|(_, extension)| extension);
    Format::of(value).is_some()
        || value.contains("://")
        || extension.is_some_and(|extension| is_among(OTHER_FILES, extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The keys of the labels that changed, and whether there is a note.
    fn changed(choice: SideLabels, labels: &[(&str, &str)]) -> (Vec<String>, bool) {
        let mut clip = crate::rig::builtin("humanoid22").unwrap();
        clip.id = "day1/turn_left@mirror".into();
        clip.labels = labels.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        choice.swap(&mut clip);
        let changed = labels.iter().filter(|(key, value)| clip.labels[*key] != *value);
        let is_noted = clip.notes().iter().any(|note| note.is(Code::LabelsSideNotSwapped));
        (changed.map(|(key, _)| (*key).to_owned()).collect(), is_noted)
    }

    #[test]
    fn descriptions_change_and_names_do_not() {
        let descriptions = [
            ("caption", "turns left"),
            ("caption.2", "left/right shuffle"),
            ("hand", "left"),
            ("action_name", "KickLeft"),
            ("theme", "turn_left"),
        ];
        let names = [
            ("subject", "Ann Left"),
            ("Actor Name", "right"),
            ("videoId", "cam_left_3"),
            ("original", "takes/kick left.BVH"),
            ("stem", "turn_left"),
            ("text", "Ann Left bows"),
        ];
        let (keys, is_noted) =
            changed(SideLabels::default(), &[&descriptions[..], &names].concat());
        assert_eq!(keys, descriptions.map(|(key, _)| key));
        assert!(!is_noted);
    }

    #[test]
    fn a_group_or_an_unlisted_column_keeps_its_side_with_a_note() {
        let labels = [("caption", "left"), ("team", "left"), ("take", "left")];
        let by_team = SideLabels { listed: None, group: Some("team") };
        assert_eq!(changed(by_team, &labels), (vec!["caption".to_owned()], true));
        let listed = SideLabels { listed: Some(&["take".to_owned()]), group: None };
        assert_eq!(changed(listed, &labels), (vec!["take".to_owned()], true));
    }
}
