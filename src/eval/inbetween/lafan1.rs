//! The LAFAN1 release, its published results, and whether a run is comparable with them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Facing, MethodReport, Metric, Protocol, Table};

/// Each take, and the subjects who performed it.
#[rustfmt::skip]
const TAKES: [(&str, &str); 29] = [
    ("aiming1", "14"), ("aiming2", "235"), ("dance1", "123"), ("dance2", "12345"),
    ("fallAndGetUp1", "145"), ("fallAndGetUp2", "23"), ("fallAndGetUp3", "1"), ("fight1", "235"),
    ("fightAndSports1", "14"), ("ground1", "145"), ("ground2", "23"), ("jumps1", "125"),
    ("multipleActions1", "1234"), ("obstacles1", "125"), ("obstacles2", "125"),
    ("obstacles3", "34"), ("obstacles4", "234"), ("obstacles5", "234"), ("obstacles6", "145"),
    ("push1", "2"), ("pushAndFall1", "14"), ("pushAndStumble1", "235"), ("run1", "25"),
    ("run2", "14"), ("sprint1", "24"), ("walk1", "125"), ("walk2", "134"), ("walk3", "12345"),
    ("walk4", "1"),
];
const FRAMES: usize = 496_672;
const TEST_SUBJECT: &str = "_subject5";

const METRICS: [Metric; 3] = [Metric::L2q, Metric::L2p, Metric::Npss];
/// A method, how many frames it sees past the target, and each of `METRICS` at the four gaps. They
/// are text because the digits that were printed say how closely a result can match.
#[rustfmt::skip]
const PUBLISHED: [(&str, usize, [&str; 3]); 4] = [
    ("zero_velocity", 0, ["0.56 1.10 1.51 1.81", "1.5230 3.6944 6.6002 9.3289", "0.0053 0.0522 0.2318 0.4918"]),
    ("interpolation", 0, ["0.22 0.62 0.98 1.25", "0.3729 1.2488 2.3158 3.4469", "0.0023 0.0391 0.2013 0.4493"]),
    ("Harvey et al. 2020", 0, ["0.17 0.42 0.69 0.94", "0.23 0.65 1.28 2.24", "0.0020 0.0258 0.1328 0.3311"]),
    ("Qin et al. 2022", 1, ["0.10 0.28 0.54 0.87", "0.10 0.39 0.89 1.68", "0.0011 0.0188 0.1124 0.3217"]),
];
/// The share by which float32 rounding may move a result.
const ROUNDING: f64 = 2e-5;

