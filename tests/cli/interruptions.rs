//! Nothing is lost, and nothing is left running.

use crate::support::{Scratch, assert_ok, items, wait_until};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// A run of `int`, once its first benchmark is on disk.
fn under_way(scratch: &Scratch) -> Child {
    let mut command = scratch
        .command("run int --filter int/add --filter int/sub --filter int/xor --quick -o r.json");
    let run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| scratch.path("r.json").exists());
    run
}

fn succeeds(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap();
    assert!(output.status.success(), "{program} {arguments:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_holds_the_first(scratch: &Scratch) {
    let result: Value =
        serde_json::from_str(&std::fs::read_to_string(scratch.path("r.json")).unwrap()).unwrap();
    assert_eq!(
        (&result["complete"], &result["benchmarks"][0]["id"]),
        (&false.into(), &"int/add".into())
    );
    assert!(items(&result["benchmarks"]).len() < 3);
}

#[test]
fn an_interrupt_or_a_kill_keeps_what_had_finished_and_ends_the_worker() {
    for signal in ["-INT", "-KILL"] {
        // The worker is stuck in the driver, and gets no signal of its own.
        let scratch = Scratch::new()
            .layer("ON_KERNEL", "int_sub")
            .layer("DO", "hang")
            .through(&["env", "--default-signal=INT"]);
        let run = under_way(&scratch);
        let children = succeeds("pgrep", &["-P", &run.id().to_string()]);
        succeeds("kill", &[signal, &run.id().to_string()]);
        let ended = run.wait_with_output().unwrap();
        assert_eq!(ended.status.code(), (signal == "-INT").then_some(130));
        let advice =
            "1 of 3 benchmarks are saved in r.json. To go on:\n  gpubench run int --filter";
        assert_eq!(String::from_utf8_lossy(&ended.stderr).contains(advice), signal == "-INT");
        for child in children.lines() {
            let state = || std::fs::read_to_string(format!("/proc/{child}/stat"));
            wait_until(|| state().map_or(true, |state| state.contains(") Z ")));
        }
        assert_holds_the_first(&scratch);
    }
}

#[test]
fn an_interrupt_removes_the_caches_of_nvidias_compilers() {
    let temporary = tempfile::tempdir().unwrap();
    let scratch = (Scratch::new().gtx_770().layer("ON_KERNEL", "int_sub").layer("DO", "hang"))
        .env("TMPDIR", temporary.path().to_str().unwrap())
        .through(&["env", "--default-signal=INT"]);
    let own_folders = || {
        let names = temporary.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name());
        names.filter(|name| name.to_string_lossy().starts_with("gpubench-")).count()
    };
    let run = under_way(&scratch);
    assert!(own_folders() > 0);
    succeeds("kill", &["-INT", &run.id().to_string()]);
    assert_eq!(run.wait_with_output().unwrap().status.code(), Some(130));
    assert_eq!(own_folders(), 0);
}

#[test]
fn a_full_disk_keeps_the_last_whole_file_and_shows_the_rest() {
    let scratch = Scratch::new()
        .layer("ON_KERNEL", "int_sub")
        .layer("DO", "wait")
        .through(&["env", "--ignore-signal=XFSZ"]);
    let run = under_way(&scratch);
    succeeds("prlimit", &["--pid", &run.id().to_string(), "--fsize=1000"]);
    std::fs::write(scratch.path("go"), "").unwrap();
    let output = run.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write r.json"));
    assert!(String::from_utf8_lossy(&output.stdout).contains("int/sub"));
    assert_holds_the_first(&scratch);
    assert_eq!(
        std::fs::read_dir(scratch.path("")).unwrap().count(),
        2,
        "no temporary file is left"
    );
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_any_launch() {
    let scratch = Scratch::new().layer("NO_LAUNCHES", "1").file("kept.json", "kept");
    succeeds("chmod", &["a-w", scratch.path("kept.json").to_str().unwrap()]);
    for output in
        ["kept.json", "kept.json/r.json", "kept.json/new/", "/proc/r.json", &"n".repeat(300)]
    {
        scratch.run(&format!("run int -o {output}")).refuses("cannot write");
    }
    assert_eq!(std::fs::read_to_string(scratch.path("kept.json")).unwrap(), "kept");
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_exit_code_and_the_result() {
    let scratch = Scratch::new();
    let closed = || std::io::pipe().unwrap().1;
    for (arguments, code) in
        [("list", 0), ("completions bash", 0), ("check $V1/h100.json --tolerance 0.01", 1)]
    {
        let mut run =
            scratch.command(arguments).stdout(closed()).stderr(Stdio::piped()).spawn().unwrap();
        assert_eq!(BufReader::new(run.stderr.take().unwrap()).lines().count(), 0, "{arguments}");
        assert_eq!(run.wait().unwrap().code(), Some(code), "{arguments}");
    }
    let mut run = scratch.command("run launch --quick -o r.json");
    let code = run.stdout(closed()).stderr(closed()).status().unwrap().code();
    let result: Value =
        serde_json::from_str(&std::fs::read_to_string(scratch.path("r.json")).unwrap()).unwrap();
    assert_eq!(result["complete"], true);
    let rows = items(&result["benchmarks"]);
    rows.iter().for_each(assert_ok);
    assert_eq!(code, Some(0));
}

#[test]
fn the_log_names_a_benchmark_before_it_starts() {
    let scratch = Scratch::new().layer("ON_KERNEL", "int_add").layer("DO", "hang");
    let log = std::fs::File::create(scratch.path("log")).unwrap();
    let mut run = scratch.command("run int --filter int/add").stderr(log).spawn().unwrap();
    wait_until(|| std::fs::read_to_string(scratch.path("log")).unwrap() == "[1/1] int/add: ");
    run.kill().unwrap();
    run.wait().unwrap();
}
