//! Reads a compiler's log.

use crate::device::without_paths;
use regex::Regex;
use std::sync::LazyLock;

/// The first error in a build log.
pub struct Diagnostic {
    /// The line of the file that was asked about.
    pub line: Option<usize>,
    pub message: String,
}

impl Diagnostic {
    pub fn new(log: &str, file: &str) -> Self {
        // Clang writes `file:3:7: error: text`, PoCL `error: file:3:7: text`, and AMD's older
        // compiler `"file", line 3: error: text`.
        static LOCATION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?:"([^"]*)", line |(\S+?):)(\d+)(?::\d+)?(?: <Spelling=[^>]*>)?:"#)
                .expect("valid")
        });
        let lines = || log.lines().map(str::trim).filter(|line| !line.is_empty());
        let first = lines()
            .find(|line| line.to_lowercase().contains("error"))
            .or(lines().next())
            .unwrap_or("");
        let location = LOCATION.captures(first);
        let message = location
            .as_ref()
            .and_then(|found| found.get(0))
            .map_or(first, |found| &first[found.end()..]);
        let in_file = location.filter(|found| {
            found.get(1).or(found.get(2)).is_some_and(|name| name.as_str().ends_with(file))
        });
        Self {
            line: in_file.and_then(|found| found[3].parse().ok()),
            message: without_paths(message.trim().trim_start_matches("error:").trim()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compilers_errors_are_placed() {
        for log in [
            "gb_suite:7:3: error: no such name\n  x = q;",
            "warning: hm\nerror: gb_suite:7:3: no such name\n",
            "\"gb_suite\", line 7: error: no such name",
            "error: gb_suite:7:3 <Spelling=/tmp/a.cl:1:2>: no such name",
        ] {
            let diagnostic = Diagnostic::new(log, "gb_suite");
            assert_eq!(
                (diagnostic.line, diagnostic.message.as_str()),
                (Some(7), "no such name"),
                "{log}"
            );
        }
        let elsewhere =
            Diagnostic::new("error: /home/u/a.cl:2:1: '/home/u/b.h' not found", "gb_suite");
        assert_eq!((elsewhere.line, elsewhere.message.as_str()), (None, "'b.h' not found"));
    }
}
