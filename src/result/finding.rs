//! What the checks found about a row, and the one function that turns that into its status.

use super::benchmark::{BenchmarkResult, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where several findings give a row its status, the one that comes first here is its `reason`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    /// The device could no longer be opened.
    NoDevice,
    /// The suite or its kernel has a mistake.
    Mistake,
    /// A launch gave a wrong answer.
    WrongOutput,
    /// A launch wrote past the end of a buffer.
    OutOfBounds,
    /// The driver crashed.
    Crashed,
    /// A point did not end within the timeout.
    TimedOut,
    /// A call to the driver failed.
    DriverError,
    /// The compiler crashed, or did not end within the timeout.
    BuildFailed,

    /// The device or its driver lacks something, such as an extension or enough memory.
    Unsupported,
    /// A launch would be longer than `--max-launch-ms` allows.
    TooLong,
    /// The compiler refused the code.
    DoesNotCompile,

    /// The values run into infinities, NaN or denormal numbers.
    BadValues,
    /// The code does less than is counted.
    Folded,
    /// The compiler has not used the instruction that the row stands for.
    WrongInstruction,
    /// Other work or throttling spoilt the figure.
    Disturbed,
    /// The figure contradicts another row, or the device's limits.
    Inconsistent,
    /// Tunings or expressions gave different outputs, and nothing says which is right.
    Differs,

    /// The figure is true of this driver's code, and the card can do more.
    DriverLimited,
    /// The figure is well under a table's or a stored one, for a cause that is not known.
    BelowExpected,
    /// The row uses another spelling of an operation than the plain one, which is slower under this driver.
    Respelled,
    /// An expression gave the same results as the first one.
    Agrees,
    /// A function's error is larger than OpenCL allows.
    OverBound,
    /// The links around an expression could not be taken out of its time, so it is faster than its figure.
    IncludesLinks,
    /// Nothing checked the output.
    Unverified,
    /// The clock read far under its usual value.
    LowClock,
    /// The card's power cap lowered the clock.
    PowerCap,
    /// The peak is at a smaller size than the suite asks for.
    SmallerSize,
    /// Some of the user's tunings failed.
    FailedTunings,
    /// The driver crashed once, and a new process measured the same point without a crash.
    Retried,
    /// A later run, a soak or the measuring of energy gave no figure.
    LeftOut,
    /// One operation may take several instructions.
    Emulated,
    /// Any other remark. A kind from a later release is read as this one.
    #[serde(other)]
    Note,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub kind: FindingKind,
    pub message: String,
    /// Set if it was found in another form than the one that gave the row's figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<String>,
}

/// Why the figure of an `ok` row says nothing about the hardware. It is shown wherever the figure is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    DriverLimited,
    BelowExpected,
}

impl FindingKind {
    pub fn status(self) -> Status {
        use FindingKind::*;
        match self {
            NoDevice | Mistake | WrongOutput | OutOfBounds | Crashed | TimedOut | DriverError
            | BuildFailed => Status::Failed,
            Unsupported | TooLong | DoesNotCompile => Status::Skipped,
            BadValues | Folded | WrongInstruction | Disturbed | Inconsistent | Differs => {
                Status::Suspect
            }
            DriverLimited | BelowExpected | Respelled | Agrees | OverBound | IncludesLinks
            | Unverified | LowClock | PowerCap | SmallerSize | FailedTunings | Retried
            | LeftOut | Emulated | Note => Status::Ok,
        }
    }
}

impl Finding {
    pub fn new(kind: FindingKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), form: None }
    }

    fn status(&self, row: &BenchmarkResult) -> Status {
        use FindingKind::{Differs, Disturbed, OutOfBounds, WrongOutput};
        match (&self.form, self.kind) {
            // Expressions are compared to tell their user, and none of them is meant to stand in for another.
            (None, Differs) if row.expression.is_some() => Status::Ok,
            (None, kind) => kind.status(),
            // The device has given a wrong answer, or the form that was disturbed may be the faster one.
            (Some(_), WrongOutput | OutOfBounds | Disturbed) => Status::Suspect,
            (Some(_), _) => Status::Ok,
        }
    }
}

