//! What the joints of a skeleton are: humanoid roles and the points that can touch the ground.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::did_you_mean;
use crate::math::Vec3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Side {
    Left,
    Right,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Left, Self::Right];

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Finger {
    Thumb,
    Index,
    Middle,
    Ring,
    Little,
}

impl Finger {
    pub(crate) const ALL: [Self; 5] =
        [Self::Thumb, Self::Index, Self::Middle, Self::Ring, Self::Little];
}

/// A joint named by where it sits: `Hip` starts the thigh and `Shoulder` starts the upper arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Role {
    Hips,
    Chest,
    Neck,
    Head,
    Hip(Side),
    Knee(Side),
    Ankle(Side),
    Toe(Side),
    Clavicle(Side),
    Shoulder(Side),
    Elbow(Side),
    Wrist(Side),
    /// The last number counts a finger's three joints from 1, nearest the wrist.
    Finger(Side, Finger, u8),
}

/// Role to joint index.
pub(crate) type Roles = BTreeMap<Role, usize>;

/// Whether both arms and both legs have their roles.
pub(crate) fn is_humanoid(roles: &Roles) -> bool {
    Role::limbs().all(|role| roles.contains_key(&role))
}

impl Role {
    /// The roles that make a skeleton humanoid.
    pub(crate) fn limbs() -> impl Iterator<Item = Self> {
        let limbs: [fn(Side) -> Self; 6] =
            [Self::Hip, Self::Knee, Self::Ankle, Self::Shoulder, Self::Elbow, Self::Wrist];
        limbs.into_iter().flat_map(|role| Side::BOTH.map(role))
    }

    /// The same role on the other side. A role on the midline is its own mirror.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::Hips | Self::Chest | Self::Neck | Self::Head => self,
            Self::Hip(side) => Self::Hip(side.other()),
            Self::Knee(side) => Self::Knee(side.other()),
            Self::Ankle(side) => Self::Ankle(side.other()),
            Self::Toe(side) => Self::Toe(side.other()),
            Self::Clavicle(side) => Self::Clavicle(side.other()),
            Self::Shoulder(side) => Self::Shoulder(side.other()),
            Self::Elbow(side) => Self::Elbow(side.other()),
            Self::Wrist(side) => Self::Wrist(side.other()),
            Self::Finger(side, finger, n) => Self::Finger(side.other(), finger, n),
        }
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let limbs: [fn(Side) -> Self; 8] = [
            Self::Hip,
            Self::Knee,
            Self::Ankle,
            Self::Toe,
            Self::Clavicle,
            Self::Shoulder,
            Self::Elbow,
            Self::Wrist,
        ];
        let limbs = limbs.into_iter().flat_map(|role| Side::BOTH.map(role));
        let fingers = Side::BOTH.into_iter().flat_map(|side| {
            Finger::ALL
                .into_iter()
                .flat_map(move |finger| (1..=3).map(move |n| Self::Finger(side, finger, n)))
        });
        [Self::Hips, Self::Chest, Self::Neck, Self::Head].into_iter().chain(limbs).chain(fingers)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (side, part) = match *self {
            Self::Hips => return f.write_str("hips"),
            Self::Chest => return f.write_str("chest"),
            Self::Neck => return f.write_str("neck"),
            Self::Head => return f.write_str("head"),
            Self::Hip(side) => (side, "hip"),
            Self::Knee(side) => (side, "knee"),
            Self::Ankle(side) => (side, "ankle"),
            Self::Toe(side) => (side, "toe"),
            Self::Clavicle(side) => (side, "clavicle"),
            Self::Shoulder(side) => (side, "shoulder"),
            Self::Elbow(side) => (side, "elbow"),
            Self::Wrist(side) => (side, "wrist"),
            Self::Finger(side, finger, n) => {
                let finger = ["thumb", "index", "middle", "ring", "little"][finger as usize];
                return write!(f, "{}_{finger}_{n}", side.name());
            }
        };
        write!(f, "{}_{part}", side.name())
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::all().find(|role| role.to_string() == text).ok_or_else(|| {
            let hint = did_you_mean(text, Self::all().map(|role| role.to_string()));
            format!("`{text}` is not a role such as `hips` or `left_knee`{hint}")
        })
    }
}

impl TryFrom<String> for Role {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Role> for String {
    fn from(role: Role) -> Self {
        role.to_string()
    }
}

/// A point of the body that can rest on something.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ContactPoint {
    /// One of [`ContactPoint::HUMANOID`], or the name of a joint that a rule gave.
    pub(crate) name: String,
    pub(crate) joint: usize,
    /// In the joint's space. Zero, except where a point has no joint of its own (a missing toe).
    pub(crate) offset: Vec3,
}

impl ContactPoint {
    pub(crate) const HUMANOID: [&str; 6] =
        ["left_heel", "left_toe", "right_heel", "right_toe", "left_hand", "right_hand"];
}

/// What told left from right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sides {
    /// The roles were stated by a rule, the file or the caller, or there are no roles.
    #[default]
    Stated,
    NamesAndGeometry,
    /// Taken from joint names; knees and feet bend too little to confirm them.
    Names,
    /// Inferred from how knees bend and feet point, since the names give no side.
    Geometry,
    /// The geometry, against the names.
    Disputed,
    /// No evidence either way, so left and right may be swapped.
    Unsure,
}

/// What `rig` found out about a clip's skeleton.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Body {
    /// Empty for a skeleton that is not humanoid, unless a rule names some.
    pub(crate) roles: Roles,
    pub(crate) sides: Sides,
    pub(crate) contact_points: Vec<ContactPoint>,
    /// Thigh plus shin in metres, always positive. Thresholds scale with it. A body without legs
    /// gets a comparable measure of its size.
    pub(crate) leg_length: f32,
    /// The joint that locates the body: the `hips` role, else the first joint with a moving
    /// translation.
    pub(crate) hips: usize,
}

impl Body {
    pub(crate) fn is_humanoid(&self) -> bool {
        is_humanoid(&self.roles)
    }

    /// The left and the right joint of a role, if the body has both.
    pub(crate) fn pair(&self, role: fn(Side) -> Role) -> Option<[usize; 2]> {
        Some([self.joint(role(Side::Left))?, self.joint(role(Side::Right))?])
    }

    pub(crate) fn joint(&self, role: Role) -> Option<usize> {
        self.roles.get(&role).copied()
    }
}
