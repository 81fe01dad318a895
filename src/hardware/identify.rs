//! The driver's answers to a core and the chips that remain possible.

use super::catalogue::{Chip, MAKERS, Maker, Pattern};
use super::{Core, Reported, is_believable_clock, version_in_tenths};

pub struct Identity {
    /// The limits that hold for every candidate.
    pub core: Core,
    pub chips: Vec<&'static Chip>,
    pub is_cpu: bool,
    pub compute_units: Option<u32>,
    pub clock_mhz: Option<u32>,
    /// Where the driver's answers are doubtful.
    pub notes: Vec<String>,
}

impl Identity {
    pub fn candidates(&self) -> Vec<String> {
        self.chips.iter().map(|chip| chip.name.clone()).collect()
    }

    pub fn chip(&self) -> Option<String> {
        self.chips.first().filter(|_| self.chips.len() == 1).map(|chip| chip.name.clone())
    }
}

pub fn identify(reported: &Reported) -> Identity {
    let maker = MAKERS.iter().find(|maker| is_made_by(maker, reported));
    let chips = maker.map_or_else(Vec::new, |maker| candidates(maker, reported));
    let mut core = maker.map_or_else(Core::default, |maker| shared_core(maker, &chips, reported));
    core.warp_size =
        reported.warp_or_wavefront.filter(|size| (1..=256).contains(size)).or(core.warp_size);
    let clock_mhz = reported.clock_mhz.filter(|mhz| is_believable_clock(f64::from(*mhz)));
    let doubted_clock = reported.clock_mhz.filter(|_| clock_mhz.is_none());
    Identity {
        core,
        chips,
        is_cpu: maker.map_or(reported.is_cpu(), |maker| maker.is_cpu),
        compute_units: reported.compute_units.filter(|count| *count > 0),
        clock_mhz,
        notes: Vec::from_iter(
            doubted_clock.map(|mhz| format!("the reported clock of {mhz} MHz is not believed")),
        ),
    }
}

fn is_made_by(maker: &Maker, reported: &Reported) -> bool {
    if maker.is_cpu {
        let has_no_type = reported.kind.is_none();
        let is_named = maker.pattern.matches(&reported.device_name);
        return reported.cpuid.is_some() || (is_named && (has_no_type || reported.is_cpu()));
    }
    let vendor = reported.vendor.as_ref().or(reported.platform_name.as_ref());
    !reported.is_cpu()
        && maker.pattern.matches(&format!(
            "{} {}",
            reported.device_name,
            vendor.map_or("", |name| name)
        ))
}

fn stated_core(reported: &Reported) -> Option<String> {
    let capability = version_in_tenths(reported.nv_compute_capability.as_deref()?)?;
    Some(format!("sm_{capability}"))
}

fn candidates(maker: &'static Maker, reported: &Reported) -> Vec<&'static Chip> {
    let stated = stated_core(reported);
    let fits = |pattern: &Option<Pattern>, text: &str| {
        pattern.as_ref().is_some_and(|own| own.matches(text))
    };
    let name = &reported.device_name;
    let board = reported.board_name.as_ref().unwrap_or(name);
    let clues: [&dyn Fn(&Chip) -> bool; 3] = [
        &|chip| reported.cpuid.as_ref().is_some_and(|cpuid| fits(&chip.cpuid, cpuid)),
        &|chip| fits(&chip.codes, name),
        &|chip| fits(&chip.boards, board),
    ];
    let possible =
        || maker.chips.iter().filter(|chip| stated.as_ref().is_none_or(|id| *id == chip.core));
    let mut chips: Vec<&Chip> = (clues.iter())
        .map(|clue| possible().filter(|chip| clue(chip)).collect::<Vec<_>>())
        .find(|chips| !chips.is_empty())
        .unwrap_or_default();
    // A clue that would rule out every chip is more likely wrong than the name is.
    let mut narrow = |keep: &dyn Fn(&Chip) -> bool| {
        if chips.iter().any(|chip| keep(chip)) {
            chips.retain(|chip| keep(chip));
        }
    };
    narrow(clues[2]);
    if let Some(count) = reported.compute_units {
        narrow(&|chip| chip.units.is_empty() || chip.units.contains(&count));
    }
    chips
}

fn shared_core(maker: &Maker, chips: &[&Chip], reported: &Reported) -> Core {
    let ids = stated_core(reported).into_iter().chain(chips.iter().map(|chip| chip.core.clone()));
    ids.filter_map(|id| maker.cores.iter().find(|core| core.id == id).cloned())
        .reduce(|shared, core| shared.shared_with(&core))
        .unwrap_or_else(|| Core {
            id: stated_core(reported).unwrap_or_default(),
            ..maker.fallback.clone()
        })
}
