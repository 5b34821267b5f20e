//! What is printed of a blind study and of its answers.

use std::collections::BTreeSet;

use crate::base::counted;
use crate::eval::blind::{Question, Share};
use crate::jobs::{BlindStudy, Combined};
use crate::report::table::{NumberTable, Style, indented};

pub(crate) fn study_lines(study: &BlindStudy) -> Vec<String> {
    let ([first, second], key) = (&study.candidates, study.key.display());
    let (page, pairs) = (study.page.display(), counted(study.pairs as u64, "pair"));
    vec![
        format!("{page}: {pairs} of {first} and {second}. Send it to each viewer."),
        format!("{key}: which is which. Keep it from the viewers."),
        format!("\nWhen their files are back: posemill answers {key} FILE..."),
    ]
}

pub(crate) fn answer_lines(result: &Combined) -> Vec<String> {
    let (viewers, [first, second]) = (counted(result.viewers as u64, "viewer"), &result.candidates);
    let mut lines = vec![format!("{viewers}, {}", counted(result.pairs as u64, "pair"))];
    let row = |name: &str, cell: &dyn Fn(&Question) -> String| {
        Vec::from_iter([name.to_owned()].into_iter().chain(result.questions.iter().map(cell)))
    };
    let mut add = |title: &str, mut rows: Vec<Vec<String>>| {
        rows.insert(0, row("", &|own| own.question.clone()));
        lines.extend([String::new(), title.to_owned()]);
        lines.extend(indented(NumberTable(rows).lines(Style::Text)));
    };
    let count = |share: Option<Share>| share.map_or(0, |own| own.answers);
    let shares = vec![
        row("preferred", &|own| own.preferred.clone().unwrap_or_else(|| "not clear".to_owned())),
        row(first, &|own| percent(own.chosen[0])),
        row(second, &|own| percent(own.chosen[1])),
        row("no clear difference", &|own| percent(own.no_difference)),
        row(&format!("{first}, with half of those"), &|own| percent(own.preference)),
        row("answers", &|own| count(own.preference).to_string()),
    ];
    add("Share of answers [95% interval]", shares);
    let measures =
        BTreeSet::from_iter(result.questions.iter().flat_map(|own| own.agreement.keys()));
    let with_count = |share: Option<Share>| format!("{} ({})", percent(share), count(share));
    let agreement = |name: &String| row(name, &|own| with_count(own.agreement.get(name).copied()));
    let left = row("the left side", &|own| with_count(own.left));
    let title = "Choices that went to the better score, where chance gives 50% (answers)";
    add(title, measures.into_iter().map(agreement).chain([left]).collect());
    lines
}

fn percent(share: Option<Share>) -> String {
    let Some(Share { share, interval, .. }) = share else { return "-".to_owned() };
    let interval =
        interval.map(|own| format!(" [{:.0}, {:.0}]", 100.0 * own.low, 100.0 * own.high));
    format!("{:.0}%{}", 100.0 * share, interval.unwrap_or_default())
}
