//! A benchmark that names a workload: its kernel file, and its axes against the workload's own.

use super::locate::Origin;
use super::{Sweep, includes};

use crate::input::{TextFile, suggestion};

use crate::workload::{Pace, Workload};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkloadCode {
    name: String,
    pub source: TextFile,
    /// The source with the files that it includes written out.
    pub text: String,
    pub line: usize,
}

pub fn find(name: &str) -> Result<&'static Workload, String> {
    Workload::named(name).ok_or_else(|| {
        let hint = suggestion(name, Workload::all().map(|workload| workload.name));
        format!("there is no workload `{name}`{hint}")
    })
}

impl WorkloadCode {
    /// `path` is that of the kernel file, from the suite.
    pub fn read(
        workload: &Workload,
        origin: &Origin,
        path: Option<&str>,
        line: usize,
    ) -> anyhow::Result<Self> {
        let (origin, path) = match path {
            Some(path) => (origin, path),
            // Any small program will do.
            None if workload.pace == Pace::Copy => (&Origin::BuiltIn, "../cl/launch.cl"),
            None => {
                anyhow::bail!("the workload `{}` needs the `source` of its kernels", workload.name)
            }
        };
        let (source, _) = origin.read_beside(path)?;
        let text = includes::expand(origin, path, &source, true)?;
        Ok(Self { name: workload.name.to_owned(), source, text, line })
    }

    /// Whether the kernels are those that ship in the binary, unedited.
    pub fn is_built_in(&self) -> bool {
        let path = format!("../{}", self.source.name);
        Self::read(self.workload(), &Origin::BuiltIn, Some(&path), 0)
            .is_ok_and(|ours| ours.text == self.text)
    }

    pub fn workload(&self) -> &'static Workload {
        Workload::named(&self.name).expect("the name was validated")
    }
}

pub fn check_axis(workload: &Workload, name: &str, values: &[i64]) -> Result<(), String> {
    match workload.parameter(name) {
        Some(parameter) => values.iter().try_for_each(|value| parameter.check(*value)),
        None if is_macro(name) => Ok(()),
        None => {
            let names = || workload.parameters.iter().map(|parameter| parameter.name);
            Err(format!(
                "the workload `{}` has no parameter `{name}`, only [{}]{}",
                workload.name,
                names().collect::<Vec<_>>().join(", "),
                suggestion(name, names())
            ))
        }
    }
}

/// Whether an axis goes to the compiler's `-D`.
pub fn is_macro(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        && !["T", "WIDTH"].contains(&name)
}

pub fn add_defaults(workload: &Workload, sweep: &mut Sweep) {
    for parameter in workload.parameters {
        if !sweep.defines.contains_key(parameter.name) {
            sweep.defines.insert(parameter.name.to_owned(), vec![parameter.default]);
            sweep.headline.insert(parameter.name.to_owned(), parameter.default);
        }
    }
}
