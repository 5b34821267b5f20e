//! Finds a four-legged animal in a tree of joints.
//!
//! Names count only for which end is the head and which side is the left, since animals' rigs
//! often borrow those of a person.

mod legs;
mod stance;

use super::names::{self, Name, Words};
use super::survey::Survey;
use crate::base::{Code, Note};
use crate::math::{Vec3, direction, midpoint};
use crate::motion::{Girdle, Poses, Role, Roles, Side, Sides, world_positions};
use legs::LegPair;
pub(crate) use stance::{Legs, Stance, StanceSource};

/// The shorter pair of legs over the longer. A hare has 0.6.
const MIN_LEG_RATIO: f32 = 0.5;
/// Legs over the longest twin chains, which may be wings. Fingers and ears are shorter.
const MIN_LEG_SHARE: f32 = 0.3;
/// Whole hind legs from hips to shoulders. People have 0.5, horses and dogs 0.8, foxes 1.
const LONG_TRUNK: f32 = 0.7;
/// The same, for the least and the most that any animal has: a giraffe, and a stoat twice over.
const TRUNK: std::ops::Range<f32> = 0.35..5.0;
/// Whole hind legs. A shorter chain at the pelvis is a helper.
const MIN_TAIL: f32 = 0.15;
/// The cosine of 50 degrees: legs further than that from the trunk's line stand across it.
const ACROSS: f32 = 0.64;
/// The cosine of 35 degrees: legs nearer than that to the trunk's line continue it, as a person's.
const IN_LINE: f32 = 0.82;
/// The share of its length that a leg on its paw reaches below the trunk. A person on hands and
/// knees has the length of a thigh, which is under a half.
const ON_ITS_PAW: f32 = 0.55;
/// The share of frames on all fours that shows the habit: the rest may be sitting or rearing.
const SOMETIMES: f32 = 0.2;
/// The mean sine by which legs must leave the plane of the trunk to show where the belly is.
const CLEAR_BELLY: f32 = 0.2;
/// The same to overrule names.
const OVERWHELMING_BELLY: f32 = 0.5;
const TAIL: Words = &["tail"];

/// Roles with the evidence for their sides, or why there are none.
type Found = Result<(Roles, Sides), &'static str>;

/// An animal's roles in place of `person`, if the skeleton is an animal's. What a file or a rule
/// has `stated` of the limbs settles the kind of body.
pub(super) fn or_animal(survey: &Survey, stated: &Roles, person: Found) -> Found {
    if Role::limbs().any(|role| stated.contains_key(&role)) {
        return person;
    }
    let is_stated = Role::animal_limbs().any(|role| stated.contains_key(&role));
    // An animal that rears or sits can pass for a person, but not if its rest pose is on all fours.
    let person_roles = person.as_ref().ok().filter(|_| !is_stated).map(|(roles, _)| roles);
    match find(survey, person_roles) {
        Some(animal) => Ok(animal.roles()),
        None if is_stated => Err("a rule gives only some of an animal's legs their roles"),
        None => person,
    }
}

/// Says that the body was taken for an animal, or that its sides are in doubt.
pub(super) fn note(sides: Sides) -> Note {
    const ADVICE: &str = "settle it with `roles.left_hind_hip` in a rule";
    match sides {
        Sides::Disputed => Note::new(
            Code::RigSidesDisputed,
            format!(
                "the animal's left and right follow its head and belly, not the names; {ADVICE}"
            ),
        ),
        Sides::Unsure => Note::new(
            Code::RigSidesDoubt,
            format!("the animal's left and right may be swapped; {ADVICE}"),
        ),
        _ => Note::new(Code::RigQuadruped, "took the skeleton for a four-legged animal"),
    }
}

/// If there are roles of a `person`, only the same limbs are tried.
fn find<'a>(survey: &'a Survey, person: Option<&Roles>) -> Option<Animal<'a>> {
    let mut pairs = legs::pairs(survey);
    let longest = pairs.first()?.length;
    pairs.retain(|pair| pair.length > MIN_LEG_SHARE * longest);
    if let Some(roles) = person {
        let limbs: Vec<usize> =
            Role::limbs().filter_map(|role| roles.get(&role).copied()).collect();
        pairs.retain(|pair| pair.chains[0].iter().any(|joint| limbs.contains(joint)));
    }
    let rest = rest_positions(survey);
    let couples =
        pairs.iter().enumerate().flat_map(|(i, a)| pairs[..i].iter().map(move |b| [a, b]));
    // The pairs come longest first, so the first that fits has the longest legs.
    couples
        .filter(|&[a, b]| a.length > MIN_LEG_RATIO * b.length && !a.meets(survey, b))
        .filter(|&[a, b]| person.is_none() || is_on_all_fours(&rest, [a, b]))
        .map(|couple| Animal::new(survey, couple))
        .find(|animal| animal.is_plausible(&rest))
}

