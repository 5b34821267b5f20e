//! Clips, protocol and statistics, checked to fit one another.

use std::collections::BTreeSet;

use super::outline::joints_of;
use super::statistics::accumulate;
use super::{Facing, Outline, Protocol, Statistics, Training, Window};
use crate::base::{Code, Error, Note, Result};
use crate::eval::summary::Tally;
use crate::math::Moments;
use crate::motion::{Clip, Role, Side, take_of};

/// The sine of 45 degrees. A hips' Y axis closer than this to the trunk points up, not forward.
const ACROSS_TRUNK: f64 = 0.7;
/// Frame rates that differ by a smaller share differ by a header's rounding.
const SAME_RATE: f64 = 0.01;

/// Has at least one test window, and all of its clips have the same joints.
pub(crate) struct Benchmark {
    /// With its facing rule settled.
    pub(crate) protocol: Protocol,
    /// Empty unless they were to be kept.
    pub(crate) train: Vec<Clip>,
    pub(crate) train_clips: usize,
    pub(crate) train_windows: usize,
    pub(crate) test: Vec<Clip>,
    pub(crate) statistics: Statistics,
    /// Whether the training windows give the deviations that are in use.
    pub(crate) has_own_statistics: bool,
    pub(crate) notes: Vec<Note>,
}

/// Hands over some clips at a time.
type Read<'a> = &'a dyn Fn(&mut dyn FnMut(Vec<Clip>)) -> Result<()>;

/// Clips that need not all be in memory at once.
pub(crate) struct TrainingClips<'a> {
    pub(crate) outlines: Vec<Outline>,
    pub(crate) read: Read<'a>,
    /// Whether more than their statistics is needed.
    pub(crate) kept: bool,
}

impl Benchmark {
    /// The distinct recordings among the test clips, which intervals resample.
    pub(crate) fn test_takes(&self) -> usize {
        BTreeSet::from_iter(self.test.iter().map(|clip| take_of(&clip.id))).len()
    }

    /// Without `statistics`, they come from the training windows.
    pub(crate) fn new(
        protocol: Protocol,
        mut train: TrainingClips,
        mut test: Vec<Clip>,
        statistics: Option<Statistics>,
    ) -> Result<Self> {
        let (mut protocol, mut notes) = (protocol.checked()?, Vec::new());
        keep_long_enough(&mut test, protocol.test_window, &mut notes)?;
        let tested = Vec::from_iter(test.iter().map(Outline::of));
        keep_one_skeleton(&mut train.outlines, &tested, &mut notes)?;
        let outlines = || train.outlines.iter().chain(&tested);
        protocol.facing = choose_facing(protocol.facing, &test[0], outlines(), &mut notes)?;
        notes.extend(mixed_rates(&tested[0], outlines()));

        let (mut moments, mut census, mut kept) = (Moments::default(), Census::default(), vec![]);
        let mut frames = Vec::new();
        (train.read)(&mut |mut clips| {
            clips.retain(|clip| joints_of(clip) == tested[0].joints);
            let training = Training { clips: &clips, protocol: &protocol };
            accumulate(&mut moments, training);
            census.add(training.windows());
            frames.extend(clips.iter().map(Clip::frames));
            kept.extend(clips.into_iter().filter(|_| train.kept));
        })?;
        if !train.outlines.iter().map(|outline| outline.frames).eq(frames) {
            let message = "a training file changed while it was being read; run again";
            return Err(Error::new(Code::InputChanged, message));
        }

        let own = Statistics::of(&moments);
        let statistics = statistics.or_else(|| own.clone()).ok_or_else(|| {
            let message = format!(
                "L2P needs statistics, but no training clip with the test clips' joints is longer \
                 than {} frames; change --train, --test or --train-window, or give --stats",
                protocol.train_window
            );
            Error::new(Code::InbetweenNoTraining, message)
        })?;
        let mut benchmark = Self {
            protocol,
            train: kept,
            train_clips: train.outlines.len(),
            train_windows: census.windows,
            test,
            has_own_statistics: own.is_some_and(|own| own.agree_with(&statistics)),
            statistics,
            notes,
        };
        census.add(benchmark.test_windows());
        benchmark
            .notes
            .extend([benchmark.check_statistics()?, census.note()].into_iter().flatten());
        Ok(benchmark)
    }

    pub(crate) fn training(&self) -> Training<'_> {
        Training { clips: &self.train, protocol: &self.protocol }
    }

    /// Clip by clip, in order of first frame.
    pub(crate) fn test_windows(&self) -> impl Iterator<Item = Window<'_>> {
        let Protocol { test_window, test_stride, .. } = self.protocol;
        self.test
            .iter()
            .flat_map(move |clip| Window::all(clip, test_window, test_stride, &self.protocol))
    }

    pub(super) fn weights(&self) -> Vec<f64> {
        self.statistics.weights(self.test[0].body.leg_length)
    }

    fn check_statistics(&self) -> Result<Option<Note>> {
        let (weights, skeleton) = (self.weights(), self.test[0].skeleton());
        let unfit = |message: String| Err(Error::new(Code::InbetweenBadStats, message));
        if weights.len() != 3 * skeleton.len() {
            let (values, joints) = (weights.len(), skeleton.len());
            return unfit(format!(
                "the statistics have {values} values, not 3 for each of {joints} joints"
            ));
        }
        let still: Vec<usize> = (0..weights.len()).filter(|&at| weights[at] == 0.0).collect();
        if still.len() == weights.len() {
            return unfit(
                "every deviation is 0, so L2P has no scale; train on clips that move".into(),
            );
        }
        Ok(still.first().map(|first| {
            let (joint, axis) = (&skeleton[first / 3].name, ["x", "y", "z"][first % 3]);
            let message = format!(
                "L2P leaves out {} coordinate(s) whose deviation is 0, first {axis} of {joint:?}",
                still.len()
            );
            Note::new(Code::InbetweenZeroDeviation, message)
        }))
    }
}

