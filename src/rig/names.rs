//! What joint names suggest. Words that mean different joints on different rigs (`arm`, `leg`,
//! `shoulder`) are left to the geometry.

use crate::motion::{Finger, Role, Side};

pub(super) type Words = &'static [&'static str];

pub(super) const HIPS: Words = &["hips", "pelvis"];
pub(super) const NECK: Words = &["neck", "首"];
pub(super) const HEAD: Words = &["head", "頭"];
pub(super) const TOE: Words = &["toe", "ball", "つま先"];
pub(super) const CLAVICLE: Words = &["clavicle", "collar"];
/// What marks the end of a bone and has no bone of its own.
pub(super) const TIP: Words = &["tip", "end", "nub", "先"];
/// What is held or drawn, and is no part of the body.
pub(super) const PROP: Words =
    &["mesh", "prop", "weapon", "sword", "shield", "socket", "slot", "attach"];
/// Whole words in the names of pole targets.
pub(super) const POLE: Words = &["pole", "pv", "knee", "elbow"];
/// Whole words in the names of an animator's controls, and of Rigify's mechanism.
const CONTROL: Words = &[
    "ik",
    "fk",
    "pole",
    "pv",
    "ctrl",
    "ctl",
    "control",
    "controller",
    "target",
    "goal",
    "effector",
    "tweak",
    "mch",
    "org",
];
/// The controls that roll a foot. Elsewhere a roll joint shares a bone's twist.
const FOOT_ROLL: Words = &["heel", "toe", "ball"];
const TWIST: Words = &["twist", "armroll", "legroll", "捩"];
/// Hip, knee and ankle.
pub(super) const LEG: [Words; 3] = [
    &["thigh", "upleg", "upperleg", "femur"],
    &["knee", "shin", "calf", "lowerleg", "lowleg", "loleg", "tibia", "ひざ"],
    &["ankle", "foot", "talus", "足首"],
];
/// Shoulder, elbow and wrist.
pub(super) const ARM: [Words; 3] = [
    &["upperarm", "uparm", "shldr", "humerus"],
    &["elbow", "forearm", "lowerarm", "lowarm", "loarm", "ひじ"],
    &["wrist", "hand", "手首"],
];
/// In the order of [`Finger::ALL`].
const FINGERS: [Words; 5] = [
    &["thumb", "親指"],
    &["index", "人指", "人差指"],
    &["mid", "中指"],
    &["ring", "薬指"],
    &["pinky", "little", "小指"],
];

/// A name in lower-case letters alone, without a namespace such as `mixamorig:`.
pub(super) struct Name {
    letters: String,
    /// A mark for each pair of neighbouring bytes, which rules out most words without a search.
    pairs: [bool; 256],
    pub(super) is_twist: bool,
}

impl Name {
    /// A helper joint gets an empty name, since its own repeats that of the joint that it serves.
    pub(super) fn new(name: &str) -> Self {
        let own = Self::spelled(name);
        let is_twist = own.has(TWIST);
        if is_connector(name) || is_twist { Self { is_twist, ..Self::spelled("") } } else { own }
    }

    fn spelled(name: &str) -> Self {
        let letters = letters(name);
        let mut pairs = [false; 256];
        letters.as_bytes().windows(2).for_each(|pair| pairs[pair_place(pair)] = true);
        Self { letters, pairs, is_twist: false }
    }

    pub(super) fn has(&self, words: Words) -> bool {
        let has_pair =
            |pair: Option<&[u8; 2]>| pair.is_none_or(|pair| self.pairs[pair_place(pair)]);
        let may_have = |word: &str| {
            has_pair(word.as_bytes().first_chunk()) && has_pair(word.as_bytes().last_chunk())
        };
        words.iter().any(|word| may_have(word) && self.letters.contains(word))
    }

    pub(super) fn len(&self) -> usize {
        self.letters.len()
    }

    pub(super) fn finger(&self) -> Option<Finger> {
        Finger::ALL.into_iter().find(|&finger| self.has(FINGERS[finger as usize]))
    }
}

fn pair_place(pair: &[u8]) -> usize {
    pair[0].wrapping_mul(27).wrapping_add(pair[1]).into()
}

/// Whether any of `wanted` is a whole word of a name: `IK` is in `kneeIK.l`, but not in `Spike`.
pub(super) fn has_word(name: &str, wanted: Words) -> bool {
    words(name).any(|word| wanted.iter().any(|other| word.eq_ignore_ascii_case(other)))
}

/// Whether a name is that of the joint beside the one with this role: a clavicle for a shoulder, or
/// the end of a limb for its hinge.
pub(crate) fn names_a_neighbour(name: &str, role: Role) -> bool {
    let name = Name::new(name);
    let is_end =
        |[upper, hinge, end]: [Words; 3]| name.has(end) && !name.has(upper) && !name.has(hinge);
    match role {
        Role::Shoulder(_) => name.has(CLAVICLE),
        Role::Elbow(_) => is_end(ARM),
        Role::Knee(_) => is_end(LEG),
        _ => false,
    }
}

