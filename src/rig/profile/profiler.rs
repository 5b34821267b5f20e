//! Conforming the clips of one file after another, each to its rig's profile.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::evidence::Offer;
use super::observation::Observation;
use super::{Evidence, Profiles, ProfilesUsed, RigProfile};
use crate::base::{Checksum, Code, Error, Result, guarded};
use crate::math::stats::mean;
use crate::motion::{Calibration, Clip, Overrides, RawClip};
use crate::rig::calibration::{Anatomy, Merit, limb_joints};
use crate::rig::{Jointing, Stance, jointed_for, repair, rest_pose};

/// What becomes of a skeleton with no frames.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Frameless {
    Refused,
    /// It gets its rest pose as one frame, standing on the floor.
    AtRest,
}

/// A rig that has no profile yet gets the one that follows from the clips so far.
pub(crate) struct Profiler<'a> {
    decided: &'a Profiles,
    /// Whether clips get their rig's calibration.
    calibrates: bool,
    /// Whether evidence is wanted even of the rigs that are decided.
    gathers: bool,
    so_far: Mutex<Evidence>,
}

/// The clips of one input.
#[derive(Default)]
pub(crate) struct Conformed {
    /// Each clip's id, with the clip or the reason that it was refused.
    pub(crate) clips: Vec<(String, Result<Clip>)>,
    /// It may lack a calibration that is no better than one from an earlier input.
    pub(crate) evidence: Evidence,
    pub(crate) used: ProfilesUsed,
}

/// A clip on its way from the reader.
struct Pending {
    raw: RawClip,
    seen: Observation,
    is_at_rest: bool,
}

impl<'a> Profiler<'a> {
    /// For clips that are to be calibrated as well.
    pub(crate) fn new(decided: &'a Profiles) -> Self {
        Self { decided, calibrates: true, gathers: false, so_far: Mutex::default() }
    }

    pub(crate) fn calibrating(self, calibrates: bool) -> Self {
        Self { calibrates, ..self }
    }

    /// For a run that decides its profiles afterwards. Until then a calibration may be anyone's, so
    /// clips get none.
    pub(crate) fn gathering(likely: &'a Profiles) -> Self {
        Self { calibrates: false, gathers: true, ..Self::new(likely) }
    }

    /// Checks a reader's motion and brings it to the conventions of [`Clip`].
    pub(crate) fn conform(
        &self,
        raws: Vec<(String, RawClip)>,
        overrides: &Overrides,
        frameless: Frameless,
    ) -> Conformed {
        let observe = |(id, raw)| (id, guarded(|| Pending::new(raw, overrides, frameless)));
        let mut pending: Vec<_> = raws.into_iter().map(observe).collect();
        let casts = casts(&pending);
        casts.iter().for_each(|cast| share_unit(&mut pending, cast));

        let mut done = Conformed::default();
        for Pending { seen, .. } in pending.iter().flat_map(|(_, own)| own) {
            done.evidence.merge(&Evidence::of(seen));
        }
        self.so_far().merge(&done.evidence);
        for (id, own) in pending {
            let clip =
                own.and_then(|own| guarded(|| self.conform_one(&id, own, overrides, &mut done)));
            done.clips.push((id, clip));
        }
        casts.iter().for_each(|cast| share_scale(&mut done.clips, cast));
        self.calibrate(&mut done);
        done
    }

    /// For a clip that was conformed before: only its calibration is still to be agreed on.
    pub(crate) fn adopt(&self, mut clip: Clip) -> Conformed {
        let seen = Observation::of_clip(&clip);
        let mut done = Conformed { evidence: Evidence::of(&seen), ..Conformed::default() };
        self.so_far().merge(&done.evidence);
        if self.needs_evidence(&seen) {
            self.offer(&clip, &seen, &mut done.evidence);
        }
        (clip.provenance.rig, clip.calibration) = (Some(seen.keys.rig), None);
        done.clips.push((clip.id.clone(), Ok(clip)));
        self.calibrate(&mut done);
        done
    }

    fn conform_one(
        &self,
        id: &str,
        Pending { raw, seen, is_at_rest }: Pending,
        overrides: &Overrides,
        done: &mut Conformed,
    ) -> Result<Clip> {
        let profile = self.profile(seen.keys.rig).expect("the clip's own evidence is there");
        let finish = |mut clip: Clip| {
            id.clone_into(&mut clip.id);
            if is_at_rest {
                rest_pose::stand_on_floor(&mut clip);
            }
            clip
        };
        // Evidence must not depend on the profile, so a clip that differs is also conformed alone.
        let (agrees, is_needed) = (seen.agrees_with(&profile), self.needs_evidence(&seen));
        if is_needed && !agrees {
            let alone = finish(seen.conform_alone(raw.clone(), overrides)?);
            self.offer(&alone, &seen, &mut done.evidence);
        }
        let clip = finish(seen.conform(raw, overrides, &profile)?);
        if is_needed && agrees {
            self.offer(&clip, &seen, &mut done.evidence);
        }
        if !self.calibrates {
            done.used.0.insert((seen.keys.rig, profile.digest(false)));
        }
        Ok(clip)
    }

