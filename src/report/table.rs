//! Tables as plain text, Markdown or LaTeX.

use clap::ValueEnum;
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Style {
    Text,
    Markdown,
    Latex,
}

impl Style {
    /// Sentences that go with a table. LaTeX keeps them as comments.
    pub(crate) fn remarks(self, texts: &[String]) -> Vec<String> {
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
    pub(crate) fn legend(self, texts: &[String]) -> Vec<String> {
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
pub(crate) struct NumberTable(pub(crate) Vec<Vec<String>>);

impl NumberTable {
    pub(crate) fn lines(&self, style: Style) -> Vec<String> {
        let numbers = self.0[0].len() - 1;
        let joined = |separator: &str, escape: fn(&str) -> String| -> Vec<String> {
            let cells = |row: &Vec<String>| row.iter().map(|cell| escape(cell)).collect::<Vec<_>>();
            self.0.iter().map(|row| cells(row).join(separator)).collect()
        };
        match style {
            Style::Text => aligned(&self.0, 1),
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
}

/// Lines with the cells of `rows` aligned left, indented by two spaces.
pub(crate) fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    indented(aligned(&Vec::from_iter(rows.into_iter().map(Vec::from)), N))
}

pub(crate) fn indented(lines: Vec<String>) -> Vec<String> {
    lines.into_iter().map(|line| format!("  {line}")).collect()
}

/// Pads cells by their width in a terminal. The first `left` columns align left, and the rest right.
fn aligned(rows: &[Vec<String>], left: usize) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(width));
    let padded = |(column, cell): (usize, &String)| {
        let padding = " ".repeat(widths[column] - cell.width());
        if column < left { format!("{cell}{padding}") } else { padding + cell }
    };
    let line = |row: &Vec<String>| Vec::from_iter(row.iter().enumerate().map(padded)).join("  ");
    rows.iter().map(|row| line(row).trim_end().to_owned()).collect()
}

fn for_latex(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '_' | '&' | '%' | '$' | '#' | '{' | '}' => format!("\\{letter}"),
        '\\' | '^' | '~' => format!("\\symbol{{{}}}", u32::from(letter)),
        _ => letter.to_string(),
    };
    text.chars().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_take_two_columns() {
        let rows = [["歩く", "1"], ["run", "20"]].map(|row| row.map(str::to_owned));
        assert_eq!(
            NumberTable(rows.clone().map(Vec::from).into()).lines(Style::Text),
            ["歩く   1", "run   20"]
        );
        assert_eq!(columns(rows), ["  歩く  1", "  run   20"]);
    }
}
