//! `gpubench devices`

use super::{Ending, FormatOption, select};
use crate::hardware::DeviceInfo;
use crate::render::{Column, Table, or_blank, show};
use crate::worker::list_devices;
use anyhow::Result;
use clap::Args;

#[derive(Args)]
pub struct DevicesArguments {
    #[command(flatten)]
    output: FormatOption,
}

pub fn run(arguments: &DevicesArguments, is_verbose: bool) -> Result<Ending> {
    let listed = list_devices(None, is_verbose)?;
    let devices: Vec<DeviceInfo> = listed
        .iter()
        .map(|device| DeviceInfo {
            index: Some(device.number),
            ..DeviceInfo::new(&device.reported)
        })
        .collect();
    let mut table = Table::new([
        Column::number("index"),
        Column::prose("device"),
        Column::prose("platform"),
        Column::text("architecture"),
        Column::prose("chip"),
        Column::rounded("units"),
        Column::number("warp"),
        Column::number("MHz"),
        Column::plain("compute_units"),
        Column::plain("pci_bus_id"),
    ]);
    for (index, device) in devices.iter().enumerate() {
        table.rows.push(vec![
            index.to_string(),
            device.name.clone(),
            or_blank(device.platform.as_ref()),
            device.architecture.clone().unwrap_or_else(|| "unknown".into()),
            device.candidates.join(" or "),
            or_blank(device.compute_units.map(|count| format!("{count} {}s", device.unit_name()))),
            or_blank(device.warp_size),
            or_blank(device.clock_mhz),
            or_blank(device.compute_units),
            or_blank(device.pci_bus_id.as_ref()),
        ]);
        table.footnotes.extend(
            device.pci_bus_id.iter().map(|address| format!("Device {index} is at {address}.")),
        );
        table.footnotes.extend(device.notes.iter().map(|note| format!("Device {index}: {note}.")));
    }
    if devices.len() > 1 {
        table.footnotes.push(format!(
            "Without --device, device {} is used.",
            select::default_device(&listed).number
        ));
    }
    show(arguments.output.format, &[table], &devices)?;
    Ok(Ending::Fine)
}