    fn needs_evidence(&self, seen: &Observation) -> bool {
        self.gathers || !self.decided.0.contains_key(&seen.keys.rig)
    }

    /// Calibrates by the clip, if none so far is better for that.
    fn offer(&self, clip: &Clip, seen: &Observation, evidence: &mut Evidence) {
        let working = jointed_for(clip, Jointing::Body);
        let clip = working.as_ref().unwrap_or(clip);
        let stance = clip.body.is_quadruped().then(|| Stance::of(clip));
        let of_animal = stance.as_ref().and_then(|stance| stance.shared(clip));
        if !clip.body.is_humanoid() && of_animal.is_none() {
            return;
        }
        let merit = match &stance {
            _ if clip.calibration.is_some() => Merit::INHERITED,
            Some(stance) => Merit::of_standing(stance.standing_s),
            None => Merit::of(clip),
        };
        if !self.so_far().wants(seen, merit, &clip.id) {
            return;
        }
        let limbs = stance.is_none().then(|| limb_joints(clip)).into_iter().flatten();
        let anatomy = || of_animal.unwrap_or_else(|| Anatomy::estimate(clip));
        let estimate = || Arc::new(Calibration::by_name(clip, anatomy()));
        let offer = Arc::new(Offer {
            clip_id: clip.id.clone(),
            merit,
            calibration: clip.calibration.clone().unwrap_or_else(estimate),
            limb_joints: limbs.map(|j| clip.skeleton()[j].name.clone()).collect(),
        });
        evidence.offer(seen, &offer);
        self.so_far().offer(seen, &offer);
    }

    /// Gives each clip its rig's calibration, once all of the file's have made their offers.
    fn calibrate(&self, done: &mut Conformed) {
        let mut profiles = BTreeMap::new();
        for clip in done.clips.iter_mut().flat_map(|(_, clip)| clip).filter(|_| self.calibrates) {
            let Some(key) = clip.provenance.rig else { continue };
            let profile = profiles.entry(key).or_insert_with(|| self.profile(key));
            clip.calibration = profile.as_ref().and_then(|profile| profile.calibration.clone());
        }
        let digest = |(key, own): (_, Option<Arc<RigProfile>>)| Some((key, own?.digest(true)));
        done.used.0.extend(profiles.into_iter().filter_map(digest));
    }

    fn profile(&self, key: Checksum) -> Option<Arc<RigProfile>> {
        self.decided.0.get(&key).cloned().or_else(|| self.so_far().decide(key).map(Arc::new))
    }

    fn so_far(&self) -> MutexGuard<'_, Evidence> {
        self.so_far.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pending {
    fn new(mut raw: RawClip, overrides: &Overrides, frameless: Frameless) -> Result<Self> {
        let is_at_rest = raw.poses.frames() == 0;
        if is_at_rest && frameless == Frameless::Refused {
            let message = "the file has a skeleton but no frames; export it with its motion, or \
                           use it as the rig of `retarget`";
            return Err(Error::new(Code::ClipNoFrames, message));
        }
        if is_at_rest {
            rest_pose::as_one_frame(&mut raw);
        }
        // Motion is written as a rule corrected it. A rig keeps its file's space, so that results bind to it.
        let is_corrected = overrides.unit.is_some_and(|unit| raw.unit != Some(unit))
            || overrides.up.is_some_and(|up| raw.up != Some(up));
        if is_corrected && frameless == Frameless::Refused {
            raw.hierarchy = None;
        }
        repair::repair(&mut raw, overrides.unit)?;
        Ok(Self { seen: Observation::of(&raw, overrides)?, raw, is_at_rest })
    }
}

/// The places of the bodies with legs in each take that has several.
fn casts(clips: &[(String, Result<Pending>)]) -> Vec<Vec<usize>> {
    let mut takes = BTreeMap::<usize, Vec<usize>>::new();
    for (place, (_, own)) in clips.iter().enumerate() {
        let with_legs = own.as_ref().ok().filter(|own| own.seen.space.size.has_legs);
        if let Some(take) = with_legs.and_then(|own| own.raw.take) {
            takes.entry(take).or_default().push(place);
        }
    }
    takes.into_values().filter(|cast| cast.len() > 1).collect()
}

/// A file has one unit, and its largest actor is the likeliest to be an adult.
fn share_unit(clips: &mut [(String, Result<Pending>)], cast: &[usize]) {
    let spaces = cast.iter().flat_map(|&place| &clips[place].1).map(|own| &own.seen.space);
    let Some(largest) = spaces.max_by(|a, b| a.size.leg.total_cmp(&b.size.leg)) else { return };
    let unit = largest.unit;
    for &place in cast {
        clips[place].1.iter_mut().for_each(|own| own.seen.take_unit(unit));
    }
}

/// Lets retargeting scale the actors' paths alike, so that they keep their distance.
fn share_scale(clips: &mut [(String, Result<Clip>)], cast: &[usize]) {
    let people = cast.iter().flat_map(|&place| &clips[place].1);
    let leg = mean(people.map(|clip| clip.body.leg_length));
    for &place in cast {
        clips[place].1.iter_mut().for_each(|clip| clip.provenance.cast_leg_m = leg);
    }
}
