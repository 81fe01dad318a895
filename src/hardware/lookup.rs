//! Finds a card by its name as people type it: a product, a chip or a core.

use super::catalogue::{Chip, MAKERS, Maker, cores};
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
/// A product whose name ends in one of the first words belongs to one of the series beside them.
const SERIES_BY_ENDING: [(&[&str], &[&str]); 2] =
    [(&["xt", "xtx", "gre"], &["rx"]), (&["ti", "super"], &["gtx", "rtx"])];
const VENDORS: [&str; 3] = ["nvidia", "amd", "ati"];

pub static BOARDS: LazyLock<Vec<Board>> = LazyLock::new(|| {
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

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub name: String,
    pub units: u32,
    pub mhz: f64,
    /// The bandwidth of its memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gb_per_second: Option<f64>,
}

pub struct NamedCard {
    pub name: String,
    pub core: &'static Core,
    /// Several only for a product that can be switched between variants.
    pub chips: Vec<PossibleChip>,
    /// The product itself, or one that stands for the chip or the core.
    pub board: Option<&'static Board>,
}

/// In lower case, with one space between words and around a product's number, as in "gtx 680 ti".
fn tidy(name: &str) -> String {
    static JOINED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"\b(gtx|gts|gt|rtx|hd|rx|r9)(\d{3,})", r"(\d)(ti|xtx?|gre|super)\b"]
            .map(|pattern| Regex::new(pattern).expect("valid"))
    });
    let lower =
        name.to_lowercase().replace("(tm)", " ").replace("(r)", " ").replace(['-', '_'], " ");
    let spaced =
        JOINED.iter().fold(lower, |text, joined| joined.replace_all(&text, "$1 $2").into());
    Vec::from_iter(spaced.split_whitespace().filter(|word| !VENDORS.contains(word))).join(" ")
}

/// A tidy name without a size such as "3gb" or "80 gb".
fn without_memory(name: &str) -> String {
    static SIZE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" \d{1,3} ?gi?b?\b").expect("valid"));
    SIZE.replace_all(name, "").into()
}

fn squeezed(name: &str) -> String {
    name.replace(' ', "")
}

impl Board {
    fn chips(&self) -> Vec<&'static Chip> {
        let name = without_memory(&tidy(&self.name));
        let chips = MAKERS.iter().flat_map(|maker| &maker.chips);
        chips.filter(|chip| chip.may_have(self.units, 1) && chip.is_sold_as(&name)).collect()
    }

    /// Words at the start may be left out. Without a number only the brand may, since "titan" alone is many cards.
    fn is_called(&self, typed: &str) -> bool {
        let name = tidy(&self.name);
        let words = Vec::from_iter(name.split(' '));
        let has_number = typed.contains(|letter: char| letter.is_ascii_digit());
        let starts = if has_number { words.len() } else { words.len().min(2) };
        // A size of memory, such as the end of "A100 80GB", is no name.
        let is_name = |start: &usize| !words[*start].ends_with("gb");
        (0..starts).filter(is_name).any(|start| words[start..].concat() == squeezed(typed))
    }

    fn has_words(&self, typed: &str) -> bool {
        format!(" {} ", tidy(&self.name)).contains(&format!(" {typed} "))
    }
}

fn card(name: &str, chips: &[&'static Chip], board: Option<&'static Board>) -> NamedCard {
    let core = core_named(&chips[0].core).expect("tests see that every chip has its core");
    let chips = chips.iter().map(|chip| PossibleChip::of(chip)).collect();
    NamedCard { name: name.into(), core, chips, board }
}

/// The makers that a name leaves possible. One that it names rules out the others.
struct Search(Vec<&'static Maker>);

impl Search {
    fn new(given: &str) -> Self {
        let is_named = |maker: &&Maker| maker.pattern.matches(given);
        let named = Vec::from_iter(MAKERS.iter().filter(is_named));
        Self(if named.is_empty() { MAKERS.iter().collect() } else { named })
    }

    fn chips(&self, is_wanted: impl Fn(&Chip) -> bool) -> Vec<&'static Chip> {
        self.0.iter().flat_map(|maker| &maker.chips).filter(|chip| is_wanted(chip)).collect()
    }

    fn boards(&self, is_wanted: impl Fn(&Board) -> bool) -> Vec<&'static Board> {
        let is_ours =
            |board: &&Board| !self.chips(|chip| std::ptr::eq(chip, board.chips()[0])).is_empty();
        BOARDS.iter().filter(|board| is_wanted(board)).filter(is_ours).collect()
    }

    fn chips_named(&self, typed: &str) -> Vec<&'static Chip> {
        let is_typed = |name: &str| squeezed(&tidy(name)) == squeezed(typed);
        let named = self.chips(|chip| is_typed(&chip.label()) || is_typed(&chip.name));
        if !named.is_empty() {
            return named;
        }
        // People leave out Apple's name, as in "M4 Pro".
        let codes =
            |chip: &Chip, text: &str| chip.codes.as_ref().is_some_and(|codes| codes.matches(text));
        self.chips(|chip| codes(chip, typed) || codes(chip, &format!("apple {typed}")))
    }

    fn chips_sold_as(&self, typed: &str) -> Vec<&'static Chip> {
        let sold = self.chips(|chip| chip.is_sold_as(typed));
        if !sold.is_empty() {
            return sold;
        }
        let ending = typed.rsplit(' ').next().unwrap_or_default();
        let implied = SERIES_BY_ENDING.iter().find(|(endings, _)| endings.contains(&ending));
        let series = implied.map_or(&SERIES[..], |(_, series)| series);
        self.chips(|chip| series.iter().any(|series| chip.is_sold_as(&format!("{series} {typed}"))))
    }
}

