//! Finds a card by its name as people type it: a product, a chip or a core.

use super::catalogue::{Chip, MAKERS, NamePattern, cores};
use super::identify::{PossibleChip, core_named};
use super::limits::Core;
use crate::embedded;
use crate::input::suggestion;
use anyhow::{Result, bail};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::LazyLock;

/// Words that people leave out before a product's number.
const SERIES: [&str; 10] =
    ["geforce", "tesla", "quadro", "radeon", "gtx", "gt", "rtx", "hd", "r9", "rx"];
const VENDORS: [&str; 3] = ["nvidia", "amd", "ati"];

static BOARDS: LazyLock<Vec<Board>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct CardsFile {
        boards: Vec<Board>,
    }
    const PATH: &str = "tables/boards/boards.toml";
    let text = embedded::file(Path::new(PATH)).expect("the file is built in");
    toml::from_str::<CardsFile>(text)
        .unwrap_or_else(|error| panic!("built-in {PATH}: {error}"))
        .boards
});

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub name: String,
    pub units: u32,
    pub mhz: f64,
}

pub struct NamedCard {
    pub name: String,
    pub core: &'static Core,
    /// Several only for a product that can be switched between variants.
    pub chips: Vec<PossibleChip>,
    /// The product itself, or one that stands for the chip or the core.
    pub board: Option<&'static Board>,
}

/// In lower case, with one space between words and after a series, as in "gtx 680 ti".
fn tidy(name: &str) -> String {
    static JOINED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b(gtx|gts|gt|rtx|hd|rx)(\d{3,})|(\d)(ti)\b").expect("valid")
    });
    let lower =
        name.to_lowercase().replace("(tm)", " ").replace("(r)", " ").replace(['-', '_'], " ");
    let spaced = JOINED.replace_all(&lower, "$1$3 $2$4");
    Vec::from_iter(spaced.split_whitespace().filter(|word| !VENDORS.contains(word))).join(" ")
}

fn chips_where(fits: impl Fn(&Chip) -> bool) -> Vec<&'static Chip> {
    MAKERS.iter().flat_map(|maker| &maker.chips).filter(|chip| fits(chip)).collect()
}

fn fits(pattern: &Option<NamePattern>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.matches(text))
}

impl Board {
    fn chips(&self) -> Vec<&'static Chip> {
        chips_where(|chip| fits(&chip.boards, &self.name) && chip.may_have(self.units, 1))
    }

    /// Without a number, only the brand may be left out, since "titan" alone is many cards.
    fn is_called(&self, typed: &str) -> bool {
        let name = tidy(&self.name);
        let left_out =
            name.strip_suffix(typed).filter(|start| start.is_empty() || start.ends_with(' '));
        left_out.is_some_and(|start| {
            typed.contains(|letter: char| letter.is_ascii_digit())
                || start.matches(' ').count() <= 1
        })
    }

    fn has_words(&self, typed: &str) -> bool {
        format!(" {} ", tidy(&self.name)).contains(&format!(" {typed} "))
    }
}

