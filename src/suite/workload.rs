//! A benchmark that names a workload: its kernel file, and its axes against the workload's own.

use super::Sweep;
use super::locate::Origin;
use crate::embedded;
use crate::input::{TextFile, suggestion};
use crate::kernel::SOURCE_FILE;
use crate::workload::{NO_KERNEL, Workload};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::LazyLock;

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
    /// `path` is that of the kernel file, from the suite. An `#include` is looked for beside it,
    /// and then among the built-in kernels.
    pub fn read(
        workload: &Workload,
        origin: &Origin,
        path: Option<&str>,
        line: usize,
    ) -> anyhow::Result<Self> {
        static INCLUDE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"^\s*#\s*include\s+"([^"]+)""#).expect("valid"));
        let (origin, path) = match path {
            Some(path) => (origin, path),
            // Any small program will do.
            None if workload.kernel == NO_KERNEL => (&Origin::BuiltIn, "../cl/launch.cl"),
            None => {
                anyhow::bail!("the workload `{}` needs the `source` of its kernels", workload.name)
            }
        };
        let (source, _) = origin.read_beside(path)?;
        let mut text = String::new();
        for (index, line) in source.text.lines().enumerate() {
            let Some(name) =
                INCLUDE.captures(line).and_then(|found| found.get(1)).map(|name| name.as_str())
            else {
                text += &format!("{line}\n");
                continue;
            };
            let beside =
                origin.read_beside(&Path::new(path).with_file_name(name).to_string_lossy());
            let built_in =
                embedded::file(&Path::new("cl").join(name)).map(|text| TextFile::new(name, text));
            let included = beside.map(|(file, _)| file).or_else(|error| built_in.ok_or(error))?;
            text += &format!(
                "#line 1 \"{name}\"\n{}\n#line {} \"{SOURCE_FILE}\"\n",
                included.text,
                index + 2
            );
        }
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