pub fn find_card(given: &str) -> Result<NamedCard> {
    let (search, with_memory) = (Search::new(given), tidy(given));
    let typed = without_memory(&with_memory);
    for name in [&with_memory, &typed] {
        if let [board] = search.boards(|board| board.is_called(name))[..] {
            return Ok(card(&board.name, &board.chips(), Some(board)));
        }
    }
    let is_typed = |name: &str| squeezed(&tidy(name)) == squeezed(&typed);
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

    let mut chips = search.chips_named(&typed);
    if let [chip] = chips[..] {
        let board =
            BOARDS.iter().find(|board| board.chips().iter().any(|own| std::ptr::eq(*own, chip)));
        return Ok(card(&chip.label(), &chips, board));
    }
    let containing = search.boards(|board| board.has_words(&typed) || board.is_called(&typed));
    if chips.is_empty() {
        chips = search.chips_sold_as(&typed);
    }
    let is_only = |chip: &Chip| {
        containing.iter().all(|board| board.chips().iter().all(|own| std::ptr::eq(*own, chip)))
    };
    if let [chip] = chips[..]
        && is_only(chip)
    {
        // A board that adds only its socket or its memory to the name may stand for it. A Ti is another card.
        let is_same = |board: &&Board| {
            let name = without_memory(&tidy(&board.name));
            name.ends_with(&typed)
                || name.rsplit(' ').next().is_some_and(|last| last.starts_with("sxm"))
        };
        return Ok(card(&chip.label(), &chips, containing.into_iter().find(is_same)));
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
    let known = products.iter().chain(search.chips(|_| true).into_iter().map(|chip| &chip.name));
    bail!(
        "`{given}` is no product, chip or core that gpubench knows, as `GTX 680`, `Tahiti` and `sm_35` are{}",
        suggestion(&typed, known.map(String::as_str))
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
    fn a_product_is_not_taken_for_its_neighbour() {
        assert_eq!(find_card("HD 7870 XT").unwrap().chips[0].label.as_deref(), Some("Tahiti"));
        assert_eq!(find_card("gtx 1060 3gb").unwrap().board.unwrap().units, 9);
        assert!(find_card("gtx 1050").unwrap().board.is_none());
    }

    #[test]
    fn however_a_name_is_typed_it_gives_its_own_card_or_a_list_that_holds_it() {
        let mut state = 1u64;
        let mut chance = |in_eight: u64| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            state >> 61 < in_eight
        };
        for board in BOARDS.iter().flat_map(|board| [board; 12]) {
            let mut words = Vec::from_iter(board.name.split(' ').map(String::from));
            let has_number =
                |words: &[String]| words.concat().contains(|letter: char| letter.is_ascii_digit());
            while words.len() > 1 && !has_number(&words[..1]) && has_number(&words) && chance(4) {
                words.remove(0);
            }
            let mut typed = words.join(if chance(2) {
                ""
            } else if chance(2) {
                "  "
            } else {
                " "
            });
            if chance(2) {
                typed = format!(
                    "{} {typed}",
                    core_named(&board.chips()[0].core).unwrap().vendor.as_ref().unwrap()
                );
            }
            if !board.name.ends_with("GB") && chance(2) {
                typed += if chance(4) { " 4GB" } else { " 16 gb" };
            }
            let typed = if chance(4) { typed.to_lowercase() } else { typed.to_uppercase() };
            match find_card(&typed) {
                Ok(card) => {
                    assert_eq!(card.board.map(|found| &found.name), Some(&board.name), "{typed}")
                }
                Err(error) => assert!(
                    error.to_string().lines().any(|line| line.trim() == board.name),
                    "{typed}: {error}"
                ),
            }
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
            ("M4 Pro", "apple_g16"),
            ("nvidia m4", "sm_52"),
            ("GTX 780 3GB", "sm_35"),
            ("7900 XTX", "rdna3_large"),
            ("4070 Ti", "sm_89"),
            ("RX 5500 XT", "rdna1"),
            ("6950xt", "rdna2"),
            ("Radeon Pro 5500M", "rdna1"),
            ("amd 580", "gcn4"),
            ("nvidia 580", "sm_20"),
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
