//! How a new process finds a device again.

use super::drivers::Driver;
use std::process::Command;

#[derive(Clone)]
pub struct Address {
    /// Set when the installed drivers cannot be loaded together.
    pub driver: Option<Driver>,
    /// Among the devices that such a process lists.
    pub index: usize,
}

/// Starts this program in a hidden `role`. With a `driver`, it loads no other.
pub fn child_command(role: &str, driver: Option<&Driver>) -> std::io::Result<Command> {
    let settings = [
        // Without it, PoCL's threads often share one core during a short launch.
        ("POCL_AFFINITY", "1"),
        // Without it, PoCL compiles a kernel again for each size of work-group.
        ("POCL_WORK_GROUP_SPECIALIZATION", "0"),
    ];
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(role);
    command.envs(settings.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
    if let Some(driver) = driver {
        driver.single_out(&mut command);
    }
    Ok(command)
}
