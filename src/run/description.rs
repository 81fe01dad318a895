//! The device as a run describes it: by its driver's answers, and then by what the probes have found.

use super::request::RunRequest;
use crate::hardware::{DeviceInfo, Reported};
use crate::measure::DeviceTraits;

pub fn describe_device(reported: &Reported, request: &RunRequest) -> DeviceInfo {
    let mut device = DeviceInfo::new(reported);
    if let Some((threads, claimed)) = reported.fewer_threads().zip(reported.compute_units)
        && request.settings.compute_units.is_none()
    {
        device.compute_units = Some(threads);
        device.notes.push(format!("the driver claims {claimed} compute units, but only {threads} threads can run here, so those are counted"));
    }
    device.with_compute_units(request.settings.compute_units)
}

pub fn add_traits(device: &mut DeviceInfo, traits: DeviceTraits) {
    if let Some(counted) = traits.counted_units {
        let how = "the steps in a launch's time show";
        match device.compute_units {
            Some(claimed) if claimed == counted => {}
            // On RDNA, work-groups may go to the halves of what the driver counts, or to pairs of them.
            Some(claimed) if device.architecture.as_ref().is_some_and(|name| name.starts_with("rdna")) && (claimed == 2 * counted || counted == 2 * claimed) => {}
            Some(claimed) if counted != traits.compute_units => device.notes.push(format!("the driver claims {claimed} compute units, but {how} {counted}; if that is right, give --compute-units {counted}")),
            _ => {
                device.compute_units = Some(counted);
                device.notes.push(format!("{how} {counted} compute units, and that count is used in place of the driver's"));
            }
        }
    }
    if traits.has_clock_from_sensors {
        device.notes.push("no kernel can read a cycle counter under this driver, so the clock rests on the card's sensors".into());
    }
}
