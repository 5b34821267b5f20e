//! Twin chains that may be an animal's legs, and the roles along them.

use crate::math::{Vec3, direction, midpoint};
use crate::motion::{Girdle, LegJoint, Role, Side};
use crate::rig::survey::Survey;

/// How many of a joint's children, and then how many pairs, are tried, longest first.
const CANDIDATES: usize = 8;
/// The share by which the lengths of twin chains may differ.
const ASYMMETRY: f32 = 0.15;
/// The most joints in a leg: a horse's seven, each with two twist joints.
const MAX_JOINTS: usize = 21;
/// A second child that reaches this share of the first one's length makes both of them toes.
const TOE_RATIO: f32 = 0.6;
/// The share of a leg's chain that lies below its knee or elbow, at the least.
const BELOW_MIDDLE: f32 = 0.3;
/// The share of a leg's chain under which a bone has no direction worth the name.
const NO_BONE: f32 = 0.03;
/// A sine or cosine that varies less than this belongs to a joint that does not turn.
pub(super) const RIGID: f32 = 0.01;
/// The score of a thigh that points at the paw, beside the sine of its knee's bend. It decides
/// only where the legs are straight.
const HANGING_WEIGHT: f32 = 0.3;

#[derive(Clone)]
pub(super) struct LegPair {
    pub(super) fork: usize,
    /// From the fork's children to the paws: as many joints in each, and at least two.
    pub(super) chains: [Vec<usize>; 2],
    /// The mean length of the chains, and the same with their End Sites.
    pub(super) jointed: f32,
    pub(super) length: f32,
}

/// The pairs of sibling chains that have two bones or more and are alike, longest first.
pub(super) fn pairs(survey: &Survey) -> Vec<LegPair> {
    let mut pairs = Vec::new();
    for (fork, children) in survey.children.iter().enumerate().filter(|(_, all)| all.len() > 1) {
        let chains: Vec<_> =
            children.iter().take(CANDIDATES).map(|&top| leg(survey, top)).collect();
        for (i, a) in chains.iter().enumerate() {
            pairs.extend(chains[..i].iter().filter_map(|b| LegPair::of(survey, fork, [a, b])));
        }
    }
    pairs.sort_by(|a, b| b.length.total_cmp(&a.length));
    pairs.truncate(CANDIDATES);
    pairs
}

/// The chain from `top`, as far as the joint at which it splits into toes.
fn leg(survey: &Survey, top: usize) -> Vec<usize> {
    let extent = |joint: usize| survey.bone[joint] + survey.reach[joint];
    let has_toes = |&joint: &usize| match survey.children[joint][..] {
        [first, second, ..] => extent(second) > TOE_RATIO * extent(first),
        _ => false,
    };
    let mut chain: Vec<usize> = survey.chain(top).take(MAX_JOINTS).collect();
    let is_low = |joint: &usize| survey.reach[*joint] < BELOW_MIDDLE * survey.reach[top];
    if let Some(paw) = chain.iter().position(|joint| is_low(joint) && has_toes(joint)) {
        chain.truncate(paw + 1);
    }
    chain
}

/// The length of the bone that starts at each joint of a chain. The last is its End Site, or 0.
fn bones(survey: &Survey, chain: &[usize]) -> Vec<f32> {
    let tip = chain.last().and_then(|&last| survey.skeleton[last].end_site);
    let between = chain.iter().skip(1).map(|&joint| survey.bone[joint]);
    between.chain([tip.map_or(0.0, |tip| tip.norm())]).collect()
}

impl LegPair {
    fn of(survey: &Survey, fork: usize, chains: [&Vec<usize>; 2]) -> Option<Self> {
        if chains[0].len() != chains[1].len() || chains[0].len() < 2 {
            return None;
        }
        let [a, b] = chains.map(|chain| bones(survey, chain));
        let both = || a.iter().zip(&b).map(|(a, b)| 0.5 * (a + b));
        let (length, jointed) = (both().sum::<f32>(), both().take(a.len() - 1).sum());
        let gap: f32 = a.iter().zip(&b).map(|(a, b)| (a - b).abs()).sum();
        let is_leg = both().filter(|&bone| bone > NO_BONE * length).count() >= 2;
        (is_leg && gap <= ASYMMETRY * length).then(|| Self {
            fork,
            chains: chains.map(Vec::clone),
            jointed,
            length,
        })
    }

    /// Whether the pairs share their fork, or one hangs from the other.
    pub(super) fn meets(&self, survey: &Survey, other: &Self) -> bool {
        let carries = |a: &Self, b: &Self| {
            a.chains.iter().any(|leg| survey.skeleton.is_ancestor(leg[0], b.fork))
        };
        let shares = self.chains.iter().any(|leg| other.chains.contains(leg));
        shares || carries(self, other) || carries(other, self)
    }

    pub(super) fn swap(&mut self) {
        self.chains.swap(0, 1);
    }

    fn joints(&self, index: usize) -> [usize; 2] {
        self.chains.each_ref().map(|chain| chain[index])
    }

