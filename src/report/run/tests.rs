use twox_hash::XxHash3_64;

use super::excerpts::Candidates;
use super::*;
use crate::base::{Code, Error, Note};
use crate::dataset::{ClipRow, Rejected, Timings};

/// The page for 100,000 clips and up to as many refusals, without excerpts.
fn large_page(caption: impl Fn(u64) -> String, refusals: u64) -> String {
    let (mut survey, mut contents) = (Survey::default(), DatasetSummary::default());
    for index in 0..100_000_u64 {
        let random = XxHash3_64::oneshot(&index.to_le_bytes());
        let clip = ClipRow {
            clip_id: format!(
                "studio/session_{:03}/subject_{}/walk_and_turn_take_{index:06}",
                index / 500,
                random % 90
            ),
            skeleton: format!("j22-{:012x}", index / 1000),
            frames: 30 + random % 3000,
            fps: 30.0,
            labels: [("caption".to_owned(), caption(random))].into(),
            notes: vec![Note::new(Code::RigUnit, "read as centimetres")],
            ..ClipRow::default()
        };
        let share = Some((random >> 40) as f32 / (1 << 24) as f32);
        if index < refusals {
            let why =
                format!("this frame has {} values, but the hierarchy declares 69", random % 67);
            let (id, error) = (&clip.clip_id, Error::new(Code::FileEmpty, why));
            let rejected = Rejected::new(&format!("{id}.bvh"), id, error);
            contents.add_rejected(&rejected);
            survey.add_rejected(&rejected);
        }
        contents.add_clip(&clip);
        survey.add_clip(&clip, Figures { speed_m_per_s: share, contact_share: share });
    }
    page_of(survey, &contents)
}

fn page_of(mut survey: Survey, contents: &DatasetSummary) -> String {
    survey.candidates = Candidates::default();
    let run = Run {
        folder: "large".as_ref(),
        inputs: 100_000,
        contents,
        skeletons: &BTreeMap::new(),
        warnings: &[],
        timings: &Timings::default(),
        recipe: json!({}),
        scenery: None,
        locate: &|_| unreachable!(),
    };
    run.page(survey).unwrap()
}

const LEFT_OUT: &str = "Only the first";
const MOST_BYTES: usize = 10_000_000 - excerpts::ALL_BYTES;

#[test]
fn a_hundred_thousand_captioned_clips_and_refusals_all_fit() {
    let words: Vec<_> = "a person walks runs slowly forward then turns left right and waves their hand while crouching".split(' ').collect();
    let caption = |random: u64| {
        Vec::from_iter((0..12).map(|at| words[(random >> (4 * at)) as usize % 16])).join(" ")
    };
    let page = large_page(caption, 100_000);
    if let Some(folder) = std::env::var_os("POSEMILL_SCREENSHOTS") {
        std::fs::write(Path::new(&folder).join("large.html"), &page).unwrap();
    }
    assert!(page.len() < MOST_BYTES && !page.contains("fit in this table"), "{} bytes", page.len());
}

#[test]
fn rows_that_do_not_fit_are_left_out_and_the_page_says_so() {
    let noise = |random: u64| {
        (1..20)
            .map(|at| format!("{:x}", XxHash3_64::oneshot(&(random ^ at).to_le_bytes())))
            .collect()
    };
    let page = large_page(noise, 0);
    assert!(page.len() < MOST_BYTES && page.contains(LEFT_OUT), "{} bytes", page.len());
}

#[test]
fn before_is_plotted_ahead_of_after_and_what_is_always_zero_only_named() {
    let (mut survey, mut contents) = (Survey::default(), DatasetSummary::default());
    let measures = [("a.gap_after_m", 0.1), ("a.gap_before_m", 0.2), ("a.miss_m", 0.0)];
    let measures = measures.map(|(name, value)| (name.to_owned(), value)).into();
    let clip = ClipRow { frames: 30, fps: 30.0, measures, ..ClipRow::default() };
    contents.add_clip(&clip);
    survey.add_clip(&clip, Figures { speed_m_per_s: None, contact_share: None });
    let page = page_of(survey, &contents);
    let plot = |name: &str| page.find(&format!("<b>a.{name}_m</b>"));
    assert!(plot("gap_before").unwrap() < plot("gap_after").unwrap());
    assert!(plot("miss").is_none() && page.contains("<code>a.miss_m</code>."));
}