impl BenchmarkResult {
    pub fn add_findings(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
                self.judge();
            }
        }
    }

    pub fn remove_findings(&mut self, kind: FindingKind) {
        self.findings.retain(|finding| finding.kind != kind);
        self.judge();
    }

    /// Whether the form that gave the row's figure has a finding of this kind.
    pub fn has_finding(&self, kind: FindingKind) -> bool {
        self.findings.iter().any(|finding| finding.kind == kind && finding.form.is_none())
    }

    pub fn mark(&self) -> Option<Mark> {
        if self.status != Status::Ok {
            None
        } else if self.has_finding(FindingKind::DriverLimited) {
            Some(Mark::DriverLimited)
        } else {
            self.has_finding(FindingKind::BelowExpected).then_some(Mark::BelowExpected)
        }
    }

    /// Whether the row is `ok`, and its figure may be taken for the hardware's.
    pub fn speaks_for_hardware(&self) -> bool {
        self.status == Status::Ok && self.mark().is_none()
    }

    /// The finding that gives the row its status. A row that is `ok` has none.
    pub fn decisive_finding(&self) -> Option<&Finding> {
        let against = self.findings.iter().filter(|finding| finding.status(self) != Status::Ok);
        against.min_by_key(|finding| (finding.form.is_some(), finding.kind))
    }

    /// Sets all that follows from the findings. No other code sets these keys.
    fn judge(&mut self) {
        let decisive = self.decisive_finding().cloned();
        self.status = decisive.as_ref().map_or(Status::Ok, |finding| finding.status(self));
        let others = self.findings.iter().filter(|finding| Some(*finding) != decisive.as_ref());
        self.notes = others.map(|finding| finding.message.clone()).collect();
        self.reason = decisive.map(|finding| finding.message);
        self.low_clock = self.has_finding(FindingKind::LowClock);
        self.verified &= matches!(self.status, Status::Ok | Status::Suspect);
    }

    /// A row that was stored without `findings` has only its notes. If it is `ok`, this makes findings
    /// of them, so that more can be added and none is lost.
    pub fn migrate_notes(&mut self) {
        if self.findings.is_empty() && self.status == Status::Ok {
            // The note on a low clock was always the last.
            let clock_note = if self.low_clock { self.notes.len().checked_sub(1) } else { None };
            for (index, note) in self.notes.iter().enumerate() {
                let kind = if Some(index) == clock_note {
                    FindingKind::LowClock
                } else {
                    FindingKind::Note
                };
                self.findings.push(Finding::new(kind, note));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::FindingKind::*;
    use super::*;

    fn row(findings: &[Finding]) -> BenchmarkResult {
        let mut row = BenchmarkResult { verified: true, ..BenchmarkResult::default() };
        row.add_findings(findings.iter().cloned());
        row
    }

    #[test]
    fn the_status_and_the_reason_do_not_depend_on_the_order_of_the_checks() {
        let mut findings = [(Unverified, "a"), (Disturbed, "b"), (Folded, "c")]
            .map(|(kind, text)| Finding::new(kind, text));
        for _ in 0..findings.len() {
            findings.rotate_left(1);
            let row = row(&findings);
            assert_eq!(
                (row.status, row.reason.as_deref(), row.notes.len()),
                (Status::Suspect, Some("c"), 2)
            );
        }
    }

    #[test]
    fn a_wrong_output_fails_its_own_row_and_makes_another_forms_suspect() {
        let own = row(&[Finding::new(WrongOutput, "a")]);
        assert_eq!((own.status, own.verified), (Status::Failed, false));
        let of_other =
            |kind| row(&[Finding { form: Some("other".into()), ..Finding::new(kind, "a") }]).status;
        assert_eq!(
            [WrongOutput, Disturbed, Folded, DoesNotCompile].map(of_other),
            [Status::Suspect, Status::Suspect, Status::Ok, Status::Ok]
        );
    }

    #[test]
    fn a_stored_row_keeps_its_notes_when_it_gains_a_finding() {
        let mut row = BenchmarkResult {
            notes: vec!["old".into(), "low".into()],
            low_clock: true,
            ..BenchmarkResult::default()
        };
        row.migrate_notes();
        row.add_findings([Finding::new(LeftOut, "new")]);
        assert_eq!((row.notes.join(" ").as_str(), row.low_clock), ("old low new", true));
    }

    #[test]
    fn a_kind_from_a_later_release_is_a_note() {
        let finding: Finding =
            serde_json::from_str(r#"{"kind": "unheard-of", "message": "a"}"#).unwrap();
        assert_eq!(finding.kind, Note);
    }
}
