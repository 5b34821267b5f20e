//! The HIERARCHY section: joints, and what each column of a frame means.

use super::numbers;
use super::text::{Cursor, is_blank, is_line_end, quoted, starts_with};
use crate::base::{Code, Error, Note, Result};
use crate::math::{Axis, RotationOrder, Turn, Vec3};
use crate::motion::{Joint, Limits};

/// Three each of position, rotation and scale.
const MOST_CHANNELS: usize = 9;

pub(super) struct Hierarchy {
    pub(super) trees: Vec<Tree>,
    /// Of all trees together.
    pub(super) joints: usize,
    /// Values in a frame.
    pub(super) width: usize,
}

/// One ROOT and all below it. Each list has an entry for each joint.
#[derive(Default)]
pub(super) struct Tree {
    pub(super) joints: Vec<Joint>,
    pub(super) turns: Vec<Vec<Turn>>,
    pub(super) positions: Vec<Columns>,
    pub(super) scales: Vec<Columns>,
}

/// The columns that hold a vector's x, y and z.
pub(super) type Columns = [Option<usize>; 3];

/// Leaves `cursor` after the last closing brace.
pub(super) fn read(
    cursor: &mut Cursor,
    limits: &Limits,
    notes: &mut Vec<Note>,
) -> Result<Hierarchy> {
    let start = find_first_root(*cursor)?;
    let mut parser = Parser { cursor: start, limits, notes, joints: 0, width: 0 };
    let mut trees = Vec::new();
    while parser.cursor.eat("ROOT") {
        trees.push(parser.tree()?);
        parser.cursor.eat("HIERARCHY");
    }
    *cursor = parser.cursor;
    Ok(Hierarchy { trees, joints: parser.joints, width: parser.width })
}

/// Passes over a title, which may itself hold the word "hierarchy" or "root".
fn find_first_root(mut cursor: Cursor) -> Result<Cursor> {
    let start = cursor;
    let is_root = |cursor: Cursor| cursor.peek().eq_ignore_ascii_case(b"ROOT");
    let mut keyword = None;
    while let word @ [_, ..] = cursor.word() {
        if word.eq_ignore_ascii_case(b"HIERARCHY") {
            if is_root(cursor) {
                return Ok(cursor);
            }
            keyword.get_or_insert(cursor);
        }
    }
    match keyword {
        _ if is_root(start) => Ok(start),
        Some(cursor) => Err(cursor.unexpected("ROOT")),
        None => {
            let first = quoted(start.peek());
            let message = format!("this is not BVH: expected HIERARCHY, but found {first}");
            Err(Error::new(Code::BvhNoHierarchy, message))
        }
    }
}

struct Parser<'a, 'b> {
    cursor: Cursor<'a>,
    limits: &'b Limits,
    notes: &'b mut Vec<Note>,
    joints: usize,
    width: usize,
}

/// A joint whose closing brace is still to come.
struct Open {
    joint: usize,
    has_offset: bool,
    has_channels: bool,
}

impl Parser<'_, '_> {
    fn tree(&mut self) -> Result<Tree> {
        let mut tree = Tree::default();
        let mut chain = vec![self.joint(&mut tree, &[])?];
        while let Some(open) = chain.last_mut() {
            let joint = &mut tree.joints[open.joint];
            if !open.has_offset && self.cursor.eat("OFFSET") {
                open.has_offset = true;
                joint.offset = self.offset()?;
            } else if !open.has_channels && self.cursor.eat("CHANNELS") {
                open.has_channels = true;
                self.channels(&mut tree, open.joint)?;
            } else if !open.has_offset {
                return Err(self.cursor.unexpected(&format!("the OFFSET of {:?}", joint.name)));
            } else if self.cursor.eat("JOINT") {
                let child = self.joint(&mut tree, &chain)?;
                chain.push(child);
            } else if self.cursor.eat("End") {
                self.end_site(joint)?;
            } else if self.cursor.eat("}") {
                chain.pop();
            } else {
                let expected = format!("JOINT, End Site or the }} that closes {:?}", joint.name);
                return Err(self.cursor.unexpected(&expected));
            }
        }
        Ok(tree)
    }

    /// Reads a name and an opening brace. `chain` holds the joint's ancestors.
    fn joint(&mut self, tree: &mut Tree, chain: &[Open]) -> Result<Open> {
        self.joints += 1;
        (self.limits.check_joints(self.joints))
            .and(self.limits.check_depth(chain.len() + 1))
            .map_err(|error| error.at_line(self.cursor.line()))?;
        let name = self.name();
        self.expect("{")?;
        tree.joints.push(Joint::new(name, chain.last().map(|open| open.joint), Vec3::zeros()));
        tree.turns.push(Vec::new());
        tree.positions.push(Columns::default());
        tree.scales.push(Columns::default());
        Ok(Open { joint: tree.joints.len() - 1, has_offset: false, has_channels: false })
    }

