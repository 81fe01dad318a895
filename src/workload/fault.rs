//! Why a point, or a whole form, has no figure to trust.

use crate::device::{DeviceError, ErrorKind};
use crate::input::Mistake;
use crate::result::Status;
use crate::suite::{Benchmark, Code, Form};
use serde::{Deserialize, Serialize};

pub type Outcome<T = ()> = Result<T, Fault>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub status: Status,
    pub reason: String,
    /// Set when the cause lies in the benchmark's own files.
    pub source_error: Option<SourceError>,
    /// Whether it rests on times alone, which other work on the device could explain as well.
    pub is_from_timing: bool,
    /// Set for a rate that the device cannot issue: how many times too high it is.
    pub over_ceiling: Option<f64>,
    /// Set for a failure after which the same process can go on to another tuning.
    pub leaves_device_sound: bool,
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
    pub fn skipped(reason: impl Into<String>) -> Self {
        Self {
            status: Status::Skipped,
            reason: reason.into(),
            source_error: None,
            is_from_timing: false,
            over_ceiling: None,
            leaves_device_sound: false,
        }
    }

    pub fn suspect(reason: impl Into<String>) -> Self {
        Self { status: Status::Suspect, ..Self::skipped(reason) }
    }

    pub fn odd_times(reason: impl Into<String>) -> Self {
        Self { is_from_timing: true, ..Self::suspect(reason) }
    }

    /// For a mistake at a line of the suite, which only the compiled kernel shows.
    pub fn mistake_at(line: usize, message: String) -> Self {
        let source_error =
            Some(SourceError { file: SourceFile::Suite, line, message: message.clone() });
        Self { source_error, leaves_device_sound: true, ..Self::failed(message) }
    }

    pub fn failed(reason: impl Into<String>) -> Self {
        Self { status: Status::Failed, ..Self::skipped(reason) }
    }
}

impl From<DeviceError> for Fault {
    fn from(error: DeviceError) -> Self {
        let cause = match error.kind {
            ErrorKind::OutOfMemory => {
                return Self::skipped(format!("the device is out of memory: {error}"));
            }
            ErrorKind::OutOfResources => {
                ", which can mean an access out of bounds, or that the system reset the device"
            }
            ErrorKind::Other => "",
        };
        Self::failed(format!(
            "{error}{cause}; run again with --verbose to see what the driver prints"
        ))
    }
}

impl SourceError {
    /// The error with its line, ready to print.
    pub fn show(&self, benchmark: &Benchmark, form: &Form) -> Mistake {
        let file = match (self.file, &form.code) {
            (SourceFile::Kernel, Code::Kernel(whole)) => &whole.source,
            (SourceFile::Kernel, Code::Launched(kernel)) => &kernel.timed.source,
            (SourceFile::Reference, Code::Launched(kernel)) => {
                &kernel.reference.as_ref().unwrap_or(&kernel.timed).source
            }
            (SourceFile::Kernel, Code::Algorithm(code)) => &code.source,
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
