//! Takes off what pasting adds to a log's lines: colours, quoting, emphasis, times and the labels of ranks.

use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// No launcher's label is longer.
const MAX_LABEL_BYTES: usize = 120;

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid")
}

static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    let time =
        r"\[?(\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?\]?|^\[ *\d+\.\d+\]";
    let markup = r"(?i:[<\[]/?(b|i|u|s|em|strong|code|pre|br|quote|mark)[>\]])|[*`~\u{200b}\u{feff}]|\b_+|_+\b";
    pattern(&format!(r"{time}|{markup}|(<-|<<|←).*"))
});
static DEVICE: LazyLock<Regex> = LazyLock::new(|| pattern(r"Device( \d+)? ?:"));
static FIGURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(float|double|int)\d* ?: ?\d"));

pub struct Line {
    /// It begins with a letter, and has single spaces. A line of mere marks keeps them.
    pub text: String,
    /// Whether the file ends within it, so that it may have been cut.
    pub is_open: bool,
}

fn undecorated(line: &str) -> String {
    let line = line.replace("&nbsp;", " ").replace("&gt;", ">");
    let words = Vec::from_iter(line.split_whitespace()).join(" ");
    let plain = DECORATION.replace_all(words.trim_start_matches(['>', ' ']), "");
    Vec::from_iter(plain.trim_start_matches(['>', ' ']).split_whitespace()).join(" ")
}

/// What stands before both a device's line and a figure's, such as `0:` or `node7 |`.
fn labels(lines: &[String]) -> HashSet<&str> {
    let before = |marker: &Regex| {
        let found =
            lines.iter().filter_map(|line| Some(line[..marker.find(line)?.start()].trim_end()));
        HashSet::<&str>::from_iter(found.filter(|label| label.len() <= MAX_LABEL_BYTES))
    };
    &before(&DEVICE) & &before(&FIGURE)
}

/// The lines of each process, since those of several ranks may be interleaved.
pub fn streams(text: &str) -> Vec<Vec<Line>> {
    let text = console::strip_ansi_codes(text);
    let lines = Vec::from_iter(text.split(['\n', '\r']).map(undecorated));
    let labels = labels(&lines);
    let longest = labels.iter().map(|label| label.len()).max().unwrap_or(0);
    let (mut streams, mut index_of) = (Vec::<Vec<Line>>::new(), HashMap::new());
    for (number, line) in lines.iter().enumerate() {
        let starts = (0..=longest).rev().filter_map(|end| line.get(..end));
        let label = starts.into_iter().find(|start| labels.contains(start)).unwrap_or("");
        let index = *index_of.entry(label).or_insert(streams.len());
        streams.resize_with(streams.len().max(index + 1), Vec::new);
        let rest = line[label.len()..].trim_start();
        let words = rest.find(char::is_alphabetic).map_or(rest, |first| &rest[first..]);
        streams[index].push(Line { text: words.into(), is_open: number + 1 == lines.len() });
    }
    streams
}
