//! A failed call to a driver.

use regex::Regex;
use std::sync::LazyLock;

#[derive(Clone, Debug)]
pub struct DeviceError {
    pub kind: ErrorKind,
    /// One line.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    OutOfMemory,
    /// What drivers give after an access out of bounds, and after the system has reset the device.
    OutOfResources,
    Other,
}

impl std::fmt::Display for DeviceError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// Takes the folders out of what a driver said. People post their results, and a path may hold a user's name.
pub fn without_paths(text: &str) -> String {
    static FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^|[\s'"=(<])(?:[A-Za-z]:|\.*)[/\\](?:[^\s/\\'"]+[/\\])+"#).expect("valid")
    });
    FOLDERS.replace_all(text, "$1").into_owned()
}
