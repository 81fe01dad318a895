//! Builds each program once, and reads the compiler's complaints.

use crate::device::{Program, Queue};
use crate::kernel::ProgramText;
use parking_lot::{FairMutex, FairMutexGuard};
use regex::Regex;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

/// A program, or the compiler's log. Whichever thread needs it first builds it.
type Slot = Arc<OnceLock<Result<Program, String>>>;

const MAX_PARTNERS: usize = 7;

pub struct Compiler {
    pub queue: Queue,
    slots: RefCell<HashMap<ProgramText, Slot>>,
    /// Held for each build in the background, and by whoever needs there to be none.
    turn: Arc<FairMutex<()>>,
}

/// The worker's stderr is shown under --verbose.
fn build_aloud(queue: &Queue, text: &ProgramText) -> Result<Program, String> {
    queue.build(text).inspect_err(|log| say!("{}", log.trim_end()))
}

/// Much of a small build is fixed cost, such as reading headers, which one program pays only once.
/// After a failure each is built alone, which shows whose fault it was.
fn build_together(
    queue: &Queue,
    first: &ProgramText,
    partners: &[(Slot, &ProgramText)],
) -> Option<Program> {
    let texts = std::iter::once(first).chain(partners.iter().map(|(_, text)| *text));
    let source = texts.map(|text| text.source.as_str()).collect();
    let program = queue.build(&ProgramText { source, ..first.clone() }).ok()?;
    partners.iter().for_each(|(slot, _)| drop(slot.set(Ok(program.clone()))));
    Some(program)
}

impl Compiler {
    pub fn new(queue: Queue) -> Self {
        Self { queue, slots: RefCell::default(), turn: Arc::default() }
    }

    fn slot(&self, text: &ProgramText) -> Slot {
        self.slots.borrow_mut().entry(text.clone()).or_default().clone()
    }

    /// The error is the compiler's log.
    pub fn build(&self, text: &ProgramText) -> Result<Program, String> {
        self.slot(text).get_or_init(|| build_aloud(&self.queue, text)).clone()
    }

    /// Builds in order on one other thread. More would not help: NVIDIA's compiler takes a lock.
    pub fn build_in_background(&self, texts: Vec<ProgramText>) {
        let work: Vec<_> =
            texts.into_iter().map(|text| (Arc::downgrade(&self.slot(&text)), text)).collect();
        let (queue, turn) = (self.queue.clone(), self.turn.clone());
        // Compilers recurse deeply, and expect a main thread's stack.
        let thread = std::thread::Builder::new().stack_size(16 << 20);
        // Without the thread, each program is built when it is needed.
        let _ = thread.spawn(move || {
            for (index, (slot, text)) in work.iter().enumerate() {
                let _turn = turn.lock();
                let later = work[index + 1..]
                    .iter()
                    .filter_map(|(slot, text)| Some((slot.upgrade()?, text)));
                let partners =
                    later.filter(|(slot, other)| slot.get().is_none() && text.can_join(other));

                if let Some(slot) = slot.upgrade() {
                    slot.get_or_init(|| {
                        // The first few have fewer partners, so that measuring starts sooner.
                        let partners: Vec<_> = partners.take(index.min(MAX_PARTNERS)).collect();
                        let joined = (!partners.is_empty())
                            .then(|| build_together(&queue, text, &partners))
                            .flatten();
                        joined.map_or_else(|| build_aloud(&queue, text), Ok)
                    });
                }
            }
        });
    }

    /// No build runs in the background while the guard lives.
    pub fn pause_background(&self) -> FairMutexGuard<'_, ()> {
        self.turn.lock()
    }

    /// Builds as one program those that can be joined.
    pub fn build_joined(&self, texts: &[ProgramText]) {
        let Some(first) = texts.iter().find(|text| text.is_joinable) else { return };
        let others = texts.iter().filter(|text| *text != first && first.can_join(text));
        let partners: Vec<_> = others.map(|text| (self.slot(text), text)).collect();
        if let Some(program) = build_together(&self.queue, first, &partners) {
            self.slot(first).get_or_init(|| Ok(program));
        }
    }

    pub fn forget(&self, texts: impl IntoIterator<Item = ProgramText>) {
        for text in texts {
            self.slots.borrow_mut().remove(&text);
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
