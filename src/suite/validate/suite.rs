//! Validates the keys at the top of a suite, and then each of its benchmarks.

use super::architectures;
use super::benchmark::Validator;
use super::keys::BenchmarkKeys;
use super::text::SuiteText;
use crate::input::{Mistake, TextFile, suggestion};
use crate::suite::benchmark::Suite;
use crate::suite::file::SuiteFile;
use crate::suite::folder::SuiteFolder;
use crate::suite::mix;

const FORMAT_VERSION: u32 = 1;

const MAX_SUITE_BYTES: usize = 1 << 20;
const MAX_BENCHMARKS: usize = 1024;

pub fn suite(file: TextFile, folder: &SuiteFolder) -> Result<Suite, Mistake> {
    if file.text.len() > MAX_SUITE_BYTES {
        let message = format!("{} is larger than a suite's limit of 1 MiB", file.name);
        return Err(Mistake::plain(message));
    }
    let suite: SuiteFile = file.parse_toml()?;
    let text = SuiteText::new(file);
    check_top_level(&text, &suite)?;

    let mut validator = Validator::new(&text, &suite, folder);
    let (mut benchmarks, mut warnings) = (Vec::new(), Vec::new());
    let mut follows_baseline = false;
    for table in &suite.benchmark {
        let keys = BenchmarkKeys::new(&text, &suite, table)?;
        benchmarks.push(validator.benchmark(&keys)?);
        warnings.extend(architectures::floors_with_no_effect(keys.floor, follows_baseline));
        follows_baseline |= suite.baseline.as_ref() == Some(keys.name);
    }
    if suite.mix_pairs.as_ref().is_some_and(|wanted| *wanted.get_ref()) {
        let mixes = mix::all_pairs(&benchmarks)
            .map_err(|(index, why)| text.mistake(&suite.benchmark[index].name, why))?;
        benchmarks.extend(mixes);
    }
    Ok(Suite {
        name: suite.name.get_ref().clone(),
        description: suite.description.clone(),
        benchmarks,
        warnings: text.render(&warnings),
    })
}

fn check_top_level(text: &SuiteText, suite: &SuiteFile) -> Result<(), Mistake> {
    if let Some(version) = &suite.format_version {
        let message =
            format!("this gpubench reads suites of format version {FORMAT_VERSION}; update it");
        text.require(*version.get_ref() == FORMAT_VERSION, version, &message)?;
    }
    text.check_names([&suite.name])?;
    text.require(!suite.benchmark.is_empty(), &suite.name, "the suite has no [[benchmark]]")?;
    text.require(
        suite.benchmark.len() <= MAX_BENCHMARKS,
        &suite.name,
        &format!("a suite has at most {MAX_BENCHMARKS} benchmarks"),
    )?;
    let names = || suite.benchmark.iter().map(|table| &table.name);
    text.check_names(names())?;
    if let Some(baseline) = &suite.baseline {
        let hint = suggestion(baseline.get_ref(), names().map(|name| name.get_ref().as_str()));
        let message = format!("the suite has no benchmark of this name{hint}");
        text.require(names().any(|name| name == baseline), baseline, &message)?;
    }
    Ok(())
}
