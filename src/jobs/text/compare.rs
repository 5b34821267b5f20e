//! The tables of a comparison.

use crate::base::counted;
use crate::eval::compare::across::Span;
use crate::jobs::CompareResult;
use crate::report::comparison::{Cell, Table, headlines, title};
use crate::report::table::{NumberTable, Style, indented};

pub(crate) fn lines(result: &CompareResult, details: bool) -> Vec<String> {
    let CompareResult { candidates, differences, spans, .. } = result;
    let mut clips = counted(result.clips as u64, "reference clip");
    if result.takes < result.clips {
        clips += &format!(" of {}", counted(result.takes as u64, "take"));
    }
    if result.left_out > 0 {
        clips += &format!(", and {} unreadable", result.left_out);
    }
    let mut lines = vec![clips];
    let mut add = |title: String, table: Table| {
        if !table.rows.is_empty() {
            lines.extend([String::new(), title]);
            lines.extend(table_lines(table));
        }
    };
    add("Failures".to_owned(), Table::failures(candidates));
    for span in spans.all().filter(|span| details || !matches!(span, Span::Horizon(_))) {
        let title = title(spans, span);
        add(format!("{title}: mean [95% interval] (clips)"), Table::means(candidates, span));
        let baseline = &candidates[0].name;
        let minus = format!("{title}: minus {baseline}, on the clips that both have");
        add(minus, Table::differences(differences, span));
        for one in candidates.iter().filter(|_| details) {
            add(format!("{title}: {}", one.name), Table::statistics(one, span));
        }
    }
    for score in headlines(candidates).take(if details { usize::MAX } else { 1 }) {
        add(format!("By label: {}", spans.name(score)), Table::groups(candidates, score));
    }
    if details {
        add("By label: failed clips".to_owned(), Table::failures_by_group(candidates));
    }
    add("Gates".to_owned(), Table::gates(candidates));
    if candidates.iter().any(|one| one.complete < result.clips) {
        let warning = "Incomplete clips are not in the means, which may look better for it.";
        lines.extend([String::new(), warning.to_owned()]);
    }
    lines
}

fn table_lines(table: Table) -> Vec<String> {
    let text = |Cell { value, interval, count, .. }| {
        let interval = if interval.is_empty() { interval } else { format!(" [{interval}]") };
        let count = if count.is_empty() { count } else { format!(" ({count})") };
        value + &interval + &count
    };
    let rows = table.rows.into_iter().map(|row| row.into_iter().map(text).collect());
    indented(NumberTable([table.header].into_iter().chain(rows).collect()).lines(Style::Text))
}
