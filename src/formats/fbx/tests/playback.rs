//! Which layers and keys play, and which way the result faces.

use super::*;

/// A take in which the base of an arm goes 1 along X in a second. Returns the take's layer too.
fn sliding() -> (Document, u64, u64) {
    let mut document = Document::default();
    // The mode of 30 fps.
    document.settings = number("TimeMode", 6.0);
    let [base, ..] = arm(&mut document, 0, [""; 3]);
    let layer = document.take("slide");
    document.animate(layer, base, "Lcl Translation|X", &[(0.0, 0.0), (1.0, 1.0)]);
    (document, base, layer)
}

#[test]
fn muted_layers_and_those_beside_a_solo_layer_do_not_play() {
    for (flags, travel, frames) in [
        (["Lock", "Lock"], 111.0, 61),
        (["Mute", "Lock"], 101.0, 61),
        (["Lock", "Mute"], 11.0, 31),
        (["Solo", "Lock"], 11.0, 31),
        (["Solo", "Solo"], 111.0, 61),
    ] {
        let (mut document, base, first) = sliding();
        for (flag, end) in flags.into_iter().zip([(1.0, 10.0), (2.0, 100.0)]) {
            let properties = [(flag, 1.0), ("Weight", 100.0), ("BlendMode", 0.0)];
            let layer = document.layer(first, &properties.map(|(k, v)| number(k, v)).concat());
            document.animate(layer, base, "Lcl Translation|X", &[(0.0, 0.0), end]);
        }
        let clip = read(&document).remove(0);
        assert_hand_ends_at(&clip, [5.0 + travel, 0.0, 0.0]);
        assert_eq!(clip.poses.frames(), frames);
        assert_eq!(has(&clip.notes, "fbx.layers_muted"), travel < 111.0);
    }
}

#[test]
fn a_lone_take_keeps_to_its_range_unless_that_has_no_keys() {
    for (range, frames, end) in
        [([0.2, 0.5], 10, 0.5), ([0.0, 9.0], 31, 1.0), ([3.0, 4.0], 31, 1.0)]
    {
        let [start, stop] = range.map(|seconds| (seconds * document::TICKS).round());
        let range = number("LocalStart", start) + &number("LocalStop", stop);
        let stack = "\"AnimStack::slide\", \"\" {\n";
        let text =
            sliding().0.text().replace(stack, &format!("{stack}Properties70: {{\n{range}}}\n"));
        let clip = try_read(text.as_bytes()).unwrap().remove(0);
        assert_eq!((clip.poses.frames(), has(&clip.notes, "fbx.take_range")), (frames, end < 1.0));
        assert_hand_ends_at(&clip, [5.0 + end, 0.0, 0.0]);
    }
}

#[test]
fn each_of_the_48_systems_of_axes_gives_side_up_and_front_as_x_y_and_z() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for signs in 0..8 {
            let (mut document, mut offset) = (Document::default(), [0.0; 3]);
            for (place, name) in ["CoordAxis", "UpAxis", "FrontAxis"].into_iter().enumerate() {
                let sign = f64::from(1 - 2 * (signs >> place & 1));
                document.settings += &number(name, order[place] as f64);
                document.settings += &number(&format!("{name}Sign"), sign);
                offset[order[place]] = sign * (place + 1) as f64;
            }
            document.settings += &number("UnitScaleFactor", 100.0);
            let base = document.bone("base", 0, &at(offset));
            let tip = document.bone("tip", base, &at(offset));
            bend(&mut document, "bend", tip);
            let clip = conform(read(&document).remove(0), &Overrides::default()).unwrap();
            let miss = (clip.positions_at(0)[1] - Vec3::new(2.0, 4.0, 6.0)).norm();
            assert!(miss < 1e-5, "{order:?}, {signs}: {miss}");
        }
    }
}

#[test]
fn a_rule_for_another_up_axis_sets_the_stated_front_aside() {
    let mut document = sliding().0;
    let axes = [("UpAxis", 2.0), ("FrontAxis", 0.0), ("CoordAxis", 1.0)];
    document.settings = axes.map(|(name, value)| number(name, value)).concat();
    for (up, hand) in [(Up::Z, [0.0, -6.0, 0.0]), (Up::Y, [6.0, 0.0, 0.0])] {
        let overrides = Overrides { up: Some(up), ..Overrides::default() };
        let clips = read_with(document.text().as_bytes(), &overrides, &Limits::default());
        assert_hand_ends_at(&clips.unwrap()[0], hand);
    }
}

#[test]
fn sparse_splines_are_sampled_at_the_scenes_rate() {
    // The modes of 60 fps, and of a rate of the scene's own.
    for (mode, fps) in [(3.0, 60.0), (14.0, 20.0)] {
        let mut document = Document::default();
        document.settings = number("TimeMode", mode) + &number("CustomFrameRate", 20.0);
        let [base, ..] = arm(&mut document, 0, [""; 3]);
        let layer = document.take("sway");
        document.animate(layer, base, "Lcl Translation|X", &[(0.0, 0.0), (0.05, 1.0), (0.1, 0.0)]);
        let cubic = document.text().replace("KeyAttrFlags: *1 {\na: 4", "KeyAttrFlags: *1 {\na: 8");
        assert_eq!(try_read(cubic.as_bytes()).unwrap()[0].fps, fps);
        assert_eq!(read(&document)[0].fps, 20.0);
    }
}
