//! The CSV of Unitree and BeyondMimic: the root's `x y z qx qy qz qw`, and then each joint.

use super::{Played, bad_motion, motion, named_robot};
use crate::base::{Code, Note, Result};
use crate::formats::encoding::decode;
use crate::formats::{Context, SideFile, Written};
use crate::math::{Quat, Vec3, from_wxyz};
use crate::motion::{Clip, Dof, QuaternionOrder, RawClip};

/// Frames a second. The file does not state its rate, and trainers assume this one.
const USUAL_FPS: f64 = 30.0;
const ROOT_COLUMNS: [&str; 7] = ["x", "y", "z", "qx", "qy", "qz", "qw"];
/// Rows in which the first numbers are looked for: more than any title takes.
const HEADER_ROWS: usize = 30;
/// How far from 1 the length of the root's quaternion may be.
const UNIT_TOLERANCE: f32 = 0.05;
/// Radians past a range that only degrees explain.
const DEGREES: f32 = 7.0;

pub(in crate::formats) fn write(clip: &Clip) -> Result<Written> {
    let Played { mechanism, roots, angles } = Played::of(clip)?;
    let mut bytes = Vec::with_capacity(10 * (angles.len() + ROOT_COLUMNS.len() * roots.len()));
    for ((at, turn), angles) in roots.iter().zip(angles.chunks_exact(mechanism.dofs.len())) {
        at.iter().chain(&turn.coords).chain(angles).for_each(|&value| push_cell(&mut bytes, value));
        bytes.pop();
        bytes.push(b'\n');
    }
    let names = ROOT_COLUMNS.into_iter().chain(mechanism.dofs.iter().map(|dof| dof.name.as_str()));
    let columns =
        serde_json::to_vec_pretty(&Vec::from_iter(names)).expect("plain data has a JSON form");
    let note = ((clip.fps() - USUAL_FPS).abs() > 0.01).then(|| {
        let message = format!("the CSV has {:.4} rows a second and cannot say so, but trainers assume {USUAL_FPS}; pass --rate {USUAL_FPS}", clip.fps() as f32);
        Note::new(Code::RobotOtherRate, message.replace(".0000", ""))
    });
    Ok(Written {
        bytes,
        side_files: vec![SideFile { name: "columns.json".to_owned(), bytes: columns }],
        notes: Vec::from_iter(note),
    })
}

/// Six decimals and a comma. The general formatter would take a quarter of a whole run.
fn push_cell(bytes: &mut Vec<u8>, value: f32) {
    let mut millionths = (f64::from(value.abs()) * 1e6 + 0.5) as u64;
    if value < 0.0 && millionths > 0 {
        bytes.push(b'-');
    }
    let (mut text, mut start) = ([b','; 24], 23);
    while millionths > 0 || start > 15 {
        start -= 1;
        if start == 16 {
            text[start] = b'.';
        } else {
            (text[start], millionths) = (b'0' + (millionths % 10) as u8, millionths / 10);
        }
    }
    bytes.extend_from_slice(&text[start..]);
}

pub(in crate::formats) fn read(bytes: &[u8], context: &Context) -> Result<Vec<RawClip>> {
    let robot = named_robot(context, "a CSV of joint angles")?;
    let (text, dofs) = (decode(bytes).0, &robot.mechanism.dofs);
    let lines = (1..).zip(text.split_inclusive('\n').flat_map(|line| line.trim_end().split('\r')));
    let mut lines =
        lines.filter(|(_, line)| !line.trim_matches([',', ';', '\t', ' ']).is_empty()).peekable();
    let mut header = None;
    for _ in 0..HEADER_ROWS {
        let is_text = |(_, line): &(usize, &str)| {
            cells(line, separator(line)).take(2).filter_map(number).count() < 2
        };
        header = lines.next_if(is_text).or(header);
    }
    let &(first_line, first) =
        lines.peek().ok_or_else(|| bad_motion("it has no row of numbers"))?;
    let (between, width) = (separator(first), cells(first, separator(first)).count());
    let names = header.map(|(line, text)| (line, Vec::from_iter(cells(text, separator(text)))));
    let mut layout = match names.filter(|(_, names)| names.len() == width) {
        Some((line, names)) => Layout::named(&names, dofs).map_err(|error| error.at_line(line))?,
        None => Layout::plain(width, dofs.len()).map_err(|error| error.at_line(first_line))?,
    };
    layout.order = context.overrides.quaternion_order.unwrap_or(layout.order);

    let (mut roots, mut angles, mut row) = (Vec::new(), Vec::new(), Vec::new());
    for (line, text) in lines {
        context.limits.check_clip(robot.skeleton.len(), roots.len() as u64 + 1)?;
        row.clear();
        for cell in cells(text, between) {
            row.push(number(cell).ok_or_else(|| {
                bad_motion(format!("{cell:.40?} is not a finite number")).at_line(line)
            })?);
        }
        if row.len() != width {
            return Err(bad_motion(format!(
                "this row has {} values, but the first has {width}",
                row.len()
            ))
            .at_line(line));
        }
        roots.push(layout.root(&row).map_err(|error| error.at_line(line))?);
        for (dof, &column) in dofs.iter().zip(&layout.joints) {
            if dof.excess(row[column]) > DEGREES {
                return Err(bad_motion(format!(
                    "{:?} is {}, far past its range; angles must be in radians",
                    dof.name, row[column]
                ))
                .at_line(line));
            }
            angles.push(row[column]);
        }
    }
    let mut raw = motion(&robot, &roots, angles, context.overrides.fps.unwrap_or(USUAL_FPS));
    if context.overrides.fps.is_none() {
        raw.notes.push(Note::new(
            Code::RobotRateAssumed,
            format!("took {USUAL_FPS} fps, as a CSV states no rate; if that is wrong, give `fps`"),
        ));
    }
    Ok(vec![raw])
}

