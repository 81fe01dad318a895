//! Text files that users supply, and mistakes shown at their place in them.

use anyhow::{Context, Result, bail};
use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::{SimpleFile, line_starts};
use codespan_reporting::term;
use normalize_line_endings::normalized;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// A line that a mistake quotes is cut off here.
const MAX_SHOWN_COLUMNS: usize = 500;

/// Every file of the user's that this command has opened.
static OPENED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Opens a file of the user's, which `refuse_if_input` then protects.
pub fn open(path: &Path) -> std::io::Result<File> {
    OPENED.lock().push(path.to_owned());
    File::open(path)
}

/// Fails if `output` is a file that has been read, under any name or link.
pub fn refuse_if_input(output: &Path) -> Result<()> {
    // Opening a pipe would wait, and writing to one replaces nothing.
    let is_same = |input: &&PathBuf| {
        output.is_file()
            && input.is_file()
            && same_file::is_same_file(input, output).unwrap_or(false)
    };
    match OPENED.lock().iter().find(is_same) {
        Some(input) => bail!(
            "the output {} is the input {} itself, which would be lost; choose another",
            output.display(),
            input.display()
        ),
        None => Ok(()),
    }
}

/// Lends a file's text, with its own line endings, to a reader that needs no copy of it.
pub fn with_text<T>(path: &Path, reader: impl FnOnce(&str) -> T) -> Result<T> {
    let name = path.display();
    let mut bytes = Vec::new();
    open(path)
        .and_then(|file| {
            bytes.reserve(file.metadata()?.len().min(MAX_FILE_BYTES) as usize + 1);
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
        })
        .with_context(|| format!("cannot read {name}"))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        bail!("{name} is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    }
    // This follows a byte-order mark, so it also reads the UTF-16 that PowerShell writes.
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    Ok(reader(without_fence(&text)))
}

/// A file's name, as the user would write it, and its text with Unix line endings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TextFile {
    pub name: String,
    pub text: String,
}

impl TextFile {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), text: normalized(text.chars()).collect() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        with_text(path, |text| Self::new(path.display().to_string(), text))
    }

    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let line = self.text.lines().nth(LineIndex::new(&self.text).line_of(span.start) - 1);
            let cause = if line.unwrap_or_default().contains('\u{a0}') {
                "; this line has a no-break space, as text from a web page may"
            } else if self.text.trim().is_empty() {
                "; the file is empty"
            } else {
                ""
            };
            self.mistake(span, with_key_suggestion(error.message().trim()) + cause)
        })
    }

    pub fn mistake(&self, span: Range<usize>, message: impl AsRef<str>) -> Mistake {
        let diagnostic = Diagnostic::error()
            .with_message(message.as_ref())
            .with_labels(vec![Label::primary((), span)]);
        let file = SimpleFile::new(&self.name, &self.text);
        Mistake(match term::emit_into_string(&term::Config::default(), &file, &diagnostic) {
            Ok(text) => {
                let lines = text.trim_start_matches("error: ").trim_end().lines();
                Vec::from_iter(
                    lines.map(|line| console::truncate_str(line, MAX_SHOWN_COLUMNS, "...")),
                )
                .join("\n")
            }
            Err(_) => format!("{}: {}", self.name, message.as_ref()),
        })
    }

    /// Points at a whole line, counted from 1.
    pub fn mistake_at_line(&self, line: usize, message: impl AsRef<str>) -> Mistake {
        let mut lines = self.text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(line.saturating_sub(1)).map(str::len).sum();
        let text = lines.next().unwrap_or("").trim_end();
        let indent = text.len() - text.trim_start().len();
        self.mistake(start + indent..start + text.len(), message)
    }
}

/// Takes off the marks of a Markdown code block that is the whole text. Every line keeps its number.
fn without_fence(text: &str) -> &str {
    let inside = text.strip_prefix("```").and_then(|rest| rest.trim_end().strip_suffix("```"));
    inside.map_or(text, |inside| inside.trim_start_matches(char::is_alphanumeric))
}

/// Where each line of a text starts, for finding the lines of many offsets.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(line_starts(text).collect())
    }

    /// The line that holds a byte offset, counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.0.partition_point(|start| *start <= offset)
    }
}

/// A TOML value with its byte range in the file. It wraps `toml::Spanned`, which does not implement
/// `JsonSchema`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct Spanned<T>(#[schemars(with = "T")] toml::Spanned<T>);

impl<T> Spanned<T> {
    pub fn get_ref(&self) -> &T {
        self.0.get_ref()
    }

    pub fn span(&self) -> Range<usize> {
        self.0.span()
    }
}

/// An error in a user's file, rendered with the line that holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mistake(String);

impl Mistake {
    /// A mistake that concerns no particular line.
    pub fn plain(message: String) -> Self {
        Self(message)
    }
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Mistake {}

/// Gives "; did you mean `x`?" if one of `known` is close to `given`, and otherwise an empty string.
pub fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(given, known)
        .filter(|(distance, _)| *distance <= (given.len() / 3).max(1))
        .map_or_else(String::new, |(_, name)| format!("; did you mean `{name}`?"))
}

/// The one of `known` that is most like `given`, after its distance in edits.
pub fn nearest<'a>(
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<(usize, &'a str)> {
    let distance =
        |name: &str| strsim::damerau_levenshtein(&given.to_lowercase(), &name.to_lowercase());
    known.into_iter().map(|name| (distance(name), name)).min_by_key(|(distance, _)| *distance)
}

/// In serde's "unknown field `a`, expected one of `b`, ...", replaces the list with the key that was
/// probably meant.
fn with_key_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    if let Some((start, _)) = message.split_once(", expected")
        && start.starts_with("unknown ")
        && let Some(given) = quoted.next()
    {
        let hint = suggestion(given, quoted);
        if !hint.is_empty() {
            return format!("{start}{hint}");
        }
    }
    message.to_owned()
}
