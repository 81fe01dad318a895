//! Builds each program once, and reads the compiler's complaints.

use crate::device::{Program, Queue};
use crate::kernel::ProgramText;
use regex::Regex;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

pub struct Compiler {
    pub queue: Queue,
    built: RefCell<HashMap<ProgramText, Result<Program, String>>>,
}

impl Compiler {
    pub fn new(queue: Queue) -> Self {
        Self { queue, built: RefCell::default() }
    }

    /// The error is the compiler's log.
    pub fn build(&self, text: &ProgramText) -> Result<Program, String> {
        let mut built = self.built.borrow_mut();
        built.entry(text.clone()).or_insert_with(|| self.build_aloud(text)).clone()
    }

    fn build_aloud(&self, text: &ProgramText) -> Result<Program, String> {
        // The worker's stderr is shown under --verbose.
        self.queue.build(text).inspect_err(|log| eprintln!("{}", log.trim_end()))
    }

    pub fn has(&self, text: &ProgramText) -> bool {
        self.built.borrow().contains_key(text)
    }

    /// Builds on a thread each, and returns when all are done: nothing is timed meanwhile.
    pub fn build_together(&self, texts: Vec<ProgramText>) {
        let programs: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> = (texts.iter())
                .map(|text| {
                    let queue = self.queue.clone();
                    // Compilers recurse deeply, and expect a main thread's stack.
                    let builder = std::thread::Builder::new().stack_size(16 << 20);
                    builder.spawn_scoped(scope, move || queue.build(text))
                })
                .collect();
            threads.into_iter().map(|thread| thread.ok()?.join().ok()?.ok()).collect()
        });
        let built = texts
            .into_iter()
            .zip(programs)
            .filter_map(|(text, program)| Some((text, Ok(program?))));
        self.built.borrow_mut().extend(built);
    }

    pub fn forget(&self, texts: impl IntoIterator<Item = ProgramText>) {
        for text in texts {
            self.built.borrow_mut().remove(&text);
        }
    }
}

/// The first error in a build log.
pub struct Complaint {
    /// The line of the file that was asked about.
    pub line: Option<usize>,
    pub message: String,
}

impl Complaint {
    pub fn new(log: &str, file: &str) -> Self {
        // Clang writes `file:3:7: error: text`, PoCL `error: file:3:7: text`, and AMD's older
        // compiler `"file", line 3: error: text`.
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?:"([^"]*)", line |(\S+?):)(\d+)(?::\d+)?(?: <Spelling=[^>]*>)?:"#)
                .expect("valid")
        });
        let lines = || log.lines().map(str::trim).filter(|line| !line.is_empty());
        let first = lines()
            .find(|line| line.to_lowercase().contains("error"))
            .or(lines().next())
            .unwrap_or("");
        let place = PLACE.captures(first);
        let message = place
            .as_ref()
            .and_then(|found| found.get(0))
            .map_or(first, |found| &first[found.end()..]);
        let in_file = place.filter(|found| {
            found.get(1).or(found.get(2)).is_some_and(|name| name.as_str().ends_with(file))
        });
        Self {
            line: in_file.and_then(|found| found[3].parse().ok()),
            message: without_paths(message.trim().trim_start_matches("error:").trim()),
        }
    }
}

/// People post their results, and a path may hold a user's name.
pub fn without_paths(text: &str) -> String {
    static FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^|[\s'"=(<])(?:[A-Za-z]:|\.*)[/\\](?:[^\s/\\'"]+[/\\])+"#).expect("valid")
    });
    FOLDERS.replace_all(text, "$1").into_owned()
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
            let complaint = Complaint::new(log, "gb_suite");
            assert_eq!(
                (complaint.line, complaint.message.as_str()),
                (Some(7), "no such name"),
                "{log}"
            );
        }
        let elsewhere =
            Complaint::new("error: /home/u/a.cl:2:1: '/home/u/b.h' not found", "gb_suite");
        assert_eq!((elsewhere.line, elsewhere.message.as_str()), (None, "'b.h' not found"));
    }
}