/// A semicolon or a tab goes first, since the numbers between those may have a decimal comma.
fn separator(line: &str) -> char {
    [';', '\t', ',', '|'].into_iter().find(|&mark| line.contains(mark)).unwrap_or(' ')
}

fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let cells =
        line.trim_end_matches(separator).split(separator).map(|cell| cell.trim().trim_matches('"'));
    cells.filter(move |cell| separator != ' ' || !cell.is_empty())
}

fn number(cell: &str) -> Option<f32> {
    let value = fast_float2::parse(cell).or_else(|_| fast_float2::parse(cell.replace(',', ".")));
    value.ok().filter(|value: &f32| value.is_finite())
}

/// Which column holds what.
struct Layout {
    /// The first of the root's seven.
    root: usize,
    order: QuaternionOrder,
    joints: Vec<usize>,
}

impl Layout {
    fn plain(width: usize, joints: usize) -> Result<Self> {
        let root = ROOT_COLUMNS.len();
        if width != root + joints {
            let message = format!(
                "a row has {width} values, but this robot needs {}: {root} for its root and {joints} for its joints; check that it is the right model",
                root + joints
            );
            return Err(bad_motion(message));
        }
        Ok(Self { root: 0, order: QuaternionOrder::Xyzw, joints: (root..width).collect() })
    }

    /// A header that names no joint, such as one of numbers, says nothing of their order.
    fn named(names: &[&str], dofs: &[Dof]) -> Result<Self> {
        let key = |name: &str| {
            name.to_lowercase()
                .replace("joint", "")
                .replace("dof", "")
                .replace(|own: char| !own.is_alphanumeric(), "")
        };
        let keys = Vec::from_iter(names.iter().map(|name| key(name)));
        let found = Vec::from_iter(
            dofs.iter().map(|dof| keys.iter().position(|own| *own == key(&dof.name))),
        );
        let root = keys
            .iter()
            .take_while(|own| {
                ["", "frame", "time", "t", "index", "timestamp"].contains(&own.as_str())
            })
            .count();
        let is_w_first = keys.get(root + 3).is_some_and(|own| own.ends_with('w'));
        let order = if is_w_first { QuaternionOrder::Wxyz } else { QuaternionOrder::Xyzw };
        if found.iter().all(Option::is_none) {
            let plain = Self::plain(names.len() - root, dofs.len())?;
            return Ok(Self {
                root,
                order,
                joints: plain.joints.iter().map(|column| column + root).collect(),
            });
        }
        let column = |(dof, found): (&Dof, &Option<usize>)| {
            found.filter(|&column| column >= root + ROOT_COLUMNS.len()).ok_or_else(|| {
                bad_motion(format!("the header has no column for {:?} after the root's seven; check that it is the right model", dof.name))
            })
        };
        Ok(Self {
            root,
            order,
            joints: dofs.iter().zip(&found).map(column).collect::<Result<_>>()?,
        })
    }

    fn root(&self, row: &[f32]) -> Result<(Vec3, Quat)> {
        let [a, b, c, d] = [3, 4, 5, 6].map(|column| row[self.root + column]);
        let turn = from_wxyz(if self.order == QuaternionOrder::Wxyz {
            [a, b, c, d]
        } else {
            [d, a, b, c]
        });
        if (turn.coords.norm() - 1.0).abs() > UNIT_TOLERANCE {
            return Err(bad_motion(
                "the four values after the root's position are no unit quaternion",
            ));
        }
        Ok((
            Vec3::from_column_slice(&row[self.root..self.root + 3]),
            Quat::new_normalize(turn.into_inner()),
        ))
    }
}

#[test]
fn cells_are_those_of_the_general_formatter() {
    for value in [0.0, 1.0, -0.25, 0.000_000_6, -1e-6, 123.456_79, -9_876.543, 0.999_999_9] {
        let mut bytes = Vec::new();
        push_cell(&mut bytes, value);
        assert_eq!(String::from_utf8(bytes).unwrap(), format!("{value:.6},"));
    }
}
