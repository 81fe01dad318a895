//! Reads clpeak's text. A figure belongs to the heading and the device directly above it, or to nothing.

use super::counterparts::{TESTS, test_named};
use super::logged::{Log, Logged, of_back_end, quoted};
use super::pasted::{Line, pattern, streams};
use regex::Regex;
use std::sync::LazyLock;

static BACK_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(?:Backend ?: ?(\w+)|(\w+) backend\W*$)"));
/// clpeak 2 numbers them, and names another back end's first, as in "Vulkan Device:".
static OWNER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:(.*) )?(Platform|Device)(?: \d+)? ?: ?(.*)"));
static PROPERTY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(driver version|compute units|clock frequency) ?: ?(.*)"));
static FIGURE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((?:float|double|int|half|char|short)\d*) ?: ?(.*)"));
/// clpeak prints no thousands separator, so a comma can only be a locale's decimal point.
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^([0-9]+(?:\.[0-9]+|,[0-9]{1,2})?(?:e[+-]?[0-9]+)?)(?: ?([A-Za-z/]+)\b|$| [^0-9])")
});
/// A title, and its unit. A poster's remark may follow either.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^([\w -]+?) ?(?:\( ?([A-Za-z/]+) ?\)|$| - |--|[^\w (-]|\(\w+ [^)]*\)$)")
});
/// What a test's title, or the word that it was left out, may hold.
static LIKE_A_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\([A-Z/]+s?\)|(?i:compute|bandwidth|latency|throughput|skipped|unsupported)")
});
/// What drivers print among the figures, as they compile.
static COMPILER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)warnings?( generated|:)|ignoring feature"));

struct Section {
    heading: String,
    /// `None` under a heading that has no counterpart, or is not understood.
    test: Option<usize>,
    unit: Option<String>,
    /// clpeak's widths ascend, so a smaller one is of a test whose heading was cut.
    last_width: u32,
}

#[derive(Default)]
struct LogReader<'a> {
    /// `None` for OpenCL. clpeak 2 also runs CUDA, Vulkan and others, whose figures are not comparable.
    back_end: Option<&'a str>,
    /// The same, for one device.
    foreign_device: Option<&'a str>,
    platform: Option<&'a str>,
    device: Option<Logged>,
    section: Option<Section>,
    follows_blank: bool,
}

pub fn parse(text: &str) -> Log {
    let mut log = Log::default();
    for lines in streams(text) {
        let mut reader = LogReader::default();
        for line in &lines {
            reader.read(line, &mut log);
            reader.follows_blank = line.text.is_empty();
        }
        reader.end_device(&mut log);
    }
    log
}

fn unless_opencl(name: &str) -> Option<&str> {
    Some(name).filter(|name| !name.eq_ignore_ascii_case("OpenCL"))
}

impl<'a> LogReader<'a> {
    fn end_device(&mut self, log: &mut Log) {
        log.devices.extend(self.device.take());
        (self.section, self.foreign_device) = (None, None);
    }

    fn read(&mut self, line: &'a Line, log: &mut Log) {
        let text = line.text.as_str();
        if let Some(found) = FIGURE.captures(text) {
            let (_, [ty, value]) = found.extract();
            if value.starts_with(|first: char| first.is_ascii_digit())
                && !self.file(ty, value, line.is_open)
            {
                log.pass_over(self.place());
            }
        } else if let Some(found) = BACK_END.captures(text) {
            self.end_device(log);
            (self.back_end, self.platform) = (unless_opencl(found.extract::<1>().1[0]), None);
        } else if let Some(found) = OWNER.captures(text) {
            self.end_device(log);
            self.foreign_device = found.get(1).and_then(|name| unless_opencl(name.as_str()));
            let name = found.get(3).map_or("", |name| name.as_str());
            match &found[2] {
                _ if self.back_end.or(self.foreign_device).is_some() => {}
                "Platform" => self.platform = Some(name),
                _ => self.device = Some(Logged::new(self.platform, name)),
            }
        } else if let Some(found) = PROPERTY.captures(text) {
            match &mut self.device {
                Some(device) if device.readings.is_empty() => {
                    device.set_property(&found[1], &found[2])
                }
                // They follow a device's line, which must have been cut.
                Some(_) => self.end_device(log),
                None => {}
            }
        } else if !text.is_empty() && !self.is_aside(text) {
            self.begin_section(text, log);
        }
    }

    /// Whether the line is a compiler's, or stands directly under a heading and is no heading itself.
    fn is_aside(&self, text: &str) -> bool {
        let awaits_figures =
            self.section.as_ref().is_some_and(|open| open.test.is_some() && open.last_width == 0);
        let is_cut = text.contains("...") || text.contains('…');
        COMPILER.is_match(text)
            || (awaits_figures && !self.follows_blank && !is_cut && !LIKE_A_HEADING.is_match(text))
    }

    fn begin_section(&mut self, text: &str, log: &mut Log) {
        let found = HEADING.captures(text);
        let test = found.as_ref().and_then(|found| test_named(&found[1]));
        // A device has each test once.
        if self
            .device
            .iter()
            .flat_map(|device| &device.readings)
            .any(|reading| Some(reading.test) == test)
        {
            self.end_device(log);
        }
        let unit = found.and_then(|found| Some(found.get(2)?.as_str().to_owned()));
        self.section = Some(Section { heading: text.into(), test, unit, last_width: 0 });
    }

    /// Says whether the figure was taken. One that is out of place ends the section.
    fn file(&mut self, ty: &str, value: &str, may_be_cut: bool) -> bool {
        let (Some(device), Some(section)) = (&mut self.device, &mut self.section) else {
            return false;
        };
        let Some(test) = section.test else { return false };
        let Some(width) = TESTS[test].width_of(ty).filter(|width| *width > section.last_width)
        else {
            section.test = None;
            return false;
        };
        section.last_width = width;
        let billions = || {
            let found = VALUE.captures(value)?;
            let number = found[1].replace(',', ".");
            // Under a heading's unit clpeak prints two decimals.
            let is_whole = !may_be_cut
                || number.split_once('.').is_some_and(|(_, decimals)| decimals.len() >= 2);
            let is_unit = |word: &&str| word.ends_with("/s") || word.to_lowercase().ends_with("ps");
            let own_unit = found.get(2).map(|word| word.as_str()).filter(is_unit);
            let unit = own_unit.or(if is_whole { section.unit.as_deref() } else { None })?;
            Some(number.parse::<f64>().ok()? * TESTS[test].billions_in(unit)?)
        };
        billions().is_some_and(|billions| device.add(test, ty, billions))
    }

    fn place(&self) -> String {
        match (self.back_end.or(self.foreign_device), &self.device, &self.section) {
            (Some(name), ..) => of_back_end(name),
            (_, None, _) => "with no `Device:` line above them".into(),
            (.., None) => "with no heading".into(),
            (.., Some(section)) => format!("under {}", quoted(&section.heading)),
        }
    }
}
