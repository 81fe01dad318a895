//! Why a point, or a whole form, has no figure to trust.

use crate::device::{DeviceError, ErrorKind};
use crate::input::Mistake;
use crate::result::{Finding, FindingKind, Status};
use crate::suite::{Benchmark, Code, Form};
use serde::{Deserialize, Serialize};

pub type Outcome<T = ()> = Result<T, Fault>;

/// A finding that ends the measuring of a point.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FindingKind,
    pub message: String,
    /// Set when the cause lies in the benchmark's own files.
    pub source_error: Option<SourceError>,
}

/// An error at a line of a benchmark's files. Only the parent process has their text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceError {
    pub file: SourceFile,
    pub line: usize,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum SourceFile {
    Suite,
    /// The file that the form's `source` names.
    Kernel,
    /// That of its `reference_kernel`.
    Reference,
}

impl Fault {
    pub fn new(kind: FindingKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), source_error: None }
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(FindingKind::Unsupported, message)
    }

    pub fn wrong_output(message: impl Into<String>) -> Self {
        Self::new(FindingKind::WrongOutput, message)
    }

    pub fn mistake(message: impl Into<String>) -> Self {
        Self::new(FindingKind::Mistake, message)
    }

    /// For a mistake at a line of the suite, which only the compiled kernel shows.
    pub fn mistake_at(line: usize, message: String) -> Self {
        let source_error =
            Some(SourceError { file: SourceFile::Suite, line, message: message.clone() });
        Self { source_error, ..Self::mistake(message) }
    }

    pub fn status(&self) -> Status {
        self.kind.status()
    }

    /// Begins the message with where or when it happened, such as "in a later run".
    pub fn during(self, place: impl std::fmt::Display) -> Self {
        Self { message: format!("{place}, {}", self.message), ..self }
    }
}

impl From<Fault> for Finding {
    fn from(fault: Fault) -> Self {
        Self::new(fault.kind, fault.message)
    }
}

impl From<DeviceError> for Fault {
    fn from(error: DeviceError) -> Self {
        let cause = match error.kind {
            ErrorKind::OutOfMemory => {
                return Self::unsupported(format!("the device is out of memory: {error}"));
            }
            ErrorKind::OutOfResources => {
                ", which can mean an access out of bounds, or that the system reset the device"
            }
            ErrorKind::Other => "",
        };
        Self::new(
            FindingKind::DriverError,
            format!("{error}{cause}; run again with --verbose to see what the driver prints"),
        )
    }
}

impl SourceError {
    /// The error with its line, ready to print.
    pub fn show(&self, benchmark: &Benchmark, form: &Form) -> Mistake {
        let file = match (self.file, &form.code) {
            (SourceFile::Kernel, Code::Kernel(kernel)) => &kernel.timed.file.source,
            (SourceFile::Reference, Code::Kernel(kernel)) => {
                &kernel.reference.as_ref().unwrap_or(&kernel.timed).file.source
            }
            (SourceFile::Kernel, Code::Algorithm(code)) => &code.file.source,
            _ => &benchmark.suite_file,
        };
        file.mistake_at_line(self.line.min(file.text.lines().count()), &self.message)
    }

    /// The first error in the log of a kernel file, or else at the suite's line that names the file.
    pub fn in_kernel_file(log: &str, named_at: usize) -> Self {
        let diagnostic = crate::build::Diagnostic::new(log, crate::kernel::SOURCE_FILE);
        let (file, line) = diagnostic
            .line
            .map_or((SourceFile::Suite, named_at), |line| (SourceFile::Kernel, line));
        Self { file, line, message: diagnostic.message }
    }
}
