//! Which classes of instruction share a unit, on fake cards whose units are known.

use crate::analysis::derive;
use crate::fake::devices::gtx_770_reported;
use crate::hardware::DeviceInfo;
use crate::result::Origin;
use crate::result::{ResultFile, Status};
use crate::run::tests::card::FakeCard;
use crate::suite::tests::suite;
use std::collections::BTreeSet;

type UnitLayout = &'static [&'static [(&'static str, f64)]];

/// Measures five classes and their mixes on a fake card with these units.
fn measure(units: UnitLayout) -> ResultFile {
    let class = |name: &str| {
        format!("[[benchmark]]\nname = '{name}'\ntype = 'uint'\nstep = 'x = x * x + c;'\nops = 1\n")
    };
    let classes = String::from_iter(["red", "green", "blue", "cyan", "grey"].map(class));
    let suite =
        suite(&format!("name = 'mine'\nmix_pairs = true\nwarps = 32\nilp = 4\n{classes}")).unwrap();
    let card = FakeCard { units, lanes: 256.0, ..FakeCard::default() };
    let mut result = ResultFile::new(Origin::Run, DeviceInfo::new(&gtx_770_reported()));
    for (index, benchmark) in suite.benchmarks.iter().enumerate() {
        result.benchmarks.push(card.measure_form(benchmark, 0).row);
        assert!(result.benchmarks[index].verified, "{:?}", result.benchmarks[index].reason);
    }
    derive(&mut result);
    result
}

fn units(result: &ResultFile) -> Vec<String> {
    let all = result.benchmarks.iter().flat_map(|row| &row.derived.units);
    let texts =
        all.map(|unit| format!("{} {:.0}", unit.classes.join(" ").replace("mine/", ""), unit.rate));
    Vec::from_iter(BTreeSet::from_iter(texts))
}

#[test]
fn an_invented_layout_is_found() {
    let result = measure(&[
        &[("red", 96.0), ("cyan", 24.0)],
        &[("green", 48.0), ("grey", 48.0)],
        &[("blue", 160.0)],
    ]);
    assert_eq!(result.benchmarks.len(), 5 + 10);
    assert_eq!(units(&result), ["blue 160", "green grey 48", "red cyan 96"]);
    let overlap = |id: &str| result.find(id).unwrap().derived.overlap.unwrap();
    assert!(
        overlap("mine/red_and_cyan").abs() < 0.01
            && (overlap("mine/red_and_blue") - 1.0).abs() < 0.01
    );
}

#[test]
fn a_class_may_need_two_units() {
    let result = measure(&[
        &[("red", 64.0), ("green", 32.0)],
        &[("green", 32.0), ("blue", 64.0)],
        &[("cyan", 16.0), ("grey", 8.0)],
    ]);
    assert_eq!(units(&result), ["cyan grey 16", "green blue 64", "red green 64"]);
}

#[test]
fn classes_that_only_compete_to_be_issued_do_not_share_a_unit() {
    let result = measure(&[
        &[("red", 256.0)],
        &[("green", 256.0)],
        &[("blue", 256.0), ("cyan", 256.0), ("grey", 32.0)],
    ]);
    assert_eq!(result.find("mine/red_and_green").unwrap().derived.overlap, None);
    assert!(!units(&result).iter().any(|unit| unit.contains("red green")), "{:?}", units(&result));
}

#[test]
fn a_class_is_not_called_alone_while_one_of_its_mixes_is_unsound() {
    let mut result = measure(&[
        &[("red", 64.0), ("green", 64.0)],
        &[("blue", 32.0)],
        &[("cyan", 32.0)],
        &[("grey", 16.0)],
    ]);
    let index = result.benchmarks.iter().position(|row| row.id == "mine/red_and_green").unwrap();
    result.benchmarks[index].status = Status::Suspect;
    derive(&mut result);
    assert_eq!(units(&result), ["blue 32", "cyan 32", "grey 16"]);
}