/// A clip that a run was given for training or testing.
pub(crate) struct Used {
    pub(crate) id: String,
    pub(crate) frames: usize,
    pub(crate) is_test: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Lafan1 {
    pub(crate) found: Vec<String>,
    pub(crate) missing: Vec<String>,
    /// Empty if the run is the published benchmark.
    pub(crate) not_comparable: Vec<String>,
    /// Empty unless it is.
    pub(crate) published: Vec<Published>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Published {
    pub(crate) method: &'static str,
    pub(crate) frames_past_target: usize,
    #[serde(flatten)]
    pub(crate) means: Table<f64>,
    /// Whether this run agrees with every printed digit. `None` for a method that it did not score.
    pub(crate) matches: Option<bool>,
}

impl Lafan1 {
    /// `changes` are further reasons, such as a stage that altered the frames.
    pub(crate) fn compare(
        clips: &[Used],
        protocol: &Protocol,
        changes: Vec<String>,
        methods: &[MethodReport],
    ) -> Self {
        let mut present: BTreeSet<&str> = clips.iter().map(|clip| file_name(&clip.id)).collect();
        // Names such as `walk1_subject1` also occur in other data, as a few among many.
        if 2 * files().filter(|name| present.contains(name.as_str())).count() < present.len() {
            present.clear();
        }
        let (found, missing): (Vec<_>, Vec<_>) =
            files().partition(|name| present.contains(name.as_str()));
        let (all, frames) = (files().count(), clips.iter().map(|clip| clip.frames).sum::<usize>());
        let others = clips.len() - found.len();
        let is_split_right =
            clips.iter().all(|clip| clip.is_test == clip.id.ends_with(TEST_SUBJECT));
        let is_preset = *protocol == Protocol { facing: Facing::RootAxis, ..Protocol::default() };
        let faults = [
            (!missing.is_empty(), format!("only {} of its {all} files were found", found.len())),
            (others > 0, format!("{others} other clip(s) were used")),
            (
                missing.is_empty() && others == 0 && frames != FRAMES,
                format!("the files have {frames} frames, not {FRAMES}"),
            ),
            (!is_split_right, "the test clips are not those of subject 5".to_owned()),
            (!is_preset, "the windows, gaps or facing rule are not its own".to_owned()),
        ];
        let faults = faults.into_iter().filter_map(|(holds, fault)| holds.then_some(fault));
        let not_comparable: Vec<String> = faults.chain(changes).collect();
        let published = if not_comparable.is_empty() { published(methods) } else { Vec::new() };
        Self { found, missing, not_comparable, published }
    }
}

fn files() -> impl Iterator<Item = String> {
    TAKES.iter().flat_map(|(take, subjects)| {
        subjects.chars().map(move |subject| format!("{take}_subject{subject}"))
    })
}

fn file_name(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}

fn published(methods: &[MethodReport]) -> Vec<Published> {
    let ours: BTreeMap<&str, &Table<f64>> =
        methods.iter().map(|method| (method.name.as_str(), &method.means)).collect();
    let row = |(method, frames_past_target, rows): (&'static str, usize, [&str; 3])| {
        let (mut means, ours) = (Table::default(), ours.get(method));
        let mut agrees = true;
        for (metric, row) in METRICS.into_iter().zip(rows) {
            for (gap, printed) in Protocol::default().gaps.into_iter().zip(row.split(' ')) {
                means.set(metric, gap, printed.parse().ok());
                let value = ours.and_then(|ours| ours.get(metric, gap));
                agrees &= value.is_some_and(|&value| rounds_to(value, printed));
            }
        }
        Published { method, frames_past_target, means, matches: ours.map(|_| agrees) }
    };
    PUBLISHED.into_iter().map(row).collect()
}

fn rounds_to(value: f64, printed: &str) -> bool {
    let decimals = printed.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let slack = 0.5 / f64::from(10u32.pow(decimals as u32)) + ROUNDING * value;
    printed.parse().is_ok_and(|printed: f64| (value - printed).abs() <= slack)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn release() -> Vec<Used> {
        let used = |(index, name): (usize, String)| Used {
            is_test: name.ends_with('5'),
            id: format!("lafan1/{name}"),
            frames: if index == 0 { 496_672 - 76 * 6000 } else { 6000 },
        };
        files().enumerate().map(used).collect()
    }

    fn preset() -> Protocol {
        Protocol { facing: Facing::RootAxis, ..Protocol::default() }
    }

    #[test]
    fn the_whole_release_is_matched_digit_by_digit() {
        let means = published(&[]).swap_remove(1).means;
        let mut ours = [MethodReport { name: "interpolation".into(), means, ..Default::default() }];
        for (l2p, matches) in [(0.37294, true), (0.3731, false)] {
            ours[0].means.set(Metric::L2p, 5, Some(l2p));
            let lafan1 = Lafan1::compare(&release(), &preset(), Vec::new(), &ours);
            assert_eq!((lafan1.found.len(), lafan1.missing.len()), (77, 0));
            let verdicts: Vec<_> = lafan1.published.iter().map(|row| row.matches).collect();
            assert_eq!(verdicts, [None, Some(matches), None, None]);
        }
    }

    #[test]
    fn any_departure_withholds_the_published_numbers() {
        type Departure = fn(&mut Vec<Used>, &mut Protocol, &mut Vec<String>);
        let departures: [(Departure, &str); 6] = [
            (|clips, _, _| drop(clips.pop()), "only 76 of its 77"),
            (|clips, _, _| clips.extend(release().pop()), "1 other clip"),
            (|clips, _, _| clips[3].frames -= 1, "496671 frames"),
            (|clips, _, _| clips[0].is_test = true, "subject 5"),
            (|_, protocol, _| protocol.test_window = 56, "windows"),
            (|_, _, changes| changes.push("`clean` ran".into()), "`clean`"),
        ];
        for (depart, expected) in departures {
            let (mut clips, mut protocol, mut changes) = (release(), preset(), Vec::new());
            depart(&mut clips, &mut protocol, &mut changes);
            let lafan1 = Lafan1::compare(&clips, &protocol, changes, &[]);
            let [reason] = &lafan1.not_comparable[..] else { panic!("{lafan1:?}") };
            assert!(reason.contains(expected) && lafan1.published.is_empty(), "{reason}");
        }
    }
}