/// Counts windows, and those that have no heading to be turned by.
#[derive(Default)]
struct Census {
    windows: usize,
    unturned: usize,
    first_unturned: Option<String>,
}

impl Census {
    fn add<'a>(&mut self, windows: impl Iterator<Item = Window<'a>>) {
        for window in windows {
            self.windows += 1;
            if !window.has_heading() {
                self.unturned += 1;
                let place = || format!("{} at frame {}", window.clip.id, window.start);
                self.first_unturned.get_or_insert_with(place);
            }
        }
    }

    fn note(self) -> Option<Note> {
        let message = format!(
            "{} window(s) face straight up or down and were not turned, first {}",
            self.unturned, self.first_unturned?
        );
        Some(Note::new(Code::InbetweenNoHeading, message))
    }
}

fn keep_long_enough(test: &mut Vec<Clip>, window: usize, notes: &mut Vec<Note>) -> Result<()> {
    let short: Vec<Clip> = test.extract_if(.., |clip| clip.frames() <= window).collect();
    if test.is_empty() {
        let longest = short.iter().map(Clip::frames).max().unwrap_or(0);
        let message = format!(
            "a test clip must be longer than the window of {window} frames, but the longest has \
             {longest}; lower --test-window and --gaps"
        );
        return Err(Error::new(Code::InbetweenNoWindows, message));
    }
    let ids = short.iter().map(Clip::id);
    notes.extend(left_out(Code::InbetweenShortClips, ids, "test clip(s) too short for a window"));
    Ok(())
}

fn keep_one_skeleton(
    train: &mut Vec<Outline>,
    test: &[Outline],
    notes: &mut Vec<Note>,
) -> Result<()> {
    let model = &test[0];
    let differs = |clip: &Outline| clip.joints != model.joints;
    if let Some(other) = test.iter().find(|clip| differs(clip)) {
        let message = format!(
            "the test clips {} and {} have different joints; choose one skeleton's with --test",
            model.id, other.id
        );
        return Err(Error::new(Code::InbetweenMixedSkeletons, message));
    }
    let others: Vec<Outline> = train.extract_if(.., |clip| differs(clip)).collect();
    notes.extend(left_out(
        Code::InbetweenOtherSkeleton,
        others.iter().map(|clip| clip.id.as_str()),
        "training clip(s) with other joints",
    ));
    Ok(())
}

fn left_out<'a>(code: Code, mut ids: impl Iterator<Item = &'a str>, what: &str) -> Option<Note> {
    let first = ids.next()?;
    Some(Note::new(code, format!("left out {} {what}, first {first}", 1 + ids.count())))
}

fn choose_facing<'a>(
    asked: Facing,
    model: &Clip,
    clips: impl Iterator<Item = &'a Outline>,
    notes: &mut Vec<Note>,
) -> Result<Facing> {
    let sines = clips.map(|clip| clip.across_trunk);
    let is_forward = sines.sum::<Tally>().mean() >= Some(ACROSS_TRUNK);
    let has_hips = Side::BOTH.iter().all(|&side| model.body.joint(Role::Hip(side)).is_some());
    let (facing, outcome) = match asked {
        Facing::Auto | Facing::RootAxis if is_forward => return Ok(Facing::RootAxis),
        Facing::Auto if has_hips => {
            (Facing::Anatomical, "windows are turned by hips and shoulders")
        }
        Facing::Auto => (Facing::None, "with no legs to go by, windows are not turned"),
        Facing::RootAxis => (asked, "its heading is mostly noise; try --facing anatomical"),
        Facing::Anatomical if !has_hips => {
            let message = "this skeleton has no left and right hip to face by; use --facing none";
            return Err(Error::new(Code::InbetweenNoFacing, message));
        }
        Facing::Anatomical | Facing::None => return Ok(asked),
    };
    let message = format!("the hips' Y axis is upright, not forward as in LAFAN1, so {outcome}");
    notes.push(Note::new(Code::InbetweenFacing, message));
    Ok(facing)
}

fn mixed_rates<'a>(model: &Outline, mut clips: impl Iterator<Item = &'a Outline>) -> Option<Note> {
    let other = clips.find(|clip| (clip.fps / model.fps - 1.0).abs() > SAME_RATE)?;
    let [first, second] = [model, other].map(|clip| format!("{} has {:.1} fps", clip.id, clip.fps));
    let message = format!("gaps count frames, but {first} and {second}; resample them in a recipe");
    Some(Note::new(Code::InbetweenMixedRates, message))
}
