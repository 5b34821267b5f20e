//! The chains of a map file, found in the two skeletons.

use super::stated::{StatedChain, StatedMap};
use crate::base::{Code, Result};
use crate::ik::chain::{Limit, Link};
use crate::motion::Skeleton;

/// Joints of the rig that turn to bring a tip to where the source has one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MappedChain {
    pub(crate) source_base: Option<usize>,
    pub(crate) source_tip: usize,
    /// From the base to the tip's parent.
    pub(crate) links: Vec<Link>,
    pub(crate) tip: usize,
    pub(crate) weight: f32,
}

pub(super) fn find(map: &StatedMap, source: &Skeleton, rig: &Skeleton) -> Result<Vec<MappedChain>> {
    let chains = map.chains.iter().enumerate();
    chains.map(|(index, chain)| find_one(map, index, chain, source, rig)).collect()
}

fn find_one(
    map: &StatedMap,
    index: usize,
    chain: &StatedChain,
    source: &Skeleton,
    rig: &Skeleton,
) -> Result<MappedChain> {
    let place = |key: &str| format!("chain.{index}.{key}");
    // The joints from a base down to the parent of a tip.
    let span = |skeleton: &Skeleton, whose: &str, key: &str, base: &str, tip: usize| {
        let top = map.joint(skeleton, whose, base, &place(key))?;
        if let Some(joints) = skeleton[tip].parent.and_then(|last| skeleton.chain(top, last)) {
            return Ok(joints);
        }
        let tip = &skeleton[tip].name;
        let message = format!(
            "{tip:?} does not hang from {base:?} in the {whose}; a chain's base must be above its tip"
        );
        Err(map.error(&place(key), Code::MapBadChain, message))
    };
    let source_tip = map.joint(source, "source", &chain.source_tip, &place("source_tip"))?;
    let source_base = match &chain.source_base {
        Some(base) => Some(span(source, "source", "source_base", base, source_tip)?[0]),
        None => None,
    };
    let tip = map.joint(rig, "rig", &chain.tip, &place("tip"))?;
    let joints = span(rig, "rig", "base", &chain.base, tip)?;

    for (key, table) in [("joint_weights", &chain.joint_weights), ("limits_deg", &chain.limits_deg)]
    {
        for name in table.keys() {
            let place = place(&format!("{key}.{name}"));
            if !joints.contains(&map.joint(rig, "rig", name, &place)?) {
                let message = format!(
                    "{name:?} is not among the joints that turn, from `base` to the parent of `tip`"
                );
                return Err(map.error(&place, Code::MapBadChain, message));
            }
        }
    }
    let link = |joint: usize| {
        let (name, centre) = (&rig[joint].name, rig[joint].rest_rotation);
        let limit = chain.limits_deg.get(name).map_or(Limit::Free, |degrees| Limit::Cone {
            centre,
            radians: degrees.to_radians() as f32,
        });
        Link { joint, weight: chain.joint_weights.get(name).map_or(1.0, |&w| w as f32), limit }
    };
    let links = joints.into_iter().map(link).collect();
    Ok(MappedChain { source_base, source_tip, links, tip, weight: chain.weight as f32 })
}
