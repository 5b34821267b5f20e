//! Clips, protocol and statistics, checked to fit one another.

use super::window::root_axis;
use super::{Facing, Protocol, Statistics, Training, Window};
use crate::eval::summary::Tally;
use crate::math::Vec3;
use crate::motion::{Clip, Error, Note, Result, Role, Side};

/// The sine of 45 degrees. Hips whose Y axis keeps nearer to the trunk have it up, not forward.
const ACROSS_TRUNK: f64 = 0.7;
/// Frame rates that differ by a smaller share differ by a header's rounding.
const SAME_RATE: f64 = 0.01;
/// Deviations that differ by a smaller share differ by the rounding of float32 sums.
const SAME_DEVIATION: f64 = 1e-3;

/// Has at least one test window, and all of its clips have the same joints.
pub(crate) struct Benchmark {
    /// With its facing rule settled.
    pub(crate) protocol: Protocol,
    pub(crate) train: Vec<Clip>,
    pub(crate) test: Vec<Clip>,
    pub(crate) statistics: Statistics,
    pub(crate) notes: Vec<Note>,
}

impl Benchmark {
    /// Without `statistics`, they come from the training windows.
    pub(crate) fn new(
        protocol: Protocol,
        mut train: Vec<Clip>,
        mut test: Vec<Clip>,
        statistics: Option<Statistics>,
    ) -> Result<Self> {
        let (mut protocol, mut notes) = (protocol.checked()?, Vec::new());
        keep_long_enough(&mut test, protocol.test_window, &mut notes)?;
        keep_one_skeleton(&mut train, &test, &mut notes)?;
        let clips = || train.iter().chain(&test);
        protocol.facing = settle_facing(protocol.facing, &test[0], clips(), &mut notes)?;
        notes.extend(mixed_rates(&test[0], clips()));
        let training = Training { clips: &train, protocol: &protocol };
        let statistics = statistics.or_else(|| Statistics::of(&training)).ok_or_else(|| {
            let message = format!(
                "L2P needs statistics, but no training clip with the test clips' joints is longer \
                 than {} frames; change --train, --test or --train-window, or give --stats",
                protocol.train_window
            );
            Error::new("inbetween.no_training", message)
        })?;
        let mut benchmark = Self { protocol, train, test, statistics, notes };
        benchmark
            .notes
            .extend([benchmark.check_statistics()?, benchmark.unturned()].into_iter().flatten());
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

    /// Whether the training windows give the deviations that are in use.
    pub(crate) fn has_own_statistics(&self) -> bool {
        Statistics::of(&self.training()).is_some_and(|own| {
            let mut pairs = own.deviation.iter().zip(&self.statistics.deviation);
            pairs.all(|(own, used)| (own - used).abs() <= SAME_DEVIATION * own)
        })
    }

    pub(super) fn weights(&self) -> Vec<f64> {
        self.statistics.weights(self.test[0].body.leg_length)
    }

    fn check_statistics(&self) -> Result<Option<Note>> {
        let (weights, skeleton) = (self.weights(), self.test[0].skeleton());
        let unfit = |message: String| Err(Error::new("inbetween.bad_stats", message));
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
            Note::new("inbetween.zero_deviation", message)
        }))
    }

    fn unturned(&self) -> Option<Note> {
        let windows = self.training().windows().chain(self.test_windows());
        let mut unturned = windows.filter(|window| !window.has_heading());
        let Window { clip, start, .. } = unturned.next()?;
        let message = format!(
            "{} window(s) face straight up or down and were not turned, first {} at frame {start}",
            1 + unturned.count(),
            clip.id
        );
        Some(Note::new("inbetween.no_heading", message))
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
        return Err(Error::new("inbetween.no_windows", message));
    }
    notes.extend(left_out("inbetween.short_clips", &short, "test clip(s) too short for a window"));
    Ok(())
}

fn keep_one_skeleton(train: &mut Vec<Clip>, test: &[Clip], notes: &mut Vec<Note>) -> Result<()> {
    let model = &test[0];
    let differs =
        |clip: &Clip| !(clip.names().eq(model.names()) && clip.parents().eq(model.parents()));
    if let Some(other) = test.iter().find(|clip| differs(clip)) {
        let message = format!(
            "the test clips {} and {} have different joints; choose one skeleton's with --test",
            model.id, other.id
        );
        return Err(Error::new("inbetween.mixed_skeletons", message));
    }
    let others: Vec<Clip> = train.extract_if(.., |clip| differs(clip)).collect();
    notes.extend(left_out(
        "inbetween.other_skeleton",
        &others,
        "training clip(s) with other joints",
    ));
    Ok(())
}

fn left_out(code: &'static str, clips: &[Clip], what: &str) -> Option<Note> {
    Some(Note::new(code, format!("left out {} {what}, first {}", clips.len(), clips.first()?.id)))
}

fn settle_facing<'a>(
    asked: Facing,
    model: &Clip,
    clips: impl Iterator<Item = &'a Clip>,
    notes: &mut Vec<Note>,
) -> Result<Facing> {
    let sines = clips.flat_map(|clip| (0..clip.frames()).map(|frame| across_trunk(clip, frame)));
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
            return Err(Error::new("inbetween.no_facing", message));
        }
        Facing::Anatomical | Facing::None => return Ok(asked),
    };
    let message = format!("the hips' Y axis is upright, not forward as in LAFAN1, so {outcome}");
    notes.push(Note::new("inbetween.facing", message));
    Ok(facing)
}

/// The sine between the hips' Y axis and the trunk. The vertical stands in only where there is no
/// trunk, since it would misjudge clips of crawling.
fn across_trunk(clip: &Clip, frame: usize) -> Tally {
    let (at, body) = (clip.positions_at(frame), &clip.body);
    let top = [Role::Neck, Role::Head, Role::Chest].into_iter().find_map(|role| body.joint(role));
    let trunk = top.and_then(|top| (at[top] - at[body.hips]).try_normalize(0.0));
    Tally::one(root_axis(clip, frame).cross(&trunk.unwrap_or_else(Vec3::y)).norm().into())
}

fn mixed_rates<'a>(model: &Clip, mut clips: impl Iterator<Item = &'a Clip>) -> Option<Note> {
    let other = clips.find(|clip| (clip.fps() / model.fps() - 1.0).abs() > SAME_RATE)?;
    let [first, second] =
        [model, other].map(|clip| format!("{} has {:.1} fps", clip.id, clip.fps()));
    let message = format!("gaps count frames, but {first} and {second}; resample them in a recipe");
    Some(Note::new("inbetween.mixed_rates", message))
}
