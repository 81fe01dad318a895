//! Rows of text, in each tabular format. Names come from drivers and files, so all are escaped.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};
use console::Style;

const WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Text,
    /// Text that may wrap.
    Prose,
    Number,
    /// A status or a verdict, which is coloured.
    Verdict,
    /// Text that is too long for a column in a terminal, where it is printed under its row instead.
    /// It must be the last column.
    Detail,
}

pub struct Column {
    title: String,
    kind: Kind,
}

impl Column {
    pub fn text(title: &str) -> Self {
        Self { title: title.to_owned(), kind: Kind::Text }
    }

    pub fn prose(title: &str) -> Self {
        Self { kind: Kind::Prose, ..Self::text(title) }
    }

    pub fn number(title: &str) -> Self {
        Self { kind: Kind::Number, ..Self::text(title) }
    }

    pub fn detail(title: &str) -> Self {
        Self { kind: Kind::Detail, ..Self::text(title) }
    }

    pub fn verdict(title: &str) -> Self {
        Self { kind: Kind::Verdict, ..Self::text(title) }
    }
}

pub struct Table {
    /// What tells this table from the others in CSV, which has no headings.
    pub subject: Option<String>,
    pub headings: Vec<String>,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
    pub footnotes: Vec<String>,
}

/// Replaces control characters with spaces, so that a name cannot send commands to a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

pub fn or_blank(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

fn colour(verdict: &str) -> Style {
    let style = Style::new().force_styling(true);
    match verdict.split(',').next().unwrap_or("") {
        "ok" | "best" | "tied" | "faster" | "matches" | "as-expected" => style.green(),
        "failed" | "slower" | "below" | "above" | "folded" | "fused" | "another-instruction" => {
            style.red().bold()
        }
        "suspect" => style.yellow().bold(),
        "known-gap" | "undecided" => style.yellow(),
        _ => style.dim(),
    }
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self {
            subject: None,
            headings: Vec::new(),
            columns: columns.into_iter().collect(),
            rows: Vec::new(),
            footnotes: Vec::new(),
        }
    }

    pub fn without_empty_columns(mut self) -> Self {
        for index in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[index].is_empty()) {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
            }
        }
        self
    }

    pub(super) fn for_terminal(&self, in_colour: bool) -> String {
        let mut grid = comfy_table::Table::new();
        grid.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        grid.set_width(WIDTH as u16 + 2);
        let columns = || self.columns.iter().filter(|column| column.kind != Kind::Detail);
        grid.set_header(columns().map(|column| printable(&column.title)));
        for row in &self.rows {
            grid.add_row(row.iter().zip(columns()).map(|(cell, column)| match column.kind {
                Kind::Verdict if in_colour => colour(cell).apply_to(cell).to_string(),
                _ => printable(cell),
            }));
        }
        for (cells, column) in grid.column_iter_mut().zip(&self.columns) {
            cells.set_padding((0, 2));
            if column.kind != Kind::Prose {
                cells.set_constraint(ColumnConstraint::ContentWidth);
            }
            if column.kind == Kind::Number {
                cells.set_cell_alignment(CellAlignment::Right);
            }
        }
        let mut body = grid.trim_fmt();
        if columns().count() < self.columns.len() {
            let indented =
                textwrap::Options::new(WIDTH).initial_indent("    ").subsequent_indent("    ");
            let details =
                self.rows.iter().map(|row| row.last().filter(|detail| !detail.is_empty()));
            let lines =
                body.lines().zip([None].into_iter().chain(details)).flat_map(|(line, detail)| {
                    [
                        Some(line.to_owned()),
                        detail.map(|detail| textwrap::fill(&printable(detail), &indented)),
                    ]
                });
            body = lines.flatten().collect::<Vec<_>>().join("\n");
        }
        if in_colour && let Some((header, rest)) = body.split_once('\n') {
            body = format!("{}\n{rest}", Style::new().force_styling(true).bold().apply_to(header));
        }
        let wrapping = textwrap::Options::new(WIDTH)
            .subsequent_indent("  ")
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let wrapped = |lines: &[String]| -> String {
            lines.iter().map(|line| textwrap::fill(&printable(line), &wrapping) + "\n").collect()
        };
        paragraphs([wrapped(&self.headings), body + "\n", wrapped(&self.footnotes)])
    }

    pub(super) fn to_markdown(&self) -> String {
        let escaped = |text: &String| -> String {
            let mark = |letter: char| "\\|<>*_[]&`~#@".contains(letter).then_some('\\');
            printable(text)
                .chars()
                .flat_map(|letter| mark(letter).into_iter().chain([letter]))
                .collect()
        };
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule =
            |column: &Column| if column.kind == Kind::Number { "--:" } else { "---" }.to_owned();
        let mut body = line(self.columns.iter().map(|column| escaped(&column.title)).collect());
        body += &line(self.columns.iter().map(rule).collect());
        body.extend(self.rows.iter().map(|row| line(row.iter().map(escaped).collect())));
        let headings = self.headings.iter().map(|heading| escaped(heading) + "\n");
        let footnotes = self.footnotes.iter().map(|note| format!("- {}\n", escaped(note)));
        paragraphs(headings.chain([body, footnotes.collect()]))
    }
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Merges the tables into one, which has every column that any of them has.
pub(super) fn to_csv(tables: &[Table]) -> anyhow::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut titles: Vec<&str> = Vec::new();
    for column in tables.iter().flat_map(|table| &table.columns) {
        if !titles.contains(&column.title.as_str()) {
            titles.push(&column.title);
        }
    }
    let header = titles
        .iter()
        .copied()
        .chain(tables.first().and_then(|first| first.subject.as_ref()).map(|_| "of"));
    let rows = tables.iter().flat_map(|table| {
        let places: Vec<Option<usize>> = titles
            .iter()
            .map(|title| table.columns.iter().position(|column| column.title == *title))
            .collect();
        table.rows.iter().map(move |row| {
            let cells = places.iter().map(|place| place.map_or("", |place| &row[place]));
            cells.chain(table.subject.as_deref()).collect()
        })
    });
    for row in [Vec::from_iter(header)].into_iter().chain(rows).filter(|row| !row.is_empty()) {
        // A spreadsheet would run such a cell as a formula.
        let is_formula = |cell: &str| {
            cell.trim_start().starts_with(['=', '+', '-', '@'])
                && cell.trim_end_matches('%').parse::<f64>().is_err()
        };
        let cells = row.into_iter().map(printable);
        writer.write_record(
            cells.map(|cell| if is_formula(&cell) { format!("'{cell}") } else { cell }),
        )?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        let mut table = Table::new([Column::text("name")]);
        table.rows.push(vec!["=a|<b>\x1b[2J".into()]);
        assert!(!table.for_terminal(false).contains('\x1b'));
        assert!(table.to_markdown().contains(r"| =a\|\<b\> \[2J |"));
        assert_eq!(to_csv(&[table]).unwrap(), "name\n'=a|<b> [2J\n");
    }
}
