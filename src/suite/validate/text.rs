//! The text of the suite that is being validated, and ways to point at a place in it.

use crate::input::{LineIndex, Mistake, Spanned, TextFile};
use crate::suite::kernel::{Quantity, WrittenQuantity};
use crate::suite::snippet::Snippet;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

/// Further warnings are only counted.
const MAX_WARNINGS: usize = 10;

pub struct SuiteText {
    pub file: Arc<TextFile>,
    lines: LineIndex,
}

/// A key that is accepted, but that can have no effect.
pub struct Warning {
    pub span: Range<usize>,
    pub message: String,
}

impl SuiteText {
    pub fn new(file: TextFile) -> Self {
        Self { lines: LineIndex::new(&file.text), file: Arc::new(file) }
    }

    pub fn mistake<T>(&self, value: &Spanned<T>, message: impl AsRef<str>) -> Mistake {
        self.file.mistake(value.span(), message)
    }

    /// Points at some bytes of a string, or at all of it if it is written with escapes.
    pub fn mistake_within(
        &self,
        value: &Spanned<String>,
        bytes: Range<usize>,
        message: String,
    ) -> Mistake {
        let start = self.file.text[value.span()]
            .find(value.get_ref())
            .map(|offset| value.span().start + offset);
        self.file.mistake(
            start.map_or(value.span(), |start| start + bytes.start..start + bytes.end),
            message,
        )
    }

    pub fn require<T>(
        &self,
        holds: bool,
        value: &Spanned<T>,
        message: &str,
    ) -> Result<(), Mistake> {
        if holds { Ok(()) } else { Err(self.mistake(value, message)) }
    }

    /// Checks that each name is well formed, and that no two are the same.
    pub fn check_names<'n>(
        &self,
        names: impl IntoIterator<Item = &'n Spanned<String>>,
    ) -> Result<(), Mistake> {
        let mut seen = HashSet::new();
        for name in names {
            let text = name.get_ref();
            let is_valid = !text.is_empty()
                && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
            self.require(is_valid, name, "a name is made of a-z, 0-9 and _")?;
            self.require(seen.insert(text), name, &format!("the name `{text}` is used twice"))?;
        }
        Ok(())
    }

    pub fn line_of<T>(&self, value: &Spanned<T>) -> usize {
        self.lines.line_of(value.span().start)
    }

    pub fn snippet(&self, text: &Spanned<String>) -> Snippet {
        // TOML drops a line break that directly follows the opening quotes.
        let written = &self.file.text[text.span()];
        let starts_below = written.starts_with("\"\"\"\n") || written.starts_with("'''\n");
        let line = self.line_of(text) + usize::from(starts_below);
        Snippet { text: text.get_ref().clone(), line }
    }

    pub fn quantity(&self, written: &Spanned<WrittenQuantity>) -> Quantity {
        Quantity { written: written.get_ref().clone(), line: self.line_of(written) }
    }

    pub fn render(&self, warnings: &[Warning]) -> Vec<String> {
        let (shown, rest) = warnings.split_at(warnings.len().min(MAX_WARNINGS));
        let at_its_line = |warning: &Warning| {
            self.file.mistake(warning.span.clone(), &warning.message).to_string()
        };
        let count = format!("{} has {} more keys with no effect", self.file.name, rest.len());
        shown.iter().map(at_its_line).chain((!rest.is_empty()).then_some(count)).collect()
    }
}
