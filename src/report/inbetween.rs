//! The page of the in-betweening benchmark.

use serde::Serialize;
use serde_json::{Value, json};

use super::actions::Actions;
use super::figure::Joints;
use super::page::render;
use super::playback::{Mark, Show, Track};
use super::plot::{Plot, Point, Scale, Series};
use super::scores::{L2P, SHOWN, Shown, beside_published, label, legend, rows};
use crate::base::{Note, counted};
use crate::eval::inbetween::{Benchmark, Lafan1, MethodReport, Window, Worst};
use crate::eval::summary::FEWEST_CLIPS;
use crate::math::Vec3;

/// For each method and gap.
const WINDOWS_SHOWN: usize = 3;
/// For all the motion on the page.
const MOTION_BYTES: usize = 5_000_000;

pub(crate) struct InbetweenPage<'a> {
    pub(crate) benchmark: &'a Benchmark,
    pub(crate) methods: &'a [MethodReport],
    pub(crate) lafan1: &'a Lafan1,
    pub(crate) notes: &'a [Note],
    /// A table of all that was asked for.
    pub(crate) settings: Value,
}

/// One of a method's worst windows at one gap.
#[derive(Clone, Serialize)]
struct Pick {
    l2p: String,
    place: String,
    /// `None` if the page has no room to play it.
    show: Option<usize>,
}

impl InbetweenPage<'_> {
    pub(crate) fn render(&self) -> String {
        let Self { benchmark, methods, lafan1, .. } = *self;
        let windows = Vec::from_iter(benchmark.test_windows());
        let sample = counted(windows.len() as u64, "window");
        let (shows, picks) = self.worst(&windows);
        let context = json!({
            "windows": windows.len(),
            "test_takes": benchmark.test_takes(),
            "test_clips": benchmark.test.len(),
            "train_windows": benchmark.train_windows,
            "train_clips": benchmark.train_clips,
            "fewest_clips": FEWEST_CLIPS,
            "gaps": benchmark.protocol.gaps,
            "fps": benchmark.test[0].fps(),
            "methods": Vec::from_iter(methods.iter().map(label)),
            "plots": SHOWN[..3].iter().map(|&shown| self.plot(shown, &sample)).collect::<Vec<_>>(),
            "blocks": Vec::from_iter(SHOWN.into_iter().filter_map(|shown| self.block(shown))),
            "legend": legend(methods, lafan1, windows.len()),
            "published": beside_published(lafan1),
            "actions": Actions::default().with_notes(self.notes).for_page(),
            "settings": self.settings.as_object().map(Vec::from_iter),
            "picks": picks,
            "shows": shows,
        });
        render("inbetween.html", &context)
    }

    fn plot(&self, Shown(metric, title, ..): Shown, sample: &str) -> Plot {
        let series = |method: &MethodReport| {
            let point = |&gap: &usize| {
                let interval = method.intervals.get(metric, gap);
                let band = interval.map(|ends| [ends.low.into(), ends.high.into()]);
                Some(Point { x: gap as f64, y: *method.means.get(metric, gap)?, band })
            };
            let points = self.benchmark.protocol.gaps.iter().filter_map(point).collect();
            Series { name: label(method), dashed: method.frames_past_target > 0, points }
        };
        let series = Vec::from_iter(self.methods.iter().map(series));
        let [x, y] = [("gap, frames", Scale::Whole), ("mean error, no unit", Scale::Linear)];
        Plot::lines(title, sample, x, y, &series)
    }

    /// The table's rows for one metric, if any method has it.
    fn block(&self, shown: Shown) -> Option<Value> {
        let (Shown(metric, title, ..), gaps) = (shown, &self.benchmark.protocol.gaps);
        let mut lines = Vec::new();
        for (index, (name, means)) in rows(self.methods, self.lafan1).into_iter().enumerate() {
            let cell = |&gap: &usize| {
                let ends = self.methods.get(index).and_then(|ours| ours.intervals.get(metric, gap));
                let ends = ends.map(|at| [at.low, at.high].map(|end| shown.cell(Some(end.into()))));
                (shown.cell(means.get(metric, gap).copied()), ends)
            };
            if gaps.iter().any(|&gap| means.get(metric, gap).is_some()) {
                lines.push((name, Vec::from_iter(gaps.iter().map(cell))));
            }
        }
        (!lines.is_empty()).then(|| json!({ "title": title, "rows": lines }))
    }

    /// The picks are by method and then by gap. The size budget goes first to the worst windows, the
    /// longest gaps and the last methods, which are the user's.
    fn worst(&self, windows: &[Window]) -> (Vec<Show>, Vec<Vec<Vec<Pick>>>) {
        let gaps = &self.benchmark.protocol.gaps;
        let mut picks = vec![vec![Vec::new(); gaps.len()]; self.methods.len()];
        let (mut shows, mut bytes) = (Vec::new(), 0);
        for rank in 0..WINDOWS_SHOWN {
            for (column, gap) in gaps.iter().enumerate().rev() {
                for (method, row) in self.methods.iter().zip(&mut picks).rev() {
                    let Some(worst) = method.worst.get(gap).and_then(|all| all.get(rank)) else {
                        continue;
                    };
                    let show = (bytes < MOTION_BYTES)
                        .then(|| self.show(method, *gap, worst, &windows[worst.window]));
                    bytes += show.as_ref().map_or(0, Show::bytes);
                    let show = show.filter(|_| bytes < MOTION_BYTES);
                    let (l2p, index) = (L2P.cell(Some(worst.l2p)), shows.len());
                    let pick =
                        Pick { l2p, place: place(worst), show: show.as_ref().map(|_| index) };
                    row[column].push(pick);
                    shows.extend(show);
                }
            }
        }
        (shows, picks)
    }

    /// From the first frame of context to the target, as the joints that were scored.
    fn show(&self, method: &MethodReport, gap: usize, worst: &Worst, window: &Window) -> Show {
        let (clip, context) = (window.clip, self.benchmark.protocol.context);
        let (names, parents) = (Vec::from_iter(clip.names()), Vec::from_iter(clip.parents()));
        let truth = Vec::from_iter((0..=context + gap).flat_map(|at| window.positions_at(at)));
        let mut predicted = truth.clone();
        predicted[context * names.len()..][..worst.positions.len()]
            .copy_from_slice(&worst.positions);
        let track = |name: &str, positions: &[Vec3]| {
            let joints = Joints { names: &names, parents: &parents, positions };
            let mut track = Track::bare(name, joints, clip.fps());
            track.first = window.start;
            track
        };
        let (name, l2p) = (label(method), L2P.cell(Some(worst.l2p)));
        let [start_s, end_s] = [context, context + gap].map(|frame| frame as f64 / clip.fps());
        Show {
            title: format!("{name}, gap {gap}: L2P {l2p}"),
            caption: place(worst),
            tracks: vec![track("truth", &truth), track(&name, &predicted)],
            overlay: true,
            marks: vec![Mark { label: "gap".to_owned(), start_s, end_s }],
            ..Show::default()
        }
    }
}

fn place(worst: &Worst) -> String {
    format!("{}, from frame {}", worst.clip_id, worst.start)
}
