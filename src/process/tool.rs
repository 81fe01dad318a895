//! Another project's program, such as a compiler.

use shared_child::SharedChild;
use std::process::{Command, ExitStatus};
use std::time::Duration;

/// Gives `None` if the program outlasted `limit`, and was killed.
pub fn run_within(command: &mut Command, limit: Duration) -> std::io::Result<Option<ExitStatus>> {
    let child = SharedChild::spawn(command)?;
    let status = child.wait_timeout(limit)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    Ok(status)
}
