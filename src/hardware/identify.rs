//! Works out from the driver's answers which core a device has, and which chips it may be.

use super::catalogue::{Chip, MAKERS, Maker, NamePattern};
use super::limits::Core;
use super::reported::{Reported, is_believable_clock, version_in_tenths};

pub struct Identity {
    /// The limits that hold for every possible chip, scaled to what this driver counts as a compute
    /// unit.
    pub core: Core,
    pub chips: Vec<&'static Chip>,
    pub is_cpu: bool,
    pub compute_units: Option<u32>,
    /// How many of the driver's units make one of those that the tables speak of.
    pub units_per_core: u32,
    pub clock_mhz: Option<u32>,
    /// A remark on each of the driver's answers that is doubtful.
    pub notes: Vec<String>,
}

/// One chip that the device may be. `tags` are its names in the tables, from the narrowest to the
/// widest. It has no `label` if only the core is known.
pub struct PossibleChip {
    pub label: Option<String>,
    pub tags: Vec<String>,
}

impl PossibleChip {
    pub(super) fn of_core(core: &Core) -> Self {
        let tags = [Some(core.id.clone()), core.architecture.clone(), core.family.clone()];
        Self { label: None, tags: tags.into_iter().flatten().collect() }
    }

    pub(super) fn of(chip: &Chip) -> Self {
        let of_core = core_named(&chip.core).into_iter().flat_map(|core| Self::of_core(core).tags);
        Self {
            label: Some(chip.label()),
            tags: chip.traits.iter().cloned().chain(of_core).collect(),
        }
    }
}

impl Identity {
    pub fn chip(&self) -> Option<String> {
        let name = &self.chips.first()?.name;
        self.chips.iter().all(|chip| chip.name == *name).then(|| name.clone())
    }

    pub fn candidates(&self) -> Vec<PossibleChip> {
        if self.chips.is_empty() {
            return vec![PossibleChip::of_core(&self.core)];
        }
        self.chips.iter().map(|chip| PossibleChip::of(chip)).collect()
    }

    /// The names in the tables that hold whichever chip it is.
    pub fn certain_tags(&self) -> Vec<String> {
        let chips = self.candidates();
        chips[0]
            .tags
            .iter()
            .filter(|name| chips.iter().all(|chip| chip.tags.contains(name)))
            .cloned()
            .collect()
    }

    /// If the device was not recognised, takes it to be any chip of the architecture that its
    /// result states.
    pub fn or_any_of(self, architecture: &str) -> Self {
        if self.core.architecture.is_some() {
            return self;
        }
        let is_of = |chip: &&Chip| {
            core_named(&chip.core)
                .is_some_and(|core| core.architecture.as_deref() == Some(architecture))
        };
        Self { chips: MAKERS.iter().flat_map(|maker| &maker.chips).filter(is_of).collect(), ..self }
    }
}

pub(super) fn core_named(id: &str) -> Option<&'static Core> {
    MAKERS.iter().flat_map(|maker| &maker.cores).find(|core| core.id == id)
}

pub fn identify(reported: &Reported) -> Identity {
    let maker = MAKERS.iter().find(|maker| is_made_by(maker, reported));
    let chips = maker.map_or_else(Vec::new, |maker| possible_chips(maker, reported));
    let mut core = maker.map_or_else(Core::default, |maker| shared_core(maker, &chips, reported));
    core.warp_size =
        reported.warp_or_wavefront.filter(|size| (1..=256).contains(size)).or(core.warp_size);
    if !chips.is_empty() {
        core.cache_kib = chips.iter().filter_map(|chip| chip.cache_kib.or(core.cache_kib)).max();
    }
    let mut compute_units = reported.compute_units.filter(|count| *count > 0);
    let unknown_id =
        if chips.is_empty() { maker.and_then(|maker| pci_id(maker, reported)) } else { None };
    let mut notes =
        Vec::from_iter(unknown_id.map(|id| {
            format!("the PCI id {id:#06x} is not known, so neither is its architecture")
        }));

    let (units_per_core, unit) = counted_unit(&core, &chips, reported);
    if let Some((count, first)) = compute_units.zip(chips.first()) {
        let name = &first.name;
        if chips.iter().all(|chip| chip.cannot_have(count, units_per_core)) {
            notes.push(format!("the driver's count of {count} compute units is not believed, since no {name} can have it"));
            compute_units = None;
        } else if !chips.iter().any(|chip| chip.may_have(count, units_per_core)) {
            notes.push(format!("no known {name} has {count} compute units; if the driver's count is wrong, give --compute-units"));
        }
    }
    let is_believed =
        |mhz: &u32| is_believable_clock(f64::from(*mhz)) && core.placeholder_mhz != Some(*mhz);
    let clock_mhz = reported.clock_mhz.filter(is_believed);
    if let Some(mhz) = reported.clock_mhz
        && clock_mhz.is_none()
    {
        notes
            .push(format!("the reported clock of {mhz} MHz is a placeholder, and is not believed"));
    }
    Identity {
        core: Core { unit, ..core.divided(units_per_core) },
        chips,
        is_cpu: maker.map_or(reported.is_cpu(), |maker| maker.is_cpu),
        compute_units,
        units_per_core,
        clock_mhz,
        notes,
    }
}