fn rest_positions(survey: &Survey) -> Vec<Vec3> {
    let rotations = survey.skeleton.iter().map(|joint| joint.rest_rotation).collect();
    let pose = Poses::new(survey.skeleton.len(), rotations, vec![0], vec![Vec3::zeros()]);
    world_positions(survey.skeleton, &pose)
}

/// Whether both pairs stand across the trunk, on the same side of it and on their ends.
fn is_on_all_fours(at: &[Vec3], pairs: [&LegPair; 2]) -> bool {
    let trunk = direction(pairs[0].top(at) - pairs[1].top(at));
    let lines = pairs.map(|pair| pair.end(at) - pair.top(at));
    let below = direction(lines.iter().map(|line| line - trunk * line.dot(&trunk)).sum());
    lines.iter().zip(pairs).all(|(line, pair)| {
        direction(*line).dot(&trunk).abs() < ACROSS && line.dot(&below) > ON_ITS_PAW * pair.jointed
    })
}

struct Animal<'a> {
    survey: &'a Survey<'a>,
    fore: LegPair,
    hind: LegPair,
}

impl<'a> Animal<'a> {
    /// Tells fore from hind, and puts the same side first in both.
    fn new(survey: &'a Survey, [a, b]: [&LegPair; 2]) -> Self {
        let mut animal = Self { survey, fore: a.clone(), hind: b.clone() };
        if animal.headness(a, b) < animal.headness(b, a) {
            std::mem::swap(&mut animal.fore, &mut animal.hind);
        }
        if survey.mean(|at| animal.fore.across(at).dot(&animal.hind.across(at))) < 0.0 {
            animal.fore.swap();
        }
        animal
    }

    /// Votes for `pair` as the forelegs. Names outweigh the three other signs together.
    fn headness(&self, pair: &LegPair, other: &LegPair) -> f32 {
        let survey = self.survey;
        let beyond: Vec<usize> =
            self.branches(pair, other).flat_map(|top| survey.subtree(top)).collect();
        let is_named = |words| beyond.iter().any(|&j| Name::new(survey.name(j)).has(words));
        let named = f32::from(is_named(names::HEAD)) - f32::from(is_named(TAIL));
        let has_face = beyond.iter().any(|&joint| survey.children[joint].len() > 1);
        let base = survey.common_ancestor(pair.fork, other.fork);
        let from_root = survey.path_length(base, pair.fork)
            / survey.path_length(pair.fork, other.fork).max(f32::MIN_POSITIVE);
        let toes_point = survey.mean(|at| {
            let ahead = direction(pair.top(at) - other.top(at));
            0.25 * (pair.last_bone(at) + other.last_bone(at)).dot(&ahead)
        });
        3.0 * named + 0.5 * f32::from(has_face) + from_root + toes_point
    }

