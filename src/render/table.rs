//! Rows of text, in each tabular format. Names come from drivers and files, so all are escaped.

use crate::result::Mark;
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};
use console::Style;
use regex::Regex;
use std::collections::HashSet;
use std::sync::LazyLock;

const WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ColumnKind {
    Text,
    /// Text that may wrap.
    Prose,
    Number,
    /// A status or a verdict, which is coloured.
    Verdict,
    /// Text that is too long for a column in a terminal, where it is printed under its row instead.
    Detail,
    /// A number for programs, which only CSV has.
    Plain,
}

pub struct Column {
    title: String,
    kind: ColumnKind,
    /// CSV has it after all the others, so that the released columns keep their places.
    is_added: bool,
    /// Unset for a figure that is rounded or has a unit, and that CSV has in a `Plain` column.
    is_in_csv: bool,
}

impl Column {
    pub fn text(title: &str) -> Self {
        Self { title: title.to_owned(), kind: ColumnKind::Text, is_added: false, is_in_csv: true }
    }

    pub fn prose(title: &str) -> Self {
        Self { kind: ColumnKind::Prose, ..Self::text(title) }
    }

    pub fn number(title: &str) -> Self {
        Self { kind: ColumnKind::Number, ..Self::text(title) }
    }

    pub fn rounded(title: &str) -> Self {
        Self { is_in_csv: false, ..Self::number(title) }
    }

    pub fn detail(title: &str) -> Self {
        Self { kind: ColumnKind::Detail, ..Self::text(title) }
    }

    pub fn plain(title: &str) -> Self {
        Self { kind: ColumnKind::Plain, ..Self::text(title) }.added()
    }

    pub fn added(self) -> Self {
        Self { is_added: true, ..self }
    }

    pub fn verdict(title: &str) -> Self {
        Self { kind: ColumnKind::Verdict, ..Self::text(title) }
    }
}

pub struct Table {
    /// What tells this table from the others in CSV, which has no headings.
    pub subject: Option<String>,
    pub headings: Vec<String>,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
    pub footnotes: Vec<String>,
    /// In a terminal, all of an answer is indented under its first heading, with no blank lines.
    pub is_answer: bool,
}

/// Replaces control characters with spaces, so that a name cannot send commands to a terminal.
pub fn printable(text: &str) -> String {
    escape_direction_marks(&text.replace(char::is_control, " "), "\\")
}

/// Spells out the marks that change the direction of text, so that a name cannot turn round the figures beside it.
pub fn escape_direction_marks(text: &str, backslash: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match u32::from(letter) {
            code @ (0x61c | 0x200e | 0x200f | 0x202a..=0x202e | 0x2066..=0x2069) => {
                shown += &format!("{backslash}u{{{code:x}}}")
            }
            _ => shown.push(letter),
        }
    }
    shown
}

