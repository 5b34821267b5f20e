//! Which takes move which skeleton, and at what times to sample them.

use std::collections::{BTreeMap, HashMap};

use ufbx::{AnimCurve, AnimLayer, AnimOpts, AnimRoot, AnimStack, Scene};

use super::character::{Character, Frames};
use crate::base::{Code, Error, Note, Result};
use crate::formats::timing::{RateCodes, Timing};

/// What Autodesk's programs call the take that every scene starts with. Mixamo leaves it in.
const DEFAULT_TAKE: &str = "Take 001";

/// Seconds by which a take's stated range may miss its keys through rounding.
const ROUNDED_RANGE: f64 = 1e-3;

/// The ends of the names of all properties that place a node, such as `Lcl Rotation`.
const PLACING: [&str; 5] = ["Translation", "Rotation", "Scaling", "Pivot", "Offset"];

pub(super) struct Take<'a> {
    pub(super) name: String,
    stack: &'a AnimStack,
    /// Those that play, from the base up.
    layers: Vec<&'a AnimLayer>,
    /// Each skeleton that it moves, with the curves that do so. None of those is empty.
    pub(super) cast: Vec<(&'a Character<'a>, Vec<&'a AnimCurve>)>,
}

impl<'a> Take<'a> {
    /// The takes that hold motion, and the names of the others.
    pub(super) fn all(scene: &'a Scene, characters: &'a [Character]) -> (Vec<Self>, Vec<String>) {
        let mut users = HashMap::<u32, Vec<usize>>::new();
        for (index, character) in characters.iter().enumerate() {
            character.element_ids().for_each(|id| users.entry(id).or_default().push(index));
        }
        let take = |stack: &'a AnimStack| {
            let mut cast = BTreeMap::<usize, Vec<&AnimCurve>>::new();
            let layers = playing_layers(stack);
            let props = layers.iter().flat_map(|layer| &layer.anim_props);
            for prop in props.filter(|prop| PLACING.iter().any(|end| prop.prop_name.ends_with(end)))
            {
                let curves = prop.anim_value.curves.iter().flatten();
                for curve in curves.filter(|curve| !curve.keyframes.is_empty()) {
                    for &user in users.get(&prop.element.element_id).into_iter().flatten() {
                        cast.entry(user).or_default().push(curve);
                    }
                }
            }
            let cast = cast.into_iter().map(|(user, curves)| (&characters[user], curves)).collect();
            Self { name: stack.element.name.to_string(), stack, layers, cast }
        };
        let takes: Vec<Self> = scene.anim_stacks.iter().map(|stack| take(stack)).collect();
        let any_moves = takes.iter().any(Self::moves);
        let (kept, skipped): (Vec<_>, Vec<_>) = takes.into_iter().partition(|take| {
            let is_filler = any_moves && take.name.ends_with(DEFAULT_TAKE) && !take.moves();
            !take.cast.is_empty() && !is_filler
        });
        (kept, skipped.into_iter().map(|take| take.name).collect())
    }

    fn moves(&self) -> bool {
        let mut curves = self.cast.iter().flat_map(|(_, curves)| curves);
        curves.any(|curve| curve.keyframes.windows(2).any(|keys| keys[0].value != keys[1].value))
    }

    /// The blend of its playing layers. ufbx's own has the muted ones too.
    pub(super) fn anim(&self, scene: &Scene) -> Result<AnimRoot> {
        let ids: Vec<u32> = self.layers.iter().map(|layer| layer.element.typed_id).collect();
        let options = AnimOpts { layer_ids: ids.as_slice().into(), ..AnimOpts::default() };
        ufbx::create_anim(scene, options).map_err(|error| {
            let (name, cause) = (&self.name, &error.description);
            let message = format!("the layers of {name:?} cannot be blended ({cause})");
            Error::new(Code::FbxDamaged, format!("{message}; export it again"))
        })
    }

    pub(super) fn muted_note(&self) -> Option<Note> {
        let muted = self.stack.layers.len() - self.layers.len();
        let message = format!("left out {muted} layer(s) that are muted, or beside a solo layer");
        (muted > 0).then(|| Note::new(Code::FbxLayersMuted, message))
    }

    /// From the first key to the last, within the take's range if it states one that has keys.
    pub(super) fn frames(
        &self,
        curves: &[&AnimCurve],
        scene: &Scene,
        stated_fps: Option<f64>,
    ) -> Result<(Frames, Vec<Note>)> {
        // A lone key holds for all time, so its own says nothing of when the motion is.
        let mut timed = curves.to_vec();
        timed.retain(|curve| curve.keyframes.len() > 1);
        let timed = if timed.is_empty() { &curves[..1] } else { &timed };
        let keys = || timed.iter().flat_map(|curve| &curve.keyframes).map(|key| key.time);
        let (first, last) = (keys().fold(f64::MAX, f64::min), keys().fold(f64::MIN, f64::max));

        let (from, to) = (first.max(self.stack.time_begin), last.min(self.stack.time_end));
        let is_cut = from < to && (from - first).max(last - to) > ROUNDED_RANGE;
        let (start_s, end_s) = if is_cut { (from, to) } else { (first, last) };

        // Counted from the start, so that float32 holds them even in a take timed from midnight.
        let times = |curve: &&AnimCurve| -> Vec<f32> {
            let times = curve.keyframes.iter().map(|key| key.time);
            let inside = times.filter(|time| (start_s..=end_s).contains(time));
            inside.map(|time| (time - start_s) as f32).collect()
        };
        let mut times: Vec<_> = timed.iter().map(times).collect();
        times.dedup();
        let times: Vec<&[f32]> = times.iter().map(Vec::as_slice).collect();
        let codes = RateCodes {
            rate_chosen: Code::FbxRateChosen,
            between: Code::FbxKeysBetweenFrames,
            odd_times: Code::FbxOddTimes,
            retimed: Code::FbxRetimed,
        };
        let mut keyframes = timed.iter().flat_map(|curve| &curve.keyframes);
        let has_splines = keyframes.any(|key| key.interpolation == ufbx::Interpolation::Cubic);
        let scene_fps = Some(scene.settings.frames_per_second);
        let (timing, note) =
            Timing::of(&times, has_splines, [0.0, end_s - start_s], stated_fps, scene_fps, codes)
                .map_err(|error| {
                Error::new(error.kind(), format!("in {:?}, {}", self.name, error.message()))
            })?;
        let cut = is_cut.then(|| {
            let message = format!("left out keys beyond the take's range, {from:.3} to {to:.3} s");
            Note::new(Code::FbxTakeRange, message)
        });
        let frames = Frames {
            start_s,
            fps: timing.fps,
            sample_rate: timing.sample_rate,
            count: timing.frames,
        };
        Ok((frames, note.into_iter().chain(cut).collect()))
    }
}

/// The layers that are not muted. If any is solo, only those, over the base layer: Maya and
/// MotionBuilder always play that one.
fn playing_layers(stack: &AnimStack) -> Vec<&AnimLayer> {
    let is_set = |layer: &AnimLayer, flag| {
        layer.element.props.find_prop(flag).is_some_and(|prop| prop.value_int != 0)
    };
    let any_solo = stack.layers.iter().any(|layer| is_set(layer, "Solo"));
    let plays = |&(place, layer): &(usize, &AnimLayer)| {
        !is_set(layer, "Mute") && (place == 0 || !any_solo || is_set(layer, "Solo"))
    };
    let layers = stack.layers.iter().map(|layer| &**layer).enumerate();
    layers.filter(plays).map(|(_, layer)| layer).collect()
}