    /// The first joints of what else hangs at a pair's fork: a neck, a tail or helpers.
    fn branches(&self, pair: &LegPair, other: &LegPair) -> impl Iterator<Item = usize> + use<'a> {
        let (survey, legs) = (self.survey, [pair.chains[0][0], pair.chains[1][0], other.fork]);
        let is_free =
            move |&top: &usize| legs.iter().all(|&leg| !survey.skeleton.is_ancestor(top, leg));
        // A tail or a neck may also start one joint before the legs do.
        let above = survey.skeleton[pair.fork].parent.filter(|&parent| {
            let away = survey.path_length(parent, other.fork);
            survey.bone[pair.fork] < away && parent != other.fork
        });
        let forks = std::iter::once(pair.fork).chain(above);
        forks.flat_map(move |fork| survey.children[fork].iter().copied()).filter(is_free)
    }

    /// Needs two of three signs, since each alone occurs in people: short legs, a tail, crawling.
    fn is_plausible(&self, rest: &[Vec3]) -> bool {
        let (survey, pairs) = (self.survey, [&self.fore, &self.hind]);
        let is_erect = |at: &[Vec3]| {
            let leg = direction(self.hind.end(at) - self.hind.top(at));
            leg.dot(&direction(self.trunk(at))) < -IN_LINE
        };
        let on_all_fours = is_on_all_fours(rest, pairs)
            || survey.mean(|at| f32::from(is_on_all_fours(at, pairs))) >= SOMETIMES;
        let is_biped =
            is_erect(rest) || (!on_all_fours && survey.mean(|at| f32::from(is_erect(at))) > 0.5);
        let trunk = survey.mean(|at| self.trunk(at).norm()) / self.hind.length;
        let signs = [trunk > LONG_TRUNK, self.tail().is_some(), on_all_fours];
        let spine = survey.path_length(self.fore.fork, self.hind.fork) / self.hind.length;
        !is_biped
            && spine < TRUNK.end
            && TRUNK.contains(&trunk)
            && signs.into_iter().filter(|&sign| sign).count() >= 2
    }

    fn trunk(&self, at: &[Vec3]) -> Vec3 {
        self.fore.top(at) - self.hind.top(at)
    }

    fn roles(mut self) -> (Roles, Sides) {
        let sides = self.put_left_first();
        let hips = self.survey.common_ancestor(self.fore.fork, self.hind.fork);
        let mut roles = Roles::from([(Role::Hips, hips)]);
        roles.extend((self.fore.fork != hips).then_some((Role::Chest, self.fore.fork)));
        roles.extend(self.neck_and_head());
        roles.extend(self.tail().map(|joint| (Role::Tail, joint)));
        for (girdle, pair) in [(Girdle::Fore, &self.fore), (Girdle::Hind, &self.hind)] {
            roles.extend(pair.roles(self.survey, girdle));
        }
        (roles, sides)
    }

    /// Legs are on the belly's side, which with the head's end gives left and right.
    fn put_left_first(&mut self) -> Sides {
        let (survey, pairs) = (self.survey, [&self.fore, &self.hind]);
        let evidence = survey.mean(|at| {
            let left = direction(self.fore.across(at) + self.hind.across(at));
            let belly = left.cross(&direction(self.trunk(at)));
            pairs.iter().map(|pair| 0.5 * direction(pair.end(at) - pair.top(at)).dot(&belly)).sum()
        });
        let seen = if evidence < 0.0 { Side::Right } else { Side::Left };
        let clear = evidence.abs() >= CLEAR_BELLY;
        let named = pairs.into_iter().find_map(|pair| {
            let [a, b] = pair.chains.each_ref().map(|chain| survey.name(chain[1]));
            names::side(a, b)
        });
        let (first, sides) = match named {
            None if clear => (seen, Sides::Geometry),
            None => (seen, Sides::Unsure),
            Some(side) if !clear => (side, Sides::Names),
            Some(side) if side == seen => (side, Sides::NamesAndGeometry),
            Some(_) if evidence.abs() >= OVERWHELMING_BELLY => (seen, Sides::Disputed),
            Some(side) => (side, Sides::Unsure),
        };
        if first == Side::Right {
            self.fore.swap();
            self.hind.swap();
        }
        sides
    }

    /// The branch at the hind legs that is named a tail, or else the only long one.
    fn tail(&self) -> Option<usize> {
        let survey = self.survey;
        let tops = || self.branches(&self.hind, &self.fore);
        let is_named = |&top: &usize| Name::new(survey.name(top)).has(TAIL);
        let mut long = tops().filter(|&top| survey.reach[top] > MIN_TAIL * self.hind.length);
        tops().find(is_named).or(long.next().filter(|_| long.next().is_none()))
    }

    fn neck_and_head(&self) -> Vec<(Role, usize)> {
        let survey = self.survey;
        let is_head = |&joint: &usize| Name::new(survey.name(joint)).has(names::HEAD);
        let tops = || self.branches(&self.fore, &self.hind);
        let lead = |top: usize| {
            let tip = survey.chain(top).last().unwrap_or(top);
            survey.mean(|at| (at[tip] - self.fore.top(at)).dot(&direction(self.trunk(at))))
        };
        let named =
            tops().find_map(|top| Some((top, survey.subtree(top).into_iter().find(is_head)?)));
        let found = named.or_else(|| {
            let ahead = tops().map(|top| (lead(top), top)).filter(|&(lead, _)| lead > 0.0);
            let (_, top) = ahead.max_by(|a, b| a.0.total_cmp(&b.0))?;
            Some((top, self.unnamed_head(top)))
        });
        match found {
            Some((neck, head)) if neck != head => vec![(Role::Neck, neck), (Role::Head, head)],
            Some((_, head)) => vec![(Role::Head, head)],
            None => Vec::new(),
        }
    }

    /// Where ears or a jaw branch off; on a bare chain, the last joint that ever turns.
    fn unnamed_head(&self, neck: usize) -> usize {
        let survey = self.survey;
        let chain: Vec<usize> = survey.chain(neck).collect();
        let branches = chain.iter().skip(1).find(|&&joint| survey.children[joint].len() > 1);
        let turns = |pair: &&[usize]| {
            let seen = |frame, joint| survey.in_world(frame, joint, Vec3::x());
            let angle = |frame| seen(frame, pair[0]).dot(&seen(frame, pair[1]));
            (1..survey.frames().len()).any(|frame| (angle(frame) - angle(0)).abs() > legs::RIGID)
        };
        let last = chain.windows(2).rev().take(2).find(turns).map(|pair| pair[1]);
        branches.copied().or(last).or(chain.last().copied()).unwrap_or(neck)
    }
}

/// How nearly an animal's legs hang against `axis`, from 0 to 1.
pub(super) fn uprightness(axis: Vec3, survey: &Survey, roles: &Roles) -> f32 {
    let ends = Girdle::BOTH.map(|girdle| {
        let joints = Side::BOTH.map(|side| girdle.joints(side, roles).collect::<Vec<_>>());
        [joints.each_ref().map(|leg| leg[0]), joints.each_ref().map(|leg| leg[leg.len() - 1])]
    });
    survey.mean(|at| {
        let rise = ends.iter().map(|&[tops, paws]| midpoint(at, tops) - midpoint(at, paws)).sum();
        direction(rise).dot(&axis).max(0.0)
    })
}