/// Whether a name is that of an IK target, a pole, a foot roll or another control.
pub(super) fn is_control(name: &str) -> bool {
    let letters = Name::spelled(name);
    let has = |words| letters.has(words) && has_word(name, words);
    has(CONTROL) || letters.has(&["ＩＫ"]) || (has(&["roll"]) && has(FOOT_ROLL))
}

/// A name's runs of letters, split again where a capital starts a word.
pub(super) fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = without_namespace(name);
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|letter: char| !letter.is_alphabetic());
        let bytes = rest.as_bytes();
        let is_small = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
        let ends_word = |&(at, letter): &(usize, char)| {
            !letter.is_alphabetic()
                || (at > 0 && letter.is_ascii_uppercase() && (is_small(at - 1) || is_small(at + 1)))
        };
        let end = rest.char_indices().find(ends_word).map_or(rest.len(), |(at, _)| at);
        let word;
        (word, rest) = rest.split_at(end);
        (!word.is_empty()).then_some(word)
    })
}

/// MakeHuman bridges the gap before a bone `X` with a joint `__X`.
pub(super) fn is_connector(name: &str) -> bool {
    name.starts_with("__")
}

/// The side of the first of two symmetric joints, from the first letter at which their names
/// differ. That handles `LeftArm`, `lShldr`, `thigh.L` and `Bip01 L Calf` alike.
pub(super) fn side(name: &str, twin: &str) -> Option<Side> {
    let (name, twin) = (letters(name), letters(twin));
    match name.chars().zip(twin.chars()).find(|(a, b)| a != b)? {
        ('l', 'r') | ('左', '右') => Some(Side::Left),
        ('r', 'l') | ('右', '左') => Some(Side::Right),
        _ => None,
    }
}

/// The side that a name states without a twin: a word `left` or `l`, as in `LeftArm`, `lShldr`,
/// `thigh.L` and `LHipJoint`.
pub(crate) fn side_of_name(name: &str) -> Option<Side> {
    words(name).find_map(|word| {
        let starts =
            |with: &str| word.get(..with.len()).is_some_and(|own| own.eq_ignore_ascii_case(with));
        let is = |letter, english, japanese| {
            word.eq_ignore_ascii_case(letter) || starts(english) || starts(japanese)
        };
        let left = is("l", "left", "左").then_some(Side::Left);
        left.or_else(|| is("r", "right", "右").then_some(Side::Right))
    })
}

fn letters(name: &str) -> String {
    let mut letters = without_namespace(name).to_ascii_lowercase();
    letters.retain(char::is_alphabetic);
    letters
}

fn without_namespace(name: &str) -> &str {
    &name[name.bytes().rposition(|byte| byte == b':' || byte == b'|').map_or(0, |at| at + 1)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_show_their_sides_in_any_spelling() {
        for (left, right) in [
            ("mixamorig:LeftLeg", "mixamorig:RightLeg"),
            ("lradius", "rradius"),
            ("lowerleg01.L", "lowerleg01.R"),
            ("07_Bip01 L Calf", "12_Bip01 R Calf"),
            ("左ひざ", "右ひざ"),
        ] {
            assert_eq!((side(left, right), side(right, left)), Side::BOTH.map(Some).into());
        }
        assert_eq!(side("bone02", "bone06"), None);
    }

    #[test]
    fn a_lone_name_shows_its_side_only_by_a_whole_word() {
        for name in ["rig:LeftLeg", "lShldr", "thigh.L", "Bip01 L Calf", "LHipJoint", "左ひざ"] {
            assert_eq!(side_of_name(name), Some(Side::Left), "{name}");
        }
        assert_eq!(side_of_name("b_RightFoot01"), Some(Side::Right));
        for name in ["Root", "LowerBack", "tail", "TAIL", "l:Spine", ""] {
            assert_eq!(side_of_name(name), None, "{name}");
        }
    }

    #[test]
    fn controls_are_known_by_whole_words() {
        for name in ["ik_foot_l", "kneeIK.l", "IKFoot", "LeftHeelRoll", "MCH-thigh.L", "左足ＩＫ"]
        {
            assert!(is_control(name), "{name}");
        }
        for name in ["Spike", "LeftForeArmRoll", "left_hip_roll", "ik:LeftFoot", "Organ", ""] {
            assert!(!is_control(name), "{name}");
        }
    }

    #[test]
    fn helpers_and_namespaces_suggest_nothing() {
        assert!(Name::new("Upper_Arm.L").has(ARM[0]));
        assert!(!Name::new("upperarm_twist_01_l").has(ARM[0]));
        assert!(!Name::new("redhead:Spine").has(HEAD));
    }
}