/// How many of this driver's compute units make one core, and what such a unit is called.
fn counted_unit(core: &Core, chips: &[&Chip], reported: &Reported) -> (u32, Option<String>) {
    let count = reported.compute_units.unwrap_or(0);
    let fits =
        |parts: u32| chips.iter().any(|chip| !chip.units.is_empty() && chip.may_have(count, parts));
    // AMD's runtime counts pairs of CUs on RDNA unless it is told not to; Mesa and macOS never do.
    let is_amds_own = reported.platform_name.as_ref().is_none_or(|name| name.starts_with("AMD"));
    if core.half_unit.is_some() && (!is_amds_own || (fits(2) && !fits(1))) {
        return (2, core.half_unit.clone());
    }
    // Early macOS drivers count each hardware thread of an Intel EU.
    match core.max_warps {
        Some(threads) if core.unit.as_deref() == Some("EU") && fits(threads) && !fits(1) => {
            (threads, Some("thread".into()))
        }
        _ => (1, core.unit.clone()),
    }
}

fn is_made_by(maker: &Maker, reported: &Reported) -> bool {
    let name = &reported.device_name;
    if maker.is_cpu {
        return reported.cpuid.is_some() || (!reported.is_gpu() && maker.pattern.matches(name));
    }
    // If the driver names neither a vendor nor a platform, a chip's code name is enough.
    let vendor = reported.vendor.as_ref().or(reported.platform_name.as_ref());
    let is_named = || maker.chips.iter().any(|chip| fits(&chip.codes, name));
    let may_be_gpu =
        reported.kind.is_none() && maker.gpu_names.as_ref().is_none_or(|names| names.matches(name));
    (reported.is_gpu() || may_be_gpu)
        && (maker.pattern.matches(name)
            || vendor.map_or_else(is_named, |vendor| maker.pattern.matches(vendor)))
}

fn stated_core(reported: &Reported) -> Option<String> {
    let capability = version_in_tenths(reported.nv_compute_capability.as_deref()?)?;
    Some(format!("sm_{capability}"))
}

fn fits(pattern: &Option<NamePattern>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.matches(text))
}

/// The device's id, if its maker's are listed.
fn pci_id(maker: &Maker, reported: &Reported) -> Option<u32> {
    if !maker.pci_ids.is_empty() { reported.pci_id() } else { None }
}

fn possible_chips(maker: &'static Maker, reported: &Reported) -> Vec<&'static Chip> {
    if let Some(id) = pci_id(maker, reported) {
        let has_id =
            |chip: &&Chip| maker.pci_ids.get(&chip.name).is_some_and(|ids| ids.contains(&id));
        return maker.chips.iter().filter(has_id).collect();
    }
    let stated = stated_core(reported);
    let name = &reported.device_name;
    // Mesa adds versions in brackets, and macOS "Compute Engine".
    let product = name.split(" (DRM").next().unwrap_or(name);
    let product =
        product.trim_end_matches(" Compute Engine").replace("(TM) ", " ").replace("  ", " ");
    let board =
        reported.board_name.as_ref().map_or(product.clone(), |board| board.replace("(TM) ", ""));
    let is_board = |chip: &Chip| chip.is_sold_as(&board) || chip.is_sold_as(&product);
    let clues: [&dyn Fn(&Chip) -> bool; 4] = [
        &|chip| reported.cpuid.as_ref().is_some_and(|cpuid| fits(&chip.cpuid, cpuid)),
        &|chip| fits(&chip.codes, name) || fits(&chip.codes, &product),
        &is_board,
        // Qualcomm gives the model only in the device's version string.
        &|chip| {
            reported
                .device_version
                .as_ref()
                .is_some_and(|version| !maker.is_cpu && fits(&chip.codes, version))
        },
    ];
    let possible =
        || maker.chips.iter().filter(|chip| stated.as_ref().is_none_or(|id| *id == chip.core));
    let mut chips: Vec<&Chip> = (clues.iter())
        .map(|clue| possible().filter(|chip| clue(chip)).collect::<Vec<_>>())
        .find(|chips| !chips.is_empty())
        .unwrap_or_default();
    // A clue that would rule out every chip is ignored, since it is more likely to be wrong than
    // the name is.
    let mut narrow = |keep: &dyn Fn(&Chip) -> bool| {
        if chips.iter().any(|chip| keep(chip)) {
            chips.retain(|chip| keep(chip));
        }
    };
    if let Some(count) = reported.compute_units {
        narrow(&|chip| chip.may_have(count, 1));
    }
    narrow(&is_board);
    if let Some(mhz) = reported.clock_mhz {
        narrow(&|chip| {
            chip.clocks.is_empty()
                || chip.clocks.iter().any(|[least, most]| (*least..=*most).contains(&mhz))
        });
    }
    chips
}

fn shared_core(maker: &Maker, chips: &[&Chip], reported: &Reported) -> Core {
    let ids = stated_core(reported).into_iter().chain(chips.iter().map(|chip| chip.core.clone()));
    ids.filter_map(|id| core_named(&id).cloned())
        .reduce(|shared, core| shared.shared_with(&core))
        .unwrap_or_else(|| Core {
            id: stated_core(reported).unwrap_or_default(),
            ..maker.fallback.clone()
        })
}
