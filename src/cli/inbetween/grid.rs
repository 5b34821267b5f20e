//! One table, set as plain text, Markdown or LaTeX.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Style {
    Text,
    Markdown,
    Latex,
}

impl Style {
    /// Sentences that go with a table. LaTeX keeps them as comments.
    pub(super) fn remarks(self, texts: &[String]) -> Vec<String> {
        match self {
            Self::Text => texts.to_vec(),
            // Neighbouring lines would run together, and a leading star would become a bullet.
            Self::Markdown => {
                let paragraph = |text: &String| vec![text.replace('*', "\\*")];
                texts.iter().map(paragraph).collect::<Vec<_>>().join(&String::new())
            }
            Self::Latex => {
                texts.iter().map(|text| format!("% {}", text.replace('\n', " "))).collect()
            }
        }
    }

    /// Sentences that explain a table's marks, which its reader must see in every style.
    pub(super) fn legend(self, texts: &[String]) -> Vec<String> {
        match self {
            Self::Text | Self::Markdown => self.remarks(texts),
            Self::Latex => {
                let paragraph =
                    |text: &String| format!("{{\\footnotesize {}\\par}}", for_latex(text));
                texts.iter().map(paragraph).collect()
            }
        }
    }
}

/// The first row is the header. Rows are of one length, and all but their first cell are numbers.
pub(crate) struct Grid(pub(crate) Vec<Vec<String>>);

impl Grid {
    pub(crate) fn lines(&self, style: Style) -> Vec<String> {
        let numbers = self.0[0].len() - 1;
        let joined = |separator: &str, escape: fn(&str) -> String| -> Vec<String> {
            let cells = |row: &Vec<String>| row.iter().map(|cell| escape(cell)).collect::<Vec<_>>();
            self.0.iter().map(|row| cells(row).join(separator)).collect()
        };
        match style {
            Style::Text => self.aligned(),
            Style::Markdown => {
                let rows = joined(" | ", |cell| cell.replace('|', "\\|"));
                let mut lines: Vec<_> = rows.iter().map(|row| format!("| {row} |")).collect();
                lines.insert(1, format!("| --- |{}", " ---: |".repeat(numbers)));
                lines
            }
            Style::Latex => {
                let rows = joined(" & ", for_latex).into_iter().map(|row| row + " \\\\");
                let mut lines: Vec<_> = rows.collect();
                lines.insert(1, "\\hline".to_owned());
                lines.insert(0, format!("\\begin{{tabular}}{{l{}}}", "r".repeat(numbers)));
                lines.push("\\end{tabular}".to_owned());
                lines
            }
        }
    }

    fn aligned(&self) -> Vec<String> {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max();
        let cell = |(column, cell): (usize, &String)| match (column, width(column).unwrap_or(0)) {
            (0, width) => format!("{cell:<width$}"),
            (_, width) => format!("  {cell:>width$}"),
        };
        let line = |row: &Vec<String>| row.iter().enumerate().map(cell).collect::<String>();
        self.0.iter().map(|row| line(row).trim_end().to_owned()).collect()
    }
}

fn for_latex(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '_' | '&' | '%' | '$' | '#' | '{' | '}' => format!("\\{letter}"),
        '\\' | '^' | '~' => format!("\\symbol{{{}}}", u32::from(letter)),
        _ => letter.to_string(),
    };
    text.chars().map(escaped).collect()
}