pub fn or_blank(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

fn colour(verdict: &str) -> Style {
    let style = Style::new().force_styling(true);
    let is_marked = [Mark::DriverLimited, Mark::BelowExpected]
        .iter()
        .any(|mark| verdict.ends_with(&mark.to_string()));
    match verdict.split(',').next().unwrap_or("") {
        "ok" if is_marked => style.yellow(),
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
            is_answer: false,
        }
    }

    /// Adds a last column that names the marks of each row's figures. People see it only if any has one.
    pub fn add_marks(&mut self, marks: Vec<String>) {
        let has_any = marks.iter().any(|mark| !mark.is_empty());
        self.columns.push(if has_any {
            Column::text("mark").added()
        } else {
            Column::plain("mark")
        });
        for (row, mark) in self.rows.iter_mut().zip(marks) {
            row.push(mark);
        }
    }

    /// Sentences with no rows. CSV leaves them out.
    pub fn of_text(headings: Vec<String>, footnotes: Vec<String>) -> Self {
        Self { headings, footnotes, ..Self::new([]) }
    }

    /// CSV keeps them, so that it has the same columns for every device.
    pub fn without_empty_columns(mut self) -> Self {
        for (index, column) in self.columns.iter_mut().enumerate() {
            if self.rows.iter().all(|row| row[index].is_empty()) {
                column.kind = ColumnKind::Plain;
            }
        }
        self
    }

    /// The table's own cells of one row, each with its column, less those of the `hidden` kinds.
    fn cells<'a>(
        &'a self,
        row: &'a [String],
        hidden: &'a [ColumnKind],
    ) -> impl Iterator<Item = (&'a String, &'a Column)> {
        row.iter().zip(&self.columns).filter(|(_, column)| !hidden.contains(&column.kind))
    }

    fn titles(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.title.clone()).collect()
    }

    fn grid(&self, in_colour: bool) -> String {
        const HIDDEN: &[ColumnKind] = &[ColumnKind::Detail, ColumnKind::Plain];
        let (mut grid, titles) = (comfy_table::Table::new(), self.titles());
        grid.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        grid.set_width(WIDTH as u16 + 2);
        grid.set_header(self.cells(&titles, HIDDEN).map(|(title, _)| printable(title)));
        for row in &self.rows {
            grid.add_row(self.cells(row, HIDDEN).map(|(cell, column)| match column.kind {
                ColumnKind::Verdict if in_colour => colour(cell).apply_to(cell).to_string(),
                _ => printable(cell),
            }));
        }
        for (cells, (_, column)) in grid.column_iter_mut().zip(self.cells(&titles, HIDDEN)) {
            cells.set_padding((0, 2));
            if column.kind != ColumnKind::Prose {
                cells.set_constraint(ColumnConstraint::ContentWidth);
            }
            if column.kind == ColumnKind::Number {
                cells.set_cell_alignment(CellAlignment::Right);
            }
        }
        let mut body = grid.trim_fmt();
        if let Some(index) =
            self.columns.iter().position(|column| column.kind == ColumnKind::Detail)
        {
            let indented =
                textwrap::Options::new(WIDTH).initial_indent("    ").subsequent_indent("    ");
            let details =
                self.rows.iter().map(|row| Some(&row[index]).filter(|detail| !detail.is_empty()));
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
        body + "\n"
    }

    pub(super) fn for_terminal(&self, in_colour: bool) -> String {
        let wrapping = textwrap::Options::new(WIDTH)
            .subsequent_indent("  ")
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let wrapped = |lines: &[String]| -> String {
            lines.iter().map(|line| textwrap::fill(&printable(line), &wrapping) + "\n").collect()
        };
        if self.is_answer || self.columns.is_empty() {
            let items = wrapping.clone().initial_indent("  ").subsequent_indent("    ");
            let item = |line: &String| textwrap::fill(&printable(line), &items) + "\n";
            let (titles, verdict) =
                self.headings.split_at(if self.is_answer { 1 } else { self.headings.len() });
            let grid = if self.columns.is_empty() {
                String::new()
            } else {
                textwrap::indent(&self.grid(in_colour), "    ")
            };
            let [verdict, rest] =
                [verdict, &self.footnotes].map(|lines| String::from_iter(lines.iter().map(item)));
            return wrapped(titles) + &verdict + &grid + &rest;
        }
        paragraphs([wrapped(&self.headings), self.grid(in_colour), wrapped(&self.footnotes)])
    }

    pub(super) fn to_markdown(&self) -> String {
        let escaped = |text: &String| -> String {
            let mark = |letter: char| "\\|<>*_[]&`~#@".contains(letter).then_some('\\');
            printable(text)
                .chars()
                .flat_map(|letter| mark(letter).into_iter().chain([letter]))
                .collect()
        };
        let line = |row: &[String], text: &dyn Fn(&String, &Column) -> String| {
            let cells =
                self.cells(row, &[ColumnKind::Plain]).map(|(cell, column)| text(cell, column));
            format!("| {} |\n", Vec::from_iter(cells).join(" | "))
        };
        let rule = |_: &String, column: &Column| {
            if column.kind == ColumnKind::Number { "--:" } else { "---" }.to_owned()
        };
        let mut body = String::new();
        if !self.columns.is_empty() {
            body = line(&self.titles(), &|title, _| escaped(title)) + &line(&self.titles(), &rule);
            body.extend(self.rows.iter().map(|row| line(row, &|cell, _| escaped(cell))));
        }
        let headings = self.headings.iter().map(|heading| escaped(heading) + "\n");
        let footnotes = self.footnotes.iter().map(|note| format!("- {}\n", escaped(note)));
        paragraphs(headings.chain([body, footnotes.collect()]))
    }
}

/// Forums differ in their tags for tables, and all have `code`. A text's own tag could end that, so its
/// bracket is followed by a space.
pub(super) fn to_bbcode(tables: &[Table]) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[([/A-Za-z*])").expect("valid"));
    let text = paragraphs(tables.iter().map(|table| table.for_terminal(false)));
    format!("[code]\n{}[/code]\n", TAG.replace_all(&text, "[ $1"))
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Merges the tables into one, which has every column that any of them has.
pub(super) fn to_csv(tables: &[Table]) -> anyhow::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let columns = |are_added: bool| {
        let all = tables.iter().flat_map(|table| &table.columns);
        let mut seen = HashSet::new();
        let titles = all
            .filter(|column| column.is_in_csv && column.is_added == are_added)
            .map(|column| column.title.as_str());
        Vec::from_iter(titles.filter(|title| seen.insert(*title)))
    };
    let (titles, added) = (&columns(false), &columns(true));
    let subject = tables.first().and_then(|first| first.subject.as_ref()).map(|_| "of");
    let header = titles.iter().copied().chain(subject).chain(added.iter().copied());
    let rows = tables.iter().flat_map(|table| {
        table.rows.iter().map(move |row| {
            let cell = |title: &&str| {
                let place = table.columns.iter().position(|column| column.title == *title);
                place.map_or("", |place| row[place].as_str())
            };
            titles
                .iter()
                .map(cell)
                .chain(table.subject.as_deref())
                .chain(added.iter().map(cell))
                .collect()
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
        let post = to_bbcode(&[Table::of_text(vec!["[/code][url=x]".into()], Vec::new())]);
        assert_eq!(post, "[code]\n[ /code][ url=x]\n[/code]\n");
    }

    #[test]
    fn plain_numbers_are_only_in_csv_and_come_last() {
        let mut table = Table::new([Column::plain("ratio"), Column::number("vs add")]);
        (table.subject, table.rows) =
            (Some("card".into()), vec![vec!["0.49".into(), "1/2".into()]]);
        assert!(!(table.for_terminal(false) + &table.to_markdown()).contains("0.49"));
        assert_eq!(to_csv(&[table]).unwrap(), "vs add,of,ratio\n1/2,card,0.49\n");
    }
}
