//! The in-betweening benchmark's tables: the means, their caveats, and on request the details.

use crate::base::counted;
use crate::eval::inbetween::{MethodReport, Table};
use crate::eval::summary::{FEWEST_CLIPS, Interval};
use crate::jobs::InbetweenResult;
use crate::report::scores::{self, L2P, SHOWN, Shown, beside_published, label};
use crate::report::table::{NumberTable, Style};

/// Where along the gap the details sample the error, in percent.
const ALONG: [usize; 5] = [0, 25, 50, 75, 100];

pub(crate) fn lines(result: &InbetweenResult, style: Style, details: bool) -> Vec<String> {
    let page = Page { result, gaps: &result.protocol.gaps };
    let table = if style == Style::Text { page.stacked() } else { page.wide() };
    let legend = scores::legend(&result.methods, &result.lafan1, result.windows);
    let mut blocks =
        vec![style.remarks(&[page.heading()]), table.lines(style), style.legend(&legend)];
    if details {
        let grids = result.methods.iter().flat_map(|method| page.details(method));
        blocks.extend(grids.map(|grid| grid.lines(style)));
    }
    blocks.push(style.remarks(&page.remarks(details)));
    blocks.retain(|block| !block.is_empty());
    blocks.join(&String::new())
}

struct Page<'a> {
    result: &'a InbetweenResult,
    gaps: &'a [usize],
}

impl Page<'_> {
    fn heading(&self) -> String {
        let InbetweenResult { windows, test_clips, train_windows, train_clips, .. } = *self.result;
        let of = |windows: usize, clips: usize| {
            format!("{} of {}", counted(windows as u64, "window"), counted(clips as u64, "clip"))
        };
        format!("Test: {}. Training: {}.", of(windows, test_clips), of(train_windows, train_clips))
    }

    fn row(&self, name: impl Into<String>, cell: impl Fn(usize) -> String) -> Vec<String> {
        [name.into()].into_iter().chain(self.gaps.iter().map(|&gap| cell(gap))).collect()
    }

    fn header(&self, title: impl Into<String>) -> Vec<String> {
        self.row(title, |gap| format!("gap {gap}"))
    }

    fn numbers<T: Copy + Into<f64>>(
        &self,
        name: &str,
        shown: Shown,
        table: &Table<T>,
    ) -> Vec<String> {
        self.row(format!("  {name}"), |gap| {
            shown.cell(table.get(shown.0, gap).map(|&value| value.into()))
        })
    }

    /// A block for each metric, which fits a terminal.
    fn stacked(&self) -> NumberTable {
        let mut rows = Vec::new();
        for shown in SHOWN {
            let mut means = scores::rows(&self.result.methods, &self.result.lafan1);
            let is_measured =
                |table: &Table<f64>| self.gaps.iter().any(|&gap| table.get(shown.0, gap).is_some());
            means.retain(|(_, table)| is_measured(table));
            if !means.is_empty() {
                rows.push(if rows.is_empty() {
                    self.header(shown.1)
                } else {
                    self.row(shown.1, |_| String::new())
                });
                rows.extend(means.iter().map(|(name, table)| self.numbers(name, shown, table)));
            }
        }
        NumberTable(if rows.is_empty() { vec![self.header("No results")] } else { rows })
    }

    /// A row for each method, as in published tables.
    fn wide(&self) -> NumberTable {
        let columns =
            || SHOWN[..3].iter().flat_map(|&shown| self.gaps.iter().map(move |&gap| (shown, gap)));
        let titles = columns().map(|(shown, gap)| format!("{} {gap}", shown.1));
        let header = ["Method".to_owned()].into_iter().chain(titles).collect();
        let rows = scores::rows(&self.result.methods, &self.result.lafan1).into_iter().map(
            |(name, table)| {
                let cells =
                    columns().map(|(shown, gap)| shown.cell(table.get(shown.0, gap).copied()));
                [name].into_iter().chain(cells).collect()
            },
        );
        NumberTable([header].into_iter().chain(rows).collect())
    }

    fn details(&self, method: &MethodReport) -> [NumberTable; 2] {
        let mut rows = vec![self.header(format!("L2P of {}", label(method)))];
        rows.push(self.numbers("mean", L2P, &method.means));
        rows.extend(self.bounds(|gap| method.intervals.get(L2P.0, gap).copied()));
        for (other, differences) in &method.differences {
            let at = |gap| differences.get(L2P.0, gap);
            rows.push(
                self.row(format!("  less {other}"), |gap| L2P.cell(at(gap).map(|by| by.mean))),
            );
            rows.extend(self.bounds(|gap| at(gap)?.interval));
        }
        rows.extend([self.numbers("P50", L2P, &method.p50), self.numbers("P95", L2P, &method.p95)]);
        rows.extend(ALONG.map(|percent| {
            let at =
                |gap: usize| Some(method.along_gap.get(L2P.0, gap)?[(gap - 1) * percent / 100]);
            self.row(format!("  {percent}% along the gap"), |gap| L2P.cell(at(gap)))
        }));
        let themes = method.themes.iter();
        rows.extend(
            themes.map(|(theme, means)| self.numbers(&format!("theme {theme}"), L2P, means)),
        );

        let mut worst =
            vec![["Its worst windows", "start", "gap", "L2P"].map(str::to_owned).to_vec()];
        for (gap, windows) in &method.worst {
            worst.extend(windows.iter().take(1).map(|window| {
                let (name, l2p) = (format!("  {}", window.clip_id), L2P.cell(Some(window.l2p)));
                vec![name, window.start.to_string(), gap.to_string(), l2p]
            }));
        }
        [NumberTable(rows), NumberTable(worst)]
    }

    fn bounds(&self, at: impl Fn(usize) -> Option<Interval>) -> Vec<Vec<String>> {
        if self.result.test_takes < FEWEST_CLIPS {
            return Vec::new();
        }
        vec![
            self.row("    95% from", |gap| L2P.cell(at(gap).map(|interval| interval.low.into()))),
            self.row("    to", |gap| L2P.cell(at(gap).map(|interval| interval.high.into()))),
        ]
    }

    fn remarks(&self, details: bool) -> Vec<String> {
        let InbetweenResult { lafan1, test_takes, .. } = self.result;
        let mut remarks = beside_published(lafan1);
        if *test_takes < FEWEST_CLIPS {
            remarks.push(format!(
                "No 95% intervals: they take at least {FEWEST_CLIPS} test clips of distinct takes."
            ));
        }
        if !details {
            remarks.push("Add --details for spread, themes and the worst windows.".to_owned());
        }
        remarks
    }
}
