//! The flags that `run` and `try` share.

use super::values::{clock, compute_units};
use crate::measure::{DEFAULT_MAX_LAUNCH_MS, Settings};
use crate::run::RunRequest;
use crate::suite::Benchmark;
use crate::workload::Overrides;
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct MeasuringOptions {
    /// An index from `gpubench devices`, part of a name, or `all` [default: the first GPU]
    #[arg(long, value_name = "INDEX|NAME|all")]
    pub device: Option<String>,

    /// Use this clock instead of a measured or reported one
    #[arg(long, value_name = "MHZ", value_parser = clock)]
    clock_mhz: Option<f64>,

    /// Use this count of compute units instead of the driver's
    #[arg(long, value_name = "N", value_parser = compute_units())]
    compute_units: Option<u32>,

    /// Fail a build, or the measuring of one point, that takes longer
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    pub timeout: Duration,

    /// Skip what would need a longer launch; a desktop freezes for the length of one
    #[arg(long, value_name = "MS", default_value_t = DEFAULT_MAX_LAUNCH_MS, value_parser = clap::value_parser!(u32).range(10..=600_000))]
    max_launch_ms: u32,

    /// Text to keep in the result
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,

    /// Keep each program's source, and the binary that the driver built, in this folder
    #[arg(long, value_name = "DIR")]
    save_kernels: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected seconds, from 0.001 to 1000000".into())
}

impl MeasuringOptions {
    /// A request for one plain run of the benchmarks.
    pub fn request(
        &self,
        benchmarks: Vec<Benchmark>,
        overrides: Overrides,
        is_verbose: bool,
    ) -> RunRequest {
        let settings = Settings {
            overrides,
            max_launch_ms: self.max_launch_ms,
            clock_mhz: self.clock_mhz,
            compute_units: self.compute_units,
            save_kernels: self.save_kernels.clone(),
            ..Settings::default()
        };
        RunRequest {
            benchmarks,
            settings,
            runs: None,
            timeout: self.timeout,
            label: self.label.clone(),
            measures_energy: false,
            soak: None,
            compares_expressions: false,
            is_verbose,
        }
    }
}
