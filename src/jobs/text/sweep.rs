//! The tables of a sweep.

use crate::base::{Code, counted, done_before};
use crate::eval::sweep::{Cell, Group, Interaction, Score, Status, Times, level_text, levels_text};
use crate::jobs::SweepResult;
use crate::report::digits;
use crate::report::sweep::{percent, signed};
use crate::report::table::{NumberTable, Style, indented};

/// Pairs that are listed for each score.
const PAIRS: usize = 6;

pub(crate) fn lines(result: &SweepResult) -> Vec<String> {
    let cells = &result.cells;
    let count = |is: &dyn Fn(&Cell) -> bool| cells.iter().filter(|cell| is(cell)).count() as u64;
    let statuses =
        Status::ALL.into_iter().filter_map(|status| match count(&|cell| cell.status == status) {
            0 => None,
            count => Some(format!("{count} {}", status.name().replace('_', " "))),
        });
    let all = cells.len() as u64;
    let mut lines = vec![format!(
        "{}: {} ({}){}",
        result.output.display(),
        counted(all, "cell"),
        Vec::from_iter(statuses).join(", "),
        done_before(count(&|cell| cell.reused), all)
    )];
    for score in &result.analysis.scores {
        lines.extend(section(result, score));
    }
    if let Some(Times { p50_s, p90_s, p99_s, max_s, cells, .. }) = result.analysis.time {
        let [p50, p90, p99, max] = [p50_s, p90_s, p99_s, max_s].map(|time| digits(time.into(), 3));
        let cells = counted(cells as u64, "cell");
        lines.push(format!(
            "\nSeconds a cell, over {cells}: P50 {p50}, P90 {p90}, P99 {p99}, maximum {max}"
        ));
    }
    let is_kept_failure = |cell: &Cell| {
        cell.reused && matches!(cell.code, Some(Code::SweepProgramFailed | Code::SweepTimedOut))
    };
    if cells.iter().any(is_kept_failure) {
        lines.push("\nFailures from before were kept; --retry runs them again".to_owned());
    }
    lines.push(format!("\nTable: {}\nReport: {}", result.table.display(), result.report.display()));
    lines
}

fn section(result: &SweepResult, score: &Score) -> Vec<String> {
    let (name, cost) = (&score.goal.score, &result.analysis.cost);
    let better = if score.goal.maximize { "higher" } else { "lower" };
    let mut lines =
        vec![format!("\n{name}: mean {}, and {better} is better", digits(score.mean, 3))];
    if let Some(best) = score.front.last().filter(|best| !best.parameters.is_empty()) {
        let (value, levels) = (digits(best.value, 3), levels_text(&best.parameters));
        lines.push(format!("  The best setting has {value}: {levels}"));
    }
    if result.cells.iter().any(|cell| cell.status != Status::Ok) {
        lines.push(format!(
            "  A cell that is not ok counts as the worst, {}",
            digits(score.worst, 3)
        ));
    }
    let effects = score.effects.iter().flat_map(|effect| {
        effect.levels.iter().enumerate().map(move |(index, level)| {
            let head = [effect.parameter.clone(), percent(effect.share)];
            let mut row = Vec::from(if index == 0 { head } else { Default::default() });
            row.extend([level_text(&level.value), mean(&level.group), signed(level.group.effect)]);
            let ends =
                level.interval.map(|ends| [ends.low, ends.high].map(|end| digits(end.into(), 3)));
            row.push(ends.map(|ends| format!("95%: {}", ends.join(" to "))).unwrap_or_default());
            row
        })
    });
    lines.extend(table(["Main effect", "variance", "level", "mean", "effect", ""], effects));
    let pairs = score.interactions.iter().take(PAIRS);
    let pairs = pairs.map(|pair| vec![pair.parameters.join(" x "), percent(pair.share)]);
    lines.extend(table(["Interaction", "variance"], pairs));
    if let Some(Interaction { parameters, levels, .. }) =
        score.interactions.first().filter(|_| name != cost)
    {
        let [rows, columns] = parameters.each_ref().map(|name| result.grid.level_texts(name));
        let row = |(level, groups): (String, &Vec<Group>)| {
            [level].into_iter().chain(groups.iter().map(mean)).collect()
        };
        let header = [parameters.join(" \\ ")].into_iter().chain(columns);
        lines.extend(table(header, rows.into_iter().zip(levels).map(row)));
    }
    let parameters = result.grid.parameters.iter().map(|parameter| parameter.name.as_str());
    let front = score.front.iter().enumerate().map(|(index, setting)| {
        let levels = setting.parameters.values().map(level_text);
        let figures = [setting.value, setting.cost].map(|value| digits(value, 3));
        [(index + 1).to_string()].into_iter().chain(levels).chain(figures).collect()
    });
    lines.extend(table(["Front"].into_iter().chain(parameters).chain(["score", cost]), front));
    lines
}

fn mean(group: &Group) -> String {
    match group.failed {
        0 => digits(group.mean, 3),
        failed => format!("({failed} failed) {}", digits(group.mean, 3)),
    }
}

/// After an empty line, or nothing if there are no rows.
fn table(
    header: impl IntoIterator<Item = impl Into<String>>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Vec<String> {
    let rows: Vec<Vec<String>> =
        [header.into_iter().map(Into::into).collect()].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return Vec::new();
    }
    let lines = indented(NumberTable(rows).lines(Style::Text));
    [String::new()].into_iter().chain(lines).collect()
}
