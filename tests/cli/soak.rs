//! `run --soak` and `run --energy`. Their figures are tested on the fake device.

use crate::support::results::read;
use crate::support::{Scratch, assert_ok, assert_status, items, wait_until};
use std::process::Stdio;

const ROWS: [&str; 2] = ["int --filter int/xor", "reduce --filter */sum --problem size=64Ki"];

#[test]
fn a_sound_soak_records_its_course_and_checks_its_output() {
    for chosen in ROWS {
        let result = Scratch::new().run(&format!("run {chosen} --quick --soak 0.2s -o -")).result();
        let (row, soak) = (&result["benchmarks"][0], &result["benchmarks"][0]["soak"]);

        assert!(row["status"] == "ok" && soak["checked_launches"].as_u64() > Some(1), "{row}");
        assert!(soak["burst"].is_number() && soak["sustained"].is_number());
        assert!(items(&soak["intervals"]).last().unwrap()["end_seconds"].as_f64() >= Some(0.2));
    }
}

#[test]
fn output_that_is_spoilt_part_way_fails_the_soak() {
    for chosen in ROWS {
        let scratch = Scratch::new().layer("SPOIL_AFTER", "cue");
        let log = std::fs::File::create(scratch.path("log")).unwrap();
        let mut command = scratch.command(&format!("run {chosen} --quick --soak 2m -o r.json"));
        let mut run = command.stdout(Stdio::null()).stderr(log).spawn().unwrap();
        let has_logged =
            |words: &str| std::fs::read_to_string(scratch.path("log")).unwrap().contains(words);
        wait_until(|| has_logged("[soak]"));

        std::fs::write(scratch.path("cue"), "").unwrap();
        assert_eq!(run.wait().unwrap().code(), Some(1));
        let row = &read(&scratch.path("r.json"))["benchmarks"][0];

        // The first read after the cue is that of the values or of the iterations' counts.
        let causes = ["a work-item left no possible count", "the loop stopped early"];
        let of_counts = causes.into_iter().find(|cause| row["reason"].to_string().contains(cause));
        let cause = of_counts.unwrap_or("wrong output");
        assert_status(row, "failed", &format!("into its soak, {cause}"));
    }
}

#[test]
fn energy_with_no_sensor_is_refused_before_anything_is_measured() {
    let scratch = Scratch::new().layer("ON_KERNEL", "int_add").layer("DO", "abort");
    scratch.run("run int --energy").refuses("--energy needs a power sensor");
    assert!(!scratch.path("results").exists());
}

#[test]
fn a_card_that_breaks_during_a_soak_fails_it_and_keeps_its_course() {
    let run = |card| {
        Scratch::with_fake_card(card)
            .run("run int --filter int/mul32 --quick --soak 8s -o -")
            .result()
    };
    let (sound, broken) = (run("sound"), run("breaks-after-5-s"));
    assert_ok(&sound["benchmarks"][0]);
    assert_status(&broken["benchmarks"][0], "failed", "wrong output");
    assert_eq!(items(&broken["benchmarks"][0]["soak"]["intervals"]).len(), 4);
}

#[test]
fn a_power_sensor_gives_each_peak_its_watts() {
    let scratch = Scratch::with_fake_card("with-power-sensor");
    let result = scratch.run("run int --filter int/mul32 --quick --energy -o -").result();
    assert_eq!(
        (&result["energy"]["idle_watts"], &result["benchmarks"][0]["peak"]["watts"]),
        (&200.0.into(), &200.0.into())
    );
}
