//! Picks benchmarks and devices by what the user typed.

use super::filter::Filter;
use crate::input::suggestion;
use crate::suite::{self, Benchmark, Suite};
use crate::worker::Listed;
use anyhow::{Result, bail};
use clap::Args;

#[derive(Args)]
pub struct Benchmarks {
    /// Suite files, or names of built-in suites [default: all built-in suites]
    #[arg(value_name = "SUITE")]
    suites: Vec<String>,

    #[command(flatten)]
    filter: Filter,
}

impl Benchmarks {
    /// The `.cl` file that was given in place of any suite.
    pub fn kernel_file(&self) -> Option<&str> {
        match &self.suites[..] {
            [name] if suite::is_kernel_file(name) => Some(name),
            _ => None,
        }
    }

    pub fn suites(&self) -> Result<Vec<Suite>> {
        let mut suites = suite::load_all(&self.suites)?;
        suites.iter().flat_map(|suite| &suite.warnings).for_each(|warning| warn(warning));
        let ids = suites
            .iter()
            .flat_map(|suite| &suite.benchmarks)
            .map(|benchmark| benchmark.id.as_str());
        let is_wanted = self.filter.among(&Vec::from_iter(ids))?;
        for suite in &mut suites {
            suite.benchmarks.retain(|benchmark| is_wanted(&benchmark.id));
        }
        suites.retain(|suite| !suite.benchmarks.is_empty());
        Ok(suites)
    }

    pub fn load(&self) -> Result<Vec<Benchmark>> {
        Ok(self.suites()?.into_iter().flat_map(|suite| suite.benchmarks).collect())
    }
}

pub fn warn(warning: &str) {
    // The warning quotes a line of the suite, which may hold control characters.
    let lines: Vec<String> = warning.lines().map(crate::render::printable).collect();
    say!("{} {}", console::style("warning:").for_stderr().yellow().bold(), lines.join("\n"));
}

/// A value of `--problem`.
#[derive(Clone)]
pub struct ProblemAxis {
    name: String,
    values: Vec<i64>,
}

impl std::str::FromStr for ProblemAxis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |word: &str| -> Option<i64> {
            let scaled = [("Ki", 10), ("Mi", 20), ("Gi", 30), ("", 0)];
            let (digits, bits) = scaled
                .into_iter()
                .find_map(|(suffix, bits)| Some((word.strip_suffix(suffix)?, bits)))?;
            digits.trim().replace('_', "").parse::<i64>().ok()?.checked_mul(1 << bits)
        };
        let parsed = text.split_once('=').and_then(|(name, list)| {
            Some(Self {
                name: name.to_owned(),
                values: list.split(',').map(number).collect::<Option<_>>()?,
            })
        });
        parsed.ok_or_else(|| "expected an axis and its values, such as size=1000,64Ki,16Mi".into())
    }
}

impl ProblemAxis {
    pub fn apply_all(axes: &[Self], benchmarks: &mut [Benchmark]) -> Result<()> {
        for (index, axis) in axes.iter().enumerate() {
            if axes[..index].iter().any(|earlier| earlier.name == axis.name) {
                bail!("--problem gives `{}` twice; list its values in one, with commas", axis.name);
            }
            axis.apply(benchmarks)?;
        }
        Ok(())
    }

    fn apply(&self, benchmarks: &mut [Benchmark]) -> Result<()> {
        let mut is_used = false;
        for benchmark in benchmarks.iter_mut() {
            let applied = benchmark.set_problem(&self.name, &self.values);
            is_used |= applied
                .map_err(|why| anyhow::anyhow!("--problem does not fit {}: {why}", benchmark.id))?;
        }
        if !is_used {
            let axes =
                benchmarks.iter().flat_map(|benchmark| benchmark.forms[0].sweep.headline.keys());
            bail!(
                "no benchmark has the problem axis `{}`{}",
                self.name,
                suggestion(&self.name, axes.map(String::as_str))
            );
        }
        Ok(())
    }
}

/// The first GPU, or the first device if there is no GPU. The very first device is often a CPU.
pub fn default_device(devices: &[Listed]) -> &Listed {
    devices.iter().find(|device| device.reported.is_gpu()).unwrap_or(&devices[0])
}

fn names(device: &Listed) -> impl Iterator<Item = &String> {
    std::iter::once(&device.reported.device_name).chain(&device.reported.board_name)
}

/// The devices that `--device` names: an index, part of a name, or `all`.
pub fn devices<'a>(devices: &'a [Listed], choice: Option<&str>) -> Result<Vec<&'a Listed>> {
    let Some(choice) = choice else { return Ok(vec![default_device(devices)]) };
    if choice == "all" {
        return Ok(devices.iter().collect());
    }
    // A small number is an index; a larger one may be a model, as in "770".
    let is_chosen = |device: &&Listed| match choice.parse::<usize>() {
        Ok(number) if number < 100 => device.number == number,
        _ => names(device).any(|name| name.to_lowercase().contains(&choice.to_lowercase())),
    };
    let matching: Vec<&Listed> = devices.iter().filter(is_chosen).collect();
    let listing: String = devices
        .iter()
        .map(|device| format!("\n  {}: {}", device.number, device.reported.device_name))
        .collect();
    let words = devices
        .iter()
        .flat_map(names)
        .flat_map(|name| name.split([' ', '-']).chain([name.as_str()]));
    match matching.len() {
        0 => bail!(
            "--device `{choice}` is none of these{}{listing}",
            suggestion(choice, words.chain(["all"]))
        ),
        1 => Ok(matching),
        _ => bail!("--device `{choice}` fits several; give an index:{listing}"),
    }
}
