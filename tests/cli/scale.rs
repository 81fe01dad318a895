//! Large suites must open in little memory. The tests set a limit on memory and none on time.

use crate::support::{Scratch, items};

const BENCHMARKS: usize = 1000;

/// A suite of `BENCHMARKS` benchmarks. `keys` gives those of each, from its index.
fn suite(keys: impl Fn(usize) -> String) -> Scratch {
    let benchmarks: String = (0..BENCHMARKS)
        .map(|index| format!("[[benchmark]]\nname = 'b{index}'\n{}\n", keys(index)))
        .collect();
    // The limit counts the heap and all other private, writable memory.
    Scratch::new()
        .file("large.toml", &format!("name = 'large'\n{benchmarks}"))
        .through(&["prlimit", "--data=100000000"])
}

#[track_caller]
fn assert_lists(scratch: &Scratch) {
    let listed = scratch.run("list large.toml --format json").json(0);
    assert_eq!(items(&listed["rows"]).len(), BENCHMARKS);
    assert!(scratch.run("list large.toml").expect(0).stdout.contains("large/b999"));
}

#[test]
fn a_megabyte_of_steps_lists_in_100_mb() {
    let step = "x = y * y + x; y = x * x + y; ".repeat(32);
    assert_lists(&suite(|_| format!("type = 'uint'\nops = 64\nstep = '{step}'")));
}

#[test]
fn a_megabyte_of_steps_runs_in_little_more_than_the_driver_takes() {
    let step = "x = y * y + x; y = x * x + y; ".repeat(30);
    let needs = |index: usize| if index.is_multiple_of(500) { "" } else { "requires = ['kepler']" };
    let scratch =
        suite(|index| format!("type = 'uint'\nops = 60\nstep = '{step}'\n{}", needs(index)))
            .env("POCL_MAX_PTHREAD_COUNT", "2")
            .through(&["prlimit", "--data=700000000"]);
    let result = scratch.run("run large.toml --quick -o -").result();
    let rows = items(&result["benchmarks"]);
    assert_eq!(
        (rows.len(), rows.iter().filter(|row| row["verified"] == true).count()),
        (BENCHMARKS, 2)
    );
}

#[test]
fn a_megabyte_of_instruction_globs_lists_in_100_mb() {
    assert_lists(&suite(|index| {
        let globs: String =
            (0..40).map(|glob| format!("'v_{{add,sub}}_{index}_{glob}*',")).collect();
        format!("type = 'uint'\nops = 1\nstep = 'x += x;'\ninstructions.gcn = [{globs}]")
    }));
}

#[test]
fn benchmarks_that_name_the_same_large_kernel_share_it() {
    let kinds = ["ops = 1\nwidth = [1, 2]", "workload = 'sum'"];
    let scratch = suite(|index| format!("source = 'large.cl'\n{}", kinds[index % 2]))
        .file("large.cl", "#include \"large.h\"\n#define LANES WIDTH\n")
        .file("large.h", &"// This line is here to make the file large.\n".repeat(50_000));
    assert_lists(&scratch);
}

#[test]
fn only_the_first_of_many_warnings_are_shown() {
    let scratch = suite(|_| "type = 'uint'\nops = 1\nstep = 'x += x;'\nfloor.ptx = 0.5".into());
    let ran = scratch.run("list large.toml");
    let stderr = &ran.expect(0).stderr;
    assert_eq!(stderr.matches("warning: this floor has no effect").count(), 10, "{stderr}");
    assert!(stderr.contains("large.toml:7:") && stderr.contains("990 more"), "{stderr}");
}
