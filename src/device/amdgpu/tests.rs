use super::*;

const ADDRESS: PciAddress = PciAddress { domain: 0, bus: 0x43, device: 0, function: 0 };

/// Gives the folder of the new card's sensors.
fn add_card(devices: &Path, domain: u32, driver: &str) -> PathBuf {
    let folder = devices.join(PciAddress { domain, ..ADDRESS }.to_string());
    std::fs::create_dir_all(folder.join("hwmon/hwmon3")).unwrap();
    std::os::unix::fs::symlink(format!("../drivers/{driver}"), folder.join("driver")).unwrap();
    folder.join("hwmon/hwmon3")
}

fn set(sensors: &Path, values: &[(&str, u64)]) {
    for (name, value) in values {
        std::fs::write(sensors.join(name), format!("{value}\n")).unwrap();
    }
}

#[test]
fn the_busy_share_the_power_and_the_temperature_are_read() {
    let devices = tempfile::tempdir().unwrap();
    let sensors = add_card(devices.path(), 0, "amdgpu");
    let card = Amdgpu::at(devices.path(), ADDRESS).unwrap();
    card.slow_power.set(None).ok().unwrap();
    assert_eq!(card.read(), Reading::default());
    set(
        &sensors,
        &[("../../gpu_busy_percent", 87), ("temp1_input", 70_000), ("temp1_crit", 94_000)],
    );
    set(&sensors, &[("power1_average", 120_000_000), ("power1_cap", 180_000_000)]);
    assert_eq!(card.read(), Reading { busy_percent: Some(87), ..Reading::default() });
    let meters = card.read_meters();
    assert_eq!(
        (meters.watts, meters.temperature_c, meters.joules),
        (Some(120.0), Some(70.0), None)
    );
    set(&sensors, &[("power1_average", 179_000_000)]);
    assert_eq!(card.read().throttling, Some(Throttling::PowerCap));
    set(&sensors, &[("temp1_input", 93_000)]);
    assert_eq!(card.read().throttling, Some(Throttling::Heat));
}

#[test]
fn a_card_with_no_edge_sensor_has_a_temperature_and_is_throttled_by_its_junction() {
    let devices = tempfile::tempdir().unwrap();
    let sensors = add_card(devices.path(), 0, "amdgpu");
    set(
        &sensors,
        &[
            ("temp2_input", 96_000),
            ("temp2_crit", 110_000),
            ("temp3_input", 80_000),
            ("temp3_crit", 95_000),
        ],
    );
    let card = Amdgpu::at(devices.path(), ADDRESS).unwrap();
    assert_eq!((card.read_meters().temperature_c, card.read().throttling), (Some(96.0), None));
    set(&sensors, &[("temp2_input", 109_000)]);
    assert_eq!(card.read().throttling, Some(Throttling::Heat));
}

#[test]
fn a_card_is_found_in_its_domain_unless_two_fit() {
    let devices = tempfile::tempdir().unwrap();
    let domain = || in_its_domain(devices.path(), ADDRESS).map(|found| found.domain);
    add_card(devices.path(), 0, "nvme");
    add_card(devices.path(), 2, "amdgpu");
    assert_eq!(domain(), Some(2));
    add_card(devices.path(), 3, "amdgpu");
    assert_eq!(domain(), None);
}

/// A named pipe plays Hawaii's file: reading it blocks until the test writes to it.
#[test]
fn nothing_waits_for_a_power_reading_once_one_has_been_slow() {
    let devices = tempfile::tempdir().unwrap();
    let sensors = add_card(devices.path(), 0, "amdgpu");
    let made = std::process::Command::new("mkfifo").arg(sensors.join("power1_average")).status();
    assert!(made.unwrap().success());
    let card = Amdgpu::at(devices.path(), ADDRESS).unwrap();
    let answer_late = |microwatts: u64| {
        let pipe = sensors.join("power1_average");
        std::thread::spawn(move || {
            // Opening waits for the reader, so the whole pause is part of its reading.
            let mut file = std::fs::File::create(pipe).unwrap();
            std::thread::sleep(2 * SLOW_READING);
            std::io::Write::write_all(&mut file, microwatts.to_string().as_bytes()).unwrap();
        })
    };
    answer_late(30_000_000);
    assert_eq!(card.read_meters().watts, Some(30.0));
    // Nobody is writing, so these would never return if they read the file.
    assert_eq!((card.read(), card.read_meters().watts), (Reading::default(), None));
    answer_late(250_000_000);
    assert_eq!(std::iter::repeat_with(|| card.read_meters().watts).flatten().next(), Some(250.0));
}
