use super::*;

fn walk() -> Clip {
    let mut clip = sample(WALK);
    clip.set_motion(clip.poses().clone(), 30.0);
    let labels = [("subject", "s1"), ("caption", "walks"), ("caption.2", "trips [twice")];
    clip.labels = labels.map(|(key, value)| (key.to_owned(), value.to_owned())).into();
    clip.measures.insert("quality.pop_m".into(), 0.1);
    clip.measures.insert("quality.pop_frame".into(), 17.0);
    clip
}

fn verdict(options: Value) -> Option<String> {
    try_run(walk(), "filter", options).err().map(|error| error.to_string())
}

#[test]
fn a_clip_on_its_bounds_is_kept() {
    let bounds = json!({"length_s": 4, "quality.pop_m": 0.1});
    assert_eq!(verdict(json!({"min": bounds, "max": bounds})), None);
}

#[test]
fn every_reason_is_given() {
    assert_eq!(
        verdict(json!({"min": {"length_s": 5}, "max": {"quality": {"pop_m": 0.05}}})).unwrap(),
        "`length_s` is 4, under `min` (5); `quality.pop_m` is 0.1, over `max` (0.05), worst at \
         frame 17 [filter.measure]"
    );
}

#[test]
fn a_doubt_about_the_unit_goes_with_the_reasons() {
    let mut clip = walk();
    clip.note(crate::base::Code::RigOddSize, "its leg is 82 m");
    let error = try_run(clip, "filter", json!({"max": {"quality.pop_m": 0.05}})).unwrap_err();
    assert!(error.message().ends_with("17; it may be misread: its leg is 82 m [rig.odd_size]"));
}

#[test]
fn labels_match_by_text_or_glob_in_any_row() {
    let passes =
        json!({"keep": {"subject": ["x", "s?"]}, "drop": {"mood": ["*"], "subject": ["s"]}});
    assert_eq!(verdict(passes), None);
    for (options, words) in [
        (json!({"keep": {"subject": ["s2"]}}), "`subject` is \"s1\", which is not in `keep`"),
        (json!({"keep": {"mood": ["*"]}}), "it has no `mood`"),
        (json!({"drop": {"caption": ["*trip*"]}}), "\"trips [twice\", which is in `drop`"),
        (json!({"drop": {"caption": ["trips [twice"]}}), "in `drop`"),
    ] {
        let verdict = verdict(options).unwrap();
        assert!(verdict.contains(words) && verdict.ends_with("[filter.label]"), "{verdict}");
    }
}

#[test]
fn a_clip_without_a_measure_that_it_should_have_is_set_aside_unless_asked() {
    let mut options = json!({"max": {"quality.skate_m_per_s": 0}});
    let reason = verdict(options.clone()).unwrap();
    assert!(reason.contains("`quality.skate_m_per_s`") && reason.ends_with("[filter.no_measure]"));
    options["keep_unmeasured"] = true.into();
    assert_eq!(codes(&run(walk(), "filter", options), "filter"), ["filter.unmeasured"]);
}

#[test]
fn a_measure_that_does_not_apply_is_only_noted() {
    let options = json!({"max": {"mirror.miss_m": 1, "quality.knee_backward_deg": 1}});
    let mut limbless = animate(&[None], (9, 30.0), |_, _| (Vec3::y(), Quat::identity()));
    assert_eq!(codes(&run(limbless.clone(), "filter", options.clone()), "filter").len(), 2);
    limbless.provenance.mirrored = true;
    for clip in [limbless, walk()] {
        assert_eq!(
            try_run(clip, "filter", options.clone()).unwrap_err().code(),
            "filter.no_measure"
        );
    }
}

#[test]
fn a_filter_that_keeps_all_or_none_is_refused() {
    for (options, key) in [
        (json!({}), "min"),
        (json!({"min": {"length_s": 2}, "max": {"length_s": 1}}), "min"),
        (json!({"keep": {"subject": []}}), "keep"),
    ] {
        assert_eq!(build("filter", options).check().unwrap_err().key, key);
    }
}
