//! Reads clpeak's text output. Logs are often pasted from terminals, so unknown lines are ignored.

use super::counterparts::test_named;
use super::logged::Logged;

pub fn parse(text: &str) -> Vec<Logged> {
    let mut devices: Vec<Logged> = Vec::new();
    let (mut platform, mut test) = (None, None);
    // clpeak 2 also runs CUDA, Vulkan and others, whose figures are not comparable.
    let mut is_opencl = true;
    let text = console::strip_ansi_codes(text);
    for line in text.split(['\n', '\r']).map(|line| line.trim_start_matches('>').trim()) {
        let Some((key, value)) =
            line.split_once(':').map(|(key, value)| (key.trim(), value.trim()))
        else {
            // A compiler's warning may stand between a heading and its figures.
            if is_heading(line) {
                test = test_named(line);
            }
            continue;
        };
        // clpeak 2 numbers them, as in "Device 0".
        match key.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == ' ') {
            "Backend" => is_opencl = value.eq_ignore_ascii_case("OpenCL"),
            _ if !is_opencl => {}
            "Platform" => (platform, test) = (Some(value), None),
            "Device" => {
                test = None;
                devices.push(Logged::new(platform, value));
            }
            _ => match (devices.last_mut(), test, number(value)) {
                (Some(device), Some(test), Some(value)) => device.add(test, key, value),
                (Some(device), None, _) => device.set_property(key, value),
                _ => {}
            },
        }
    }
    devices
}

/// A heading ends in its unit, as in "(GFLOPS)".
fn is_heading(line: &str) -> bool {
    let unit = line.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map(|(_, unit)| unit);
    unit.is_some_and(|unit| {
        !unit.is_empty() && unit.chars().all(|letter| letter.is_ascii_uppercase() || letter == '/')
    })
}

/// clpeak prints no thousands separator, so a comma can only be a locale's decimal point.
fn number(value: &str) -> Option<f64> {
    value.split_whitespace().next()?.replace(',', ".").parse().ok()
}
