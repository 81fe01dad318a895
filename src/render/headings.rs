//! The lines above a table: which device it is about, and how that was clocked and timed.

use crate::hardware::DeviceInfo;
use crate::result::{Origin, Point, ResultFile, Timer};

pub fn device_heading(device: &DeviceInfo) -> String {
    let units = device.compute_units.map(|count| format!("{count} {}s", device.unit_name()));
    let driver = device.driver_name();
    let facts: Vec<String> =
        [device.architecture.clone(), units, driver].into_iter().flatten().collect();
    format!("{} ({})", device.name, facts.join(", "))
}

/// Said of a card that gpubench knows by name from a run.
pub const OURS: &str =
    "These figures were measured by gpubench's authors, and not on your machine.";

/// The place of the clock among a result's headings.
pub const CLOCK_LINE: usize = 2;

/// The device, the run, the clock, and every doubt about the result as a whole.
pub fn result_headings(result: &ResultFile) -> Vec<String> {
    if result.origin == Origin::Vendor {
        let source = "These are published figures, and no measurement. `gpubench table` names their sources.";
        let clock = result
            .device
            .clock_mhz
            .map_or("No clock is stated.".into(), |mhz| format!("Clock: {mhz} MHz, as stated."));
        return vec![device_heading(&result.device), source.into(), clock];
    }
    let mut lines = vec![device_heading(&result.device), run_line(result), clock_line(result)];
    if result.origin != Origin::Run {
        lines.push(format!("Imported from {}, and unverified.", result.origin));
    }
    if !result.complete {
        lines.push("The run did not finish.".to_owned());
    }
    lines.extend(
        result.device.notes.iter().chain(&result.notes).map(|note| format!("Note: {note}.")),
    );
    lines
}

/// What a reader of a post needs to know of the run.
fn run_line(result: &ResultFile) -> String {
    let tool = result.tool_version.as_ref().map(|version| format!("gpubench {version}"));
    let facts = [
        tool,
        result.quick.then(|| "--quick".into()),
        result.os.clone(),
        result.time.clone(),
        result.device.place(),
        result.label.clone(),
    ];
    Vec::from_iter(facts.into_iter().flatten()).join(", ")
}

fn clock_line(result: &ResultFile) -> String {
    let peaks: Vec<&Point> =
        result.benchmarks.iter().filter_map(|benchmark| benchmark.peak.as_ref()).collect();
    let clocks = || peaks.iter().filter_map(|peak| peak.clock_mhz);
    let source = peaks.iter().find_map(|peak| peak.clock_source);
    let clock = match (clocks().reduce(f64::min), clocks().reduce(f64::max), source) {
        (Some(least), Some(most), Some(source)) if most > least * 1.005 => {
            format!("Clock: {least:.0} to {most:.0} MHz, {source}.")
        }
        (Some(least), Some(most), Some(source)) => {
            format!("Clock: {:.0} MHz, {source}.", least.midpoint(most))
        }
        _ if peaks.is_empty() => return "Nothing was measured.".into(),
        _ if peaks.iter().all(|peak| peak.wall_seconds.is_some() && peak.launch.is_none()) => {
            return "Timed on the host.".into();
        }
        _ => "The clock is unknown; give it to `run` or `import` with --clock-mhz.".into(),
    };
    let uses_wall = peaks
        .iter()
        .filter_map(|peak| peak.launch.as_ref())
        .any(|launch| launch.timer == Timer::Wall);
    let timer = if uses_wall {
        " Timed on the host, since the driver's event times disagree with it."
    } else {
        ""
    };
    format!("{clock}{timer}")
}