    /// The rest of the line, up to a brace that opens a block.
    fn name(&mut self) -> String {
        let rest = self.cursor.rest();
        let ends_name = |at: usize| is_line_end(rest[at]) || opens_block(&rest[at..]);
        let length = (0..rest.len()).find(|&at| ends_name(at)).unwrap_or(rest.len());
        String::from_utf8_lossy(self.cursor.take(length).trim_ascii()).into_owned()
    }

    /// Some exporters add a rest rotation, which other programs ignore too.
    fn offset(&mut self) -> Result<Vec3> {
        let mut offset = Vec3::zeros();
        for value in &mut offset {
            let before = self.cursor;
            let number = numbers::parse(self.cursor.word()).map(|number| number as f32);
            *value = (number.filter(|number| number.is_finite()))
                .ok_or_else(|| before.unexpected("three finite numbers after OFFSET"))?;
        }
        while numbers::parse(self.cursor.peek()).is_some() {
            self.cursor.word();
        }
        Ok(offset)
    }

    fn channels(&mut self, tree: &mut Tree, joint: usize) -> Result<()> {
        let count = str::from_utf8(self.cursor.peek()).ok().and_then(|word| word.parse().ok());
        let count: usize = (count.filter(|&count| count <= MOST_CHANNELS))
            .ok_or_else(|| self.cursor.unexpected("a count from 0 to 9 after CHANNELS"))?;
        self.cursor.word();
        for column in self.width..self.width + count {
            let before = self.cursor;
            let unknown = || before.unexpected(&format!("{count} channels such as Xrotation"));
            let word = self.cursor.word().to_ascii_lowercase();
            let (axis, kind) = match word.split_first() {
                Some((b'x', kind)) => (Axis::X, kind),
                Some((b'y', kind)) => (Axis::Y, kind),
                Some((b'z', kind)) => (Axis::Z, kind),
                _ => return Err(unknown()),
            };
            let columns = match kind {
                b"position" | b"translation" => &mut tree.positions[joint],
                b"scale" | b"scaling" => &mut tree.scales[joint],
                b"rotation" => {
                    tree.turns[joint].push(Turn { axis, column });
                    continue;
                }
                _ => return Err(unknown()),
            };
            if columns[axis as usize].replace(column).is_some() {
                return Err(before.unexpected("each position or scale channel once"));
            }
        }
        self.width += count;
        tree.joints[joint].order = order_of(&tree.turns[joint]);
        Ok(())
    }

    fn end_site(&mut self, joint: &mut Joint) -> Result<()> {
        self.expect("Site")?;
        self.name();
        self.expect("{")?;
        self.expect("OFFSET")?;
        let tip = self.offset()?;
        if self.cursor.eat("CHANNELS") {
            self.expect("0")?;
        }
        if *joint.end_site.get_or_insert(tip) != tip {
            let message = format!("joint {:?} has several End Sites; kept the first", joint.name);
            self.note_once(Code::BvhSeveralEndSites, message);
        }
        self.expect("}")
    }

    fn expect(&mut self, keyword: &str) -> Result<()> {
        if self.cursor.eat(keyword) { Ok(()) } else { Err(self.cursor.unexpected(keyword)) }
    }

    fn note_once(&mut self, code: Code, message: String) {
        if self.notes.iter().all(|note| !note.is(code)) {
            self.notes.push(Note::new(code, message));
        }
    }
}

/// Whether `text` starts with a brace that is not part of a name.
fn opens_block(text: &[u8]) -> bool {
    let Some(after) = text.strip_prefix(b"{") else { return false };
    let mut after = Cursor::new(after);
    after.take_while(|byte| is_blank(byte) && !is_line_end(byte));
    after.rest().first().is_none_or(|&byte| is_line_end(byte))
        || ["OFFSET", "CHANNELS", "#", "//"].iter().any(|word| starts_with(after.rest(), word))
}

/// The axes as listed, then any that the joint lacks.
fn order_of(turns: &[Turn]) -> RotationOrder {
    let mut axes = RotationOrder::default().axes();
    axes.sort_by_key(|&axis| turns.iter().take_while(|turn| turn.axis != axis).count());
    RotationOrder::new(axes).unwrap_or_default()
}
