//! What the joints of a skeleton are: the roles of a person or an animal, and the points that can
//! touch the ground.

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

/// The fore or the hind legs of a four-legged animal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Girdle {
    Fore,
    Hind,
}

impl Girdle {
    pub(crate) const BOTH: [Self; 2] = [Self::Fore, Self::Hind];

    /// The four legs, in the order of [`ContactPoint::PAWS`].
    pub(crate) fn legs() -> impl Iterator<Item = (Self, Side)> {
        Self::BOTH.into_iter().flat_map(|girdle| Side::BOTH.map(|side| (girdle, side)))
    }

    /// The joints of one leg that have roles, from the top.
    pub(crate) fn joints(self, side: Side, roles: &Roles) -> impl Iterator<Item = usize> + '_ {
        let joint = move |part| roles.get(&Role::Leg(self, side, part)).copied();
        LegJoint::ALL.into_iter().filter_map(joint)
    }

    /// A knee flexes about the body's left, and an elbow the other way.
    pub(crate) fn flexion_sign(self) -> f32 {
        match self {
            Self::Fore => -1.0,
            Self::Hind => 1.0,
        }
    }
}

/// A joint of an animal's leg.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LegJoint {
    /// The shoulder or the hip.
    Upper,
    /// The elbow or the knee (stifle).
    Middle,
    /// The wrist (carpus) or the hock.
    Lower,
    /// The leg's last joint, if it has any below those.
    Paw,
}

impl LegJoint {
    pub(crate) const ALL: [Self; 4] = [Self::Upper, Self::Middle, Self::Lower, Self::Paw];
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
    /// The first joint of an animal's tail.
    Tail,
    Leg(Girdle, Side, LegJoint),
}

/// Role to joint index.
pub(crate) type Roles = BTreeMap<Role, usize>;

/// Whether both arms and both legs have their roles.
pub(crate) fn is_humanoid(roles: &Roles) -> bool {
    use Role::*;
    let is_limb = |role: &&Role| {
        matches!(role, Hip(_) | Knee(_) | Ankle(_) | Shoulder(_) | Elbow(_) | Wrist(_))
    };
    roles.keys().filter(is_limb).nth(Role::limbs().count() - 1).is_some()
}

/// Whether four legs of an animal have their roles, and the body is no person's.
pub(crate) fn is_quadruped(roles: &Roles) -> bool {
    Role::animal_limbs().all(|role| roles.contains_key(&role)) && !is_humanoid(roles)
}

impl Role {
    /// The roles that make a skeleton a quadruped.
    pub(crate) fn animal_limbs() -> impl Iterator<Item = Self> {
        let parts = [LegJoint::Upper, LegJoint::Middle];
        Girdle::legs().flat_map(move |(girdle, side)| parts.map(|at| Self::Leg(girdle, side, at)))
    }

    /// The roles that make a skeleton humanoid.
    pub(crate) fn limbs() -> impl Iterator<Item = Self> + Clone {
        let limbs: [fn(Side) -> Self; 6] =
            [Self::Hip, Self::Knee, Self::Ankle, Self::Shoulder, Self::Elbow, Self::Wrist];
        limbs.into_iter().flat_map(|role| Side::BOTH.map(role))
    }

    /// The same role on the other side. A role on the midline is its own mirror.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::Hips | Self::Chest | Self::Neck | Self::Head | Self::Tail => self,
            Self::Leg(girdle, side, part) => Self::Leg(girdle, side.other(), part),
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

    /// The roles of people and of animals.
    fn of_any_body() -> impl Iterator<Item = Self> {
        let leg = |(girdle, side)| LegJoint::ALL.map(|part| Self::Leg(girdle, side, part));
        Self::all().chain([Self::Tail]).chain(Girdle::legs().flat_map(leg))
    }

    /// The roles of a person.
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
            Self::Tail => return f.write_str("tail"),
            Self::Leg(Girdle::Fore, side, part) => {
                (side, ["fore_shoulder", "fore_elbow", "fore_wrist", "fore_paw"][part as usize])
            }
            Self::Leg(Girdle::Hind, side, part) => {
                (side, ["hind_hip", "hind_knee", "hind_hock", "hind_paw"][part as usize])
            }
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
        Self::of_any_body().find(|role| role.to_string() == text).ok_or_else(|| {
            let hint = did_you_mean(text, Self::of_any_body().map(|role| role.to_string()));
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
    /// One of [`ContactPoint::HUMANOID`] or [`ContactPoint::PAWS`], or the name
    /// of a joint that a rule gave.
    pub(crate) name: String,
    pub(crate) joint: usize,
    /// In the joint's space. Zero, except where a point has no joint of its own (a missing toe).
    pub(crate) offset: Vec3,
}

impl ContactPoint {
    pub(crate) const HUMANOID: [&str; 6] =
        ["left_heel", "left_toe", "right_heel", "right_toe", "left_hand", "right_hand"];
    pub(crate) const PAWS: [&str; 4] =
        ["left_fore_paw", "right_fore_paw", "left_hind_paw", "right_hind_paw"];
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
    /// Empty for a skeleton that is neither a person nor a quadruped, unless a rule names some.
    pub(crate) roles: Roles,
    pub(crate) sides: Sides,
    pub(crate) contact_points: Vec<ContactPoint>,
    /// Thigh plus shin in metres, always positive. Thresholds scale with it. An animal has the
    /// mean of its four legs down to the paws, and a body without legs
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

    pub(crate) fn is_quadruped(&self) -> bool {
        is_quadruped(&self.roles)
    }

    /// The left and the right joint of a role, if the body has both.
    pub(crate) fn pair(&self, role: fn(Side) -> Role) -> Option<[usize; 2]> {
        Some([self.joint(role(Side::Left))?, self.joint(role(Side::Right))?])
    }

    pub(crate) fn joint(&self, role: Role) -> Option<usize> {
        self.roles.get(&role).copied()
    }
}
