//! The occupancy suite, plots, and the floor under GCN's 24-bit multiply.

use crate::support::{Scratch, assert_status, items};

#[test]
fn a_cpu_runs_the_mixes_and_skips_the_rest() {
    let result = Scratch::new().run("run occupancy --quick -o -").result();
    for row in items(&result["benchmarks"]) {
        if row["id"].as_str().unwrap().ends_with("_1") {
            assert_eq!(row["verified"], true, "{}", row["id"])
        } else {
            assert_status(row, "skipped", "GPU")
        }
    }
}

#[test]
fn the_plan_keeps_to_each_cards_limits() {
    let most = |scratch: Scratch, name: &str| {
        let plan = scratch
            .run(&format!("run occupancy --filter */{name} --dry-run --format json"))
            .json(0);
        items(&plan["rows"][0]["warps"]).last().and_then(|warps| warps.as_u64())
    };
    let names = ["one_group", "two_per_scheduler", "warps_60", "registers_64", "local_16k"];
    assert_eq!(
        names.map(|name| most(Scratch::new().tahiti(), name)),
        [Some(4), Some(8), None, Some(16), Some(4)]
    );
    assert_eq!(
        names.map(|name| most(Scratch::new().gtx_770(), name)),
        [Some(32), Some(8), Some(60), None, Some(6)]
    );
}

#[test]
fn a_slow_mul24_on_gcn_is_suspect() {
    let scratch = Scratch::with_fake_card("slow-tahiti");
    let result = scratch.run("run int --filter int/mul24 --quick --warps 4 -o -").result();
    let row = &result["benchmarks"][0];
    assert_status(row, "suspect", "slower one");
}

#[test]
fn a_plot_follows_the_table() {
    let ran = Scratch::new().run("run int --filter int/mul32 --ilp 1,2 --plot");
    assert!(
        ran.expect(0).stdout.contains("against chains") && ran.stdout.matches('*').count() == 2
    );
}