    /// Between the tops of the legs. A long chain may start with a shoulder blade, on the spine.
    pub(super) fn top(&self, at: &[Vec3]) -> Vec3 {
        let girdle = usize::from(self.chains[0].len() > 4);
        midpoint(at, self.joints(girdle))
    }

    /// Between the last joints.
    pub(super) fn end(&self, at: &[Vec3]) -> Vec3 {
        midpoint(at, self.joints(self.chains[0].len() - 1))
    }

    /// The direction of the bones that end at the last joints.
    pub(super) fn last_bone(&self, at: &[Vec3]) -> Vec3 {
        direction(self.end(at) - midpoint(at, self.joints(self.chains[0].len() - 2)))
    }

    /// The direction from the second leg to the first, where they are first apart.
    pub(super) fn across(&self, at: &[Vec3]) -> Vec3 {
        let mut gaps = self.chains[0].iter().zip(&self.chains[1]).map(|(&a, &b)| at[a] - at[b]);
        direction(gaps.find(|gap| gap.norm() > NO_BONE * self.length).unwrap_or_default())
    }

    /// The left leg must come first.
    pub(super) fn roles(&self, survey: &Survey, girdle: Girdle) -> Vec<(Role, usize)> {
        let bones = bones(survey, &self.chains[0]);
        let mut hinges: Vec<usize> =
            (0..bones.len()).filter(|&i| bones[i] > NO_BONE * self.length).collect();
        // Twist joints never bend, but that shows only beside joints that do.
        let bends = |i| self.bends(survey, i);
        let varies = |&i: &usize| {
            let all = bends(i);
            all.iter().any(|bend| (bend - all[0]).abs() > RIGID)
        };
        if hinges.iter().skip(1).any(varies) {
            let first = hinges[0];
            hinges.retain(|&i| i == first || bends(i).iter().any(|bend| bend.abs() > RIGID));
        }
        let last = bones.len() - 1;
        hinges.extend(Some(last).filter(|last| !hinges.contains(last)));
        if hinges.len() < 2 {
            hinges = vec![0, last];
        }

        let middle = self.middle(survey, girdle, &hinges, &bones);
        let lower = hinges.get(middle + 1).copied();
        let paw = lower.filter(|&lower| lower < last).map(|_| last);
        let places = [Some(hinges[middle - 1]), Some(hinges[middle]), lower, paw];
        let legs = Side::BOTH.into_iter().zip(&self.chains);
        legs.flat_map(|(side, chain)| {
            let role = move |(part, place): (LegJoint, Option<usize>)| {
                Some((Role::Leg(girdle, side, part), chain[place?]))
            };
            LegJoint::ALL.into_iter().zip(places).filter_map(role)
        })
        .collect()
    }

    /// Which of `hinges`, from 1, is the knee, which juts forward, or the elbow, which juts back.
    fn middle(&self, survey: &Survey, girdle: Girdle, hinges: &[usize], bones: &[f32]) -> usize {
        let is_high = |&k: &usize| {
            bones[hinges[k]..].iter().sum::<f32>() > BELOW_MIDDLE * self.length || k == 1
        };
        let flexion = |k: usize| {
            let bends = self.bends(survey, hinges[k]);
            girdle.flexion_sign() * bends.iter().sum::<f32>() / bends.len() as f32
        };
        let flexions: Vec<f32> = (1..hinges.len()).take_while(is_high).map(flexion).collect();
        let score = |k: usize| {
            let hangs = survey.mean(|at| {
                let [top, knee] = [k - 1, k].map(|k| at[self.chains[0][hinges[k]]]);
                direction(knee - top).dot(&direction(self.end(at) - self.top(at)))
            });
            // A leg zigzags, so a bend that the next joint repeats is that of a hip or a shoulder.
            let repeated = flexions.get(k).map_or(0.0, |next| next.max(0.0));
            flexions[k - 1] - repeated + HANGING_WEIGHT * hangs
        };
        (1..=flexions.len()).rev().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or(1)
    }

    /// The sine of the bend about the body's left at one place of the chains, in each frame.
    fn bends(&self, survey: &Survey, index: usize) -> Vec<f32> {
        let of_leg = |frame: usize, at: &[Vec3], chain: &[usize]| {
            let joint = chain[index];
            let far = |line: &Vec3| line.norm() > NO_BONE * self.length;
            let above = chain[..index].iter().rev().map(|&j| at[joint] - at[j]).find(far);
            let tip = || Some(survey.in_world(frame, joint, survey.skeleton[joint].end_site?));
            let below = chain.get(index + 1).map(|&next| at[next] - at[joint]).or_else(tip);
            let [above, below] = [above, below].map(|bone| direction(bone.unwrap_or_default()));
            0.5 * above.cross(&below).dot(&self.across(at))
        };
        let frames = survey.frames().enumerate();
        frames
            .map(|(frame, at)| self.chains.iter().map(|leg| of_leg(frame, at, leg)).sum())
            .collect()
    }
}
