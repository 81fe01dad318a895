//! What `explain` says of fake cards.

use crate::analysis::explain::{Answer, answers};
use crate::fake::devices::gpu;
use crate::hardware::DeviceInfo;
use crate::result::ResultFile;
use crate::result::{Origin, Status};
use crate::run::tests::card::FakeCard;
use crate::run::tests::old_cards::{built_in, fake_tahiti};

fn measured(card: &FakeCard, ids: &[&str]) -> ResultFile {
    let device = DeviceInfo::new(&gpu("AMD Accelerated Parallel Processing", "Tahiti", 32, 256));
    let benchmarks = ids.iter().map(|id| built_in(card, id)).collect();
    let mut result = ResultFile { benchmarks, ..ResultFile::new(Origin::Run, device) };
    crate::analysis::derive(&mut result);
    result
}

fn answer(result: &ResultFile, topic: &str) -> Answer {
    answers(result).into_iter().find(|answer| answer.topic == topic).unwrap()
}

#[test]
fn a_gcn_card_gains_from_the_narrow_multiply_and_a_card_without_one_does_not() {
    let ids = ["int/mul24", "int/mul32"];
    let said = |card: &FakeCard| answer(&measured(card, &ids), "mul24").sentences.join(" ");
    let gcn = said(&fake_tahiti());
    assert!(gcn.starts_with("Yes") && gcn.contains("mul24 is 4 times as fast as mul32"), "{gcn}");
    let even = said(&FakeCard { units: &[], ..fake_tahiti() });
    assert!(even.starts_with("No") && even.contains("mul24 is as fast as mul32"), "{even}");
}

#[test]
fn the_wavefronts_and_the_schedulers_are_those_of_the_card() {
    let said = answer(&measured(&fake_tahiti(), &["float/mad32"]), "warps").sentences.join(" ");
    assert!(
        said.contains("latency of 4.0 clocks")
            && said.contains("4 wavefronts per CU, with 1 independent chain"),
        "{said}"
    );
}

#[test]
fn unsound_evidence_gives_no_answer_but_a_command() {
    let mut result = measured(&fake_tahiti(), &["int/mul24", "int/mul32"]);
    result.benchmarks[0].status = Status::Suspect;
    let open = answer(&result, "mul24");
    assert!(open.sentences.is_empty() && open.ids.is_empty());
    assert_eq!(
        open.command.unwrap(),
        "gpubench run int --filter int/mad24 --filter int/mad32 --filter int/mul24"
    );
}