fn card(name: &str, chips: &[&'static Chip], board: Option<&'static Board>) -> NamedCard {
    let core = core_named(&chips[0].core).expect("tests see that every chip has its core");
    NamedCard {
        name: name.into(),
        core,
        chips: chips.iter().map(|chip| PossibleChip::of(chip)).collect(),
        board,
    }
}

pub fn find_card(given: &str) -> Result<NamedCard> {
    let typed = tidy(given);
    let called = Vec::from_iter(BOARDS.iter().filter(|board| board.is_called(&typed)));
    if let [board] = called[..] {
        return Ok(card(&board.name, &board.chips(), Some(board)));
    }
    let squeezed = |name: &str| tidy(name).replace(' ', "");
    let is_typed = |name: &str| squeezed(name) == squeezed(given);
    let named_cores =
        Vec::from_iter(cores().filter(|core| {
            is_typed(&core.id) || core.architecture.as_deref().is_some_and(is_typed)
        }));
    if let Some(core) = named_cores.iter().find(|core| is_typed(&core.id) || named_cores.len() == 1)
    {
        let chips = vec![PossibleChip::of_core(core)];
        let board =
            BOARDS.iter().find(|board| board.chips().iter().all(|chip| chip.core == core.id));
        return Ok(NamedCard { name: core.id.clone(), core, chips, board });
    }

    let mut chips = chips_where(|chip| is_typed(&chip.label()) || is_typed(&chip.name));
    if chips.is_empty() {
        chips = chips_where(|chip| fits(&chip.codes, &typed));
    }
    if let [chip] = chips[..] {
        let board =
            BOARDS.iter().find(|board| board.chips().iter().any(|own| std::ptr::eq(*own, chip)));
        return Ok(card(&chip.label(), &chips, board));
    }
    let containing = Vec::from_iter(BOARDS.iter().filter(|board| board.has_words(&typed)));
    if chips.is_empty() {
        chips = chips_where(|chip| fits(&chip.boards, &typed));
    }
    if chips.is_empty() {
        chips = chips_where(|chip| {
            SERIES.iter().any(|series| fits(&chip.boards, &format!("{series} {typed}")))
        });
    }
    let is_only = |chip: &Chip| {
        containing.iter().all(|board| board.chips().iter().all(|own| std::ptr::eq(*own, chip)))
    };
    if let [chip] = chips[..]
        && is_only(chip)
    {
        return Ok(card(&chip.label(), &chips, containing.first().copied()));
    }
    let cores = named_cores.iter().map(|core| core.id.clone());
    let candidates = Vec::from_iter(
        cores
            .chain(containing.iter().map(|board| board.name.clone()))
            .chain(chips.iter().map(|chip| chip.label())),
    );
    if !candidates.is_empty() {
        bail!("`{given}` is ambiguous; give one of these:\n  {}", candidates.join("\n  "));
    }
    let products = Vec::from_iter(
        BOARDS.iter().map(|board| tidy(&board.name).replace("geforce ", "").replace("radeon ", "")),
    );
    let known = products
        .iter()
        .chain(chips_where(|_| true).into_iter().map(|chip| &chip.name))
        .map(String::as_str);
    bail!(
        "`{given}` is no product, chip or core that gpubench knows, as `GTX 680`, `Tahiti` and `sm_35` are{}",
        suggestion(&typed, known)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_board_is_of_one_chip_and_is_found_by_its_name() {
        for board in BOARDS.iter() {
            let chips = board.chips();
            assert!(
                !chips.is_empty() && chips.iter().all(|chip| chip.name == chips[0].name),
                "{}",
                board.name
            );
            assert_eq!(find_card(&board.name).unwrap().name, board.name);
        }
    }

    #[test]
    fn names_are_taken_as_people_type_them() {
        let cases = [
            ("gtx 680", "sm_30"),
            ("GTX680", "sm_30"),
            ("NVIDIA GeForce GTX 780Ti", "sm_35"),
            ("HD 7970", "gcn1"),
            ("7970", "gcn1"),
            ("tahiti", "gcn1"),
            ("gfx600", "gcn1"),
            ("sm_35", "sm_35"),
            ("SM35", "sm_35"),
            ("gk104", "sm_30"),
            ("h100", "sm_90"),
            ("hopper", "sm_90"),
            ("r9 290x", "gcn2"),
            ("quadro k5000", "sm_30"),
            ("GK110 (GeForce)", "sm_35"),
            ("k40", "sm_35"),
        ];
        for (typed, core) in cases {
            assert_eq!(
                find_card(typed).unwrap_or_else(|error| panic!("{error}")).core.id,
                core,
                "{typed}"
            );
        }
        for (typed, words) in [
            ("hawaii", "FirePro"),
            ("gt 730", "GK208"),
            ("kepler", "sm_35"),
            ("titan", "Titan Black"),
            ("tahity", "`Tahiti`?"),
            ("", "no product"),
        ] {
            let error = find_card(typed).err().unwrap_or_else(|| panic!("{typed}")).to_string();
            assert!(error.contains(words), "{error}");
        }
    }
}
