//! Cards by name, and the answers that compare two results.

use crate::support::results::h100;
use crate::support::{Scratch, items};
use serde_json::Value;

fn answer<'a>(output: &'a Value, topic: &str) -> &'a Value {
    items(&output["answers"]).iter().find(|answer| answer["topic"] == topic).unwrap()
}

#[test]
fn a_name_stands_for_a_file_and_says_whose_figures_it_has() {
    let scratch = Scratch::new();
    let compared = scratch.run("compare h100 hd7970 r9-390 --format json").json(0);
    let names = Vec::from_iter(
        items(&compared["results"]).iter().map(|card| card["name"].as_str().unwrap()),
    );
    assert!(names[0].ends_with("(ours)"), "{names:?}");
    assert_eq!(names[1..], ["Radeon HD 7970 (vendor)", "Radeon R9 390 (clpeak)"]);
    assert!(scratch.run("show r9-390").expect(0).stdout.contains("R9_390.log"));
    scratch.run("report h100 gtx680 -o r.html").expect(0);
    assert!(scratch.run("cards").expect(0).stdout.contains("GeForce GTX 660 vendor"));
}

#[test]
fn a_file_of_that_name_wins_and_only_files_meet_a_gate() {
    let scratch = Scratch::new().file("gtx680", &h100().to_string());
    assert!(scratch.run("show gtx680 --summary").expect(0).stdout.contains("H100"));
    for gate in ["--fail-on-regression 2", "--strict", "--expect 2", "--reference gtx680"] {
        scratch.run(&format!("compare gtx680 h100 {gate}")).refuses("only a measured file");
    }
}

#[test]
fn different_cards_lead_with_whole_card_rates() {
    let text = Scratch::new()
        .run("compare gtx1080 rtx2080ti --filter float/mad32 --summary")
        .expect(0)
        .stdout
        .clone();
    let row = text.lines().find(|line| line.starts_with("float/mad32")).unwrap();
    assert_eq!(
        Vec::from_iter(row.split_whitespace()),
        ["float/mad32", "TFLOPS", "8.23", "13.45", "1.63"]
    );
}

#[test]
fn csv_has_the_same_columns_for_every_device_and_only_numbers_among_its_figures() {
    let scratch = Scratch::new();
    let csv = |arguments: &str| {
        scratch.run(&format!("{arguments} --format csv")).expect(0).stdout.clone()
    };
    for [first, second] in [
        ["show $V1/h100.json", "show hd7970"],
        ["compare $V1/h100.json $V1/zen3.json", "compare $V1/result.json $V1/result.json"],
        ["table gtx680", "table navi31"],
    ] {
        let [first, second] = [first, second].map(csv);
        let titles = first.lines().next().unwrap();
        assert_eq!(Some(titles), second.lines().next());
        let unique = std::collections::BTreeSet::from_iter(titles.split(','));
        assert_eq!(unique.len(), titles.split(',').count(), "{titles}");
        let records =
            Vec::from_iter(csv::Reader::from_reader(first.as_bytes()).into_records().flatten());
        for (column, title) in
            titles.split(',').enumerate().filter(|(_, title)| title.contains("per_"))
        {
            let mut cells = records.iter().map(|record| &record[column]);
            assert!(cells.all(|cell| cell.is_empty() || cell.parse::<f64>().is_ok()), "{title}");
        }
    }
}

#[test]
fn many_logs_are_imported_and_a_bad_one_costs_only_itself() {
    let scratch = Scratch::new().file("bad.log", "nothing");
    scratch.run("import $V1/clpeak.log bad.log $V1/clpeak.log -o logs/").refuses("bad.log");
    assert_eq!(std::fs::read_dir(scratch.path("logs")).unwrap().count(), 2);
}

#[test]
fn a_driver_that_slows_launches_is_named_and_the_card_is_not_blamed() {
    let mut slower = h100();
    slower["device"]["driver"] = "999".into();
    for row in slower["benchmarks"].as_array_mut().unwrap() {
        if ["launch/queued", "launch/round_trip"].contains(&row["id"].as_str().unwrap()) {
            row["peak"]["latency_seconds"] =
                (10.0 * row["peak"]["latency_seconds"].as_f64().unwrap()).into();
        }
    }
    let scratch = Scratch::new().file("b.json", &slower.to_string());
    let output = scratch.run("explain $V1/h100.json b.json --topic drivers --format json").json(0);
    let table = &answer(&output, "drivers")["table"]["rows"];
    let speeds = Vec::from_iter(items(table).iter().map(|row| row[1]["text"].as_str().unwrap()));
    assert_eq!((speeds, items(&output["answers"]).len()), (vec!["0.1", "1", "1"], 1));
}

#[test]
fn integer_work_and_editions_are_answered_from_the_tables_alone() {
    let output = Scratch::new().run("explain gtx680 hd7970 --format json").json(0);
    let adds = &answer(&output, "integers")["table"]["rows"][0];
    assert_eq!([&adds[1]["text"], &adds[2]["text"]], ["1894", "1288"]);
    let disputes = items(&answer(&output, "editions")["table"]["rows"]);
    let adds = disputes.iter().find(|row| row[0]["text"] == "int/add").unwrap();
    assert!(
        adds[1]["text"].as_str().unwrap().starts_with("160")
            && adds[2]["text"].as_str().unwrap().starts_with("168")
    );
}
