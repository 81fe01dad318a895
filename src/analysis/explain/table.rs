//! The figures of an answer, which a terminal prints as a table and the report draws as bars.

use super::words::number;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct AnswerTable {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Debug, Default, Serialize)]
pub struct Cell {
    pub text: String,
    /// Set for a figure. All those of one column have the same unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self { text: text.to_string(), value: None }
    }

    pub fn figure(value: f64, text: String) -> Self {
        Self { text, value: Some(value) }
    }

    /// It is blank if there is none.
    pub fn number(value: impl Into<Option<f64>>) -> Self {
        value.into().map(|value| Self::figure(value, number(value))).unwrap_or_default()
    }
}

impl AnswerTable {
    /// Columns that no row fills are left out.
    pub fn new<const N: usize>(columns: [&str; N], rows: Vec<[Cell; N]>) -> Self {
        let is_filled: [bool; N] =
            std::array::from_fn(|column| rows.iter().any(|row| !row[column].text.is_empty()));
        fn filled<T>(items: impl IntoIterator<Item = T>, is_filled: &[bool]) -> Vec<T> {
            items
                .into_iter()
                .zip(is_filled)
                .filter(|(_, keep)| **keep)
                .map(|(item, _)| item)
                .collect()
        }
        Self {
            columns: filled(columns.map(String::from), &is_filled),
            rows: rows.into_iter().map(|row| filled(row, &is_filled)).collect(),
        }
    }
}
