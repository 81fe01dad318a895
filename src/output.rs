//! Writes to standard output and standard error without panicking.

use anyhow::{Context, Result};
use std::io::{ErrorKind, Write};

/// Like `eprintln!`, but does nothing where that would panic: on a closed pipe or a full disk.
macro_rules! say {
    ($($part:tt)*) => {{
        let _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($part)*) + "\n").as_bytes());
    }};
}

/// Writes to standard output. A closed pipe is not an error: its reader, such as `head`, has all
/// that it wants, and the command keeps its own exit code.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
