//! Where everything in a strip is drawn, in pixels with y down.

use serde::Serialize;

use super::pose::{Cell, Pose};
use crate::math::Vec3;
use crate::motion::Side;
use crate::report::plot::round_step;

/// Pixels that the largest pose spans, across or upright.
const POSE_PX: f32 = 150.0;
/// The most pixels that a cell may span, which binds for a climb or a body far above the floor.
const CELL_PX: f32 = 450.0;
/// Pixels between cells and around the picture.
const GAP_PX: f32 = 12.0;
/// Pixels for a line of text.
const LINE_PX: f32 = 20.0;
/// Pixels for a letter of the template's font, on the wide side. Only a renderer can measure text.
const LETTER_PX: f32 = 8.0;
/// The least length of the scale bar in pixels. Rounding makes it up to 2.5 times as long.
const RULER_PX: f32 = 40.0;
/// The least width of a cell and of the picture in pixels: a time label, and the key.
const LEAST_PX: [f32; 2] = [56.0, 330.0];

#[derive(Serialize)]
pub(super) struct Sheet {
    size: [f32; 2],
    margin: f32,
    overlay: bool,
    rows: Vec<Row>,
    key_y: f32,
    has_contacts: bool,
    has_sides: bool,
    ruler_m: f32,
    ruler_px: f32,
}

#[derive(Serialize)]
struct Row {
    /// Each with its baseline.
    names: Vec<(String, f32)>,
    floor_y: f32,
    times_y: f32,
    cells: Vec<DrawnCell>,
}

#[derive(Serialize)]
struct DrawnCell {
    x: f32,
    time: String,
    /// Furthest first.
    shapes: Vec<Shape>,
}

#[derive(Serialize)]
struct Shape {
    clip: usize,
    side: Option<Side>,
    #[serde(flatten)]
    form: Form,
    #[serde(skip)]
    nearness: f32,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Bone([[f32; 2]; 2]),
    Head([f32; 2], f32),
    Contact([f32; 2]),
}

impl Sheet {
    pub(super) fn of(rows: &[Vec<Cell>], overlay: bool) -> Self {
        let all = || rows.iter().flatten().flat_map(|cell| &cell.poses);
        let span = |[low, high]: [Vec3; 2]| (high - low).xy().max();
        let largest = all().map(|pose| span(bounds([pose]))).fold(f32::EPSILON, f32::max);
        let [low, high] = bounds(all());
        let reach = (high.x - low.x).max(high.y.max(0.0) - low.y.min(0.0));
        let scale = (POSE_PX / largest).min(CELL_PX / reach);
        let cell_px = ((high.x - low.x) * scale + GAP_PX).max(LEAST_PX[0]);
        let first_x = GAP_PX + (cell_px - (high.x + low.x) * scale) / 2.0;

        let (mut drawn, mut y, mut width) = (Vec::new(), 0.0, LEAST_PX[1]);
        for cells in rows {
            let mut names = Vec::new();
            for pose in &cells[0].poses {
                let name = xml_text(pose.subject.clip.id());
                width = width.max(name.chars().count() as f32 * LETTER_PX);
                y += LINE_PX;
                names.push((name, y));
            }
            let [low, high] = bounds(cells.iter().flat_map(|cell| &cell.poses));
            let floor_y = y + GAP_PX + high.y.max(0.0) * scale;
            y = floor_y - low.y.min(0.0) * scale + LINE_PX;
            width = width.max(cells.len() as f32 * cell_px);
            // With two decimals, frames this close would seem unevenly spaced or share a label.
            let decimals = if cells.get(1).is_some_and(|next| next.time_s - cells[0].time_s < 0.02)
            {
                3
            } else {
                2
            };
            let cells = cells.iter().enumerate().map(|(column, cell)| {
                let x = first_x + column as f32 * cell_px;
                let place = |at: Vec3| [x + at.x * scale, floor_y - at.y * scale];
                let mut shapes: Vec<_> =
                    cell.poses.iter().flat_map(|pose| pose.shapes(place, scale)).collect();
                shapes.sort_by(|a, b| a.nearness.total_cmp(&b.nearness));
                DrawnCell { x, time: format!("{:.decimals$} s", cell.time_s), shapes }
            });
            drawn.push(Row { names, floor_y, times_y: y, cells: cells.collect() });
            y += GAP_PX / 2.0;
        }
        let ruler_m = round_step(f64::from(RULER_PX / scale)) as f32;
        Self {
            size: [(width + 2.0 * GAP_PX).ceil(), (y + LINE_PX + GAP_PX).ceil()],
            margin: GAP_PX,
            overlay,
            rows: drawn,
            key_y: y + LINE_PX,
            has_contacts: all().any(|pose| pose.contacts().next().is_some()),
            has_sides: all().any(|pose| pose.subject.figure.0.iter().any(|at| at.side.is_some())),
            ruler_m,
            ruler_px: ruler_m * scale,
        }
    }
}

impl Pose<'_> {
    fn shapes(&self, place: impl Fn(Vec3) -> [f32; 2], scale: f32) -> Vec<Shape> {
        let (points, clip) = (&self.subject.figure.0, self.subject.number);
        let shape = |side, nearness, form| Shape { clip, side, form, nearness };
        let bones = points.iter().zip(&self.points).filter_map(|(point, &to)| {
            let from = self.points[point.parent?];
            let form = Form::Bone([from, to].map(&place));
            (from != to).then(|| shape(point.side, (from.z + to.z) / 2.0, form))
        });
        let head = self.head().map(|(at, r)| shape(None, at.z, Form::Head(place(at), r * scale)));
        let contacts = self.contacts().map(|point| {
            shape(points[point].side, f32::INFINITY, Form::Contact(place(self.points[point])))
        });
        bones.chain(head).chain(contacts).collect()
    }
}

/// The lowest and highest corner of the box around all that is drawn.
fn bounds<'a>(poses: impl IntoIterator<Item = &'a Pose<'a>>) -> [Vec3; 2] {
    let points = poses.into_iter().flat_map(|pose| {
        let head = pose.head().map(|(at, radius)| [-radius, radius].map(|by| at.add_scalar(by)));
        pose.points.iter().copied().chain(head.into_iter().flatten())
    });
    let boxes = points.map(|at| [at, at]);
    boxes.reduce(|[low, high], [at, _]| [low.inf(&at), high.sup(&at)]).unwrap_or_default()
}

/// XML has no way to write most control characters, not even as references.
fn xml_text(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_control() || "\u{fffe}\u{ffff}".contains(letter),
        "\u{fffd}",
    )
}
