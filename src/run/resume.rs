//! Whether a stored result may be gone on with, so that it never mixes what cannot be compared.

use super::request::RunRequest;
use crate::hardware::{DeviceInfo, Target};
use crate::result::{BenchmarkResult, ClockSource, Origin, ResultFile};
use crate::workload::FormPlan;
use anyhow::{Result, bail};

const ADVICE: &str = "run without --resume for a new result";

pub fn check_device(stored: &ResultFile, device: &DeviceInfo, request: &RunRequest) -> Result<()> {
    if stored.origin != Origin::Run {
        bail!("it was imported from {}; {ADVICE}", stored.origin);
    }
    let facts = |device: &DeviceInfo| {
        [
            ("device", Some(device.name.clone())),
            ("PCI address", device.pci_bus_id.clone()),
            ("platform", device.platform.clone()),
            ("driver", device.driver.clone()),
        ]
    };
    for ((what, then), (_, now)) in facts(&stored.device).into_iter().zip(facts(device)) {
        if let Some((then, now)) = then.zip(now).filter(|(then, now)| then != now) {
            bail!("it is of another {what}: `{then}`, and this is `{now}`; {ADVICE}");
        }
    }
    let quick = |is_quick: bool| if is_quick { "with" } else { "without" };
    if stored.quick != request.settings.overrides.quick {
        bail!("it was measured {} --quick, and must go on in the same way", quick(stored.quick));
    }
    let mut peaks = stored.benchmarks.iter().filter_map(|row| row.peak.as_ref());
    if let Some(peak) = peaks.find(|peak| peak.clock_source.is_some()) {
        let given =
            if peak.clock_source == Some(ClockSource::Override) { peak.clock_mhz } else { None };
        if given != request.settings.clock_mhz {
            bail!("it was measured with another --clock-mhz, and must go on in the same way");
        }
    }
    Ok(())
}

/// Refuses a result in which a chosen benchmark has changed since it gave its figure. One that gave none is dropped,
/// and so measured again.
pub fn check_benchmarks(stored: &mut ResultFile, request: &RunRequest) -> Result<()> {
    for benchmark in &request.benchmarks {
        let Some(row) = stored.find(&benchmark.id) else { continue };
        if row.fingerprint == Some(request.fingerprint(benchmark)) {
            continue;
        }
        if row.shown_peak().is_some() {
            bail!(
                "its {} was measured with another kernel, other keys or other flags than this run's; {ADVICE}",
                row.id
            );
        }
        stored.benchmarks.retain(|row| row.id != benchmark.id);
    }
    Ok(())
}

/// `device` has the count that this run has settled on.
pub fn check_compute_units(stored: &ResultFile, device: &DeviceInfo) -> Result<()> {
    match stored.device.compute_units.zip(device.compute_units) {
        Some((then, now)) if then != now => bail!(
            "it is of another count of compute units: `{then}`, and this is `{now}`; {ADVICE}"
        ),
        _ => Ok(()),
    }
}

/// The same benchmark may get another kernel from another build of gpubench.
pub fn check_kernels(stored: &ResultFile, request: &RunRequest, target: &Target) -> Result<()> {
    let present_hash = |row: &BenchmarkResult| {
        let (benchmark, form) = request.form_of(row)?;
        let plan = FormPlan::new(benchmark, form, target, &request.settings.overrides);
        Some(plan.source(plan.tuning_at(&row.peak.as_ref()?.params)?.0).digest())
    };
    let is_chosen =
        |row: &&BenchmarkResult| request.benchmarks.iter().any(|benchmark| benchmark.id == row.id);
    let mut measured =
        stored.benchmarks.iter().filter(is_chosen).filter(|row| row.kernel_hash.is_some());
    match measured.find(|row| present_hash(row) != row.kernel_hash) {
        Some(row) => bail!(
            "its {} is of another kernel, or of other flags, than this run's; {ADVICE}",
            row.id
        ),
        None => Ok(()),
    }
}
