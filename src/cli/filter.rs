//! `--filter`, which keeps benchmarks by their ids.

use crate::analysis::compare::StoredResult;
use crate::input::suggestion;
use anyhow::{Result, bail};
use clap::Args;
use globset::Glob;

#[derive(Args)]
pub struct Filter {
    /// Keep the benchmarks whose whole id matches, such as 'int/mul*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    filter: Vec<Glob>,
}

impl Filter {
    pub fn is_given(&self) -> bool {
        !self.filter.is_empty()
    }

    /// Tells whether an id is kept. It is an error if a pattern matches none of `ids`.
    pub fn among(&self, ids: &[&str]) -> Result<impl Fn(&str) -> bool + use<>> {
        let matchers = Vec::from_iter(self.filter.iter().map(Glob::compile_matcher));
        if let Some(idle) =
            matchers.iter().find(|matcher| !ids.iter().copied().any(|id| matcher.is_match(id)))
        {
            let given = idle.glob().glob();
            let is_name =
                |id: &&str| id.split_once('/').is_some_and(|(_, name)| idle.is_match(name));
            let hint = match ids.iter().copied().find(is_name) {
                Some(id) => format!("; a filter matches whole ids, such as `{id}`"),
                None => suggestion(given, ids.iter().copied()),
            };
            bail!("--filter `{given}` matches no benchmark{hint}");
        }
        Ok(move |id: &str| {
            matchers.is_empty() || matchers.iter().any(|matcher| matcher.is_match(id))
        })
    }

    pub fn among_results(&self, sources: &[StoredResult]) -> Result<impl Fn(&str) -> bool + use<>> {
        self.among(&Vec::from_iter(
            sources.iter().flat_map(|source| &source.result.benchmarks).map(|row| row.id.as_str()),
        ))
    }
}
