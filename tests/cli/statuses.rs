//! A wrong figure must not pass for a right one.

use crate::support::{Scratch, assert_status, assert_verified};

const SOUND: &str = "x = y * y + x; y = x * x + y;";

#[test]
fn steps_that_fold_are_suspect() {
    for step in ["x += c;", "x ^= y; y ^= x;", "z = x / (y | 1); x *= y; y *= x;"] {
        assert_status(&Scratch::with_step("uint", step).row(), "suspect", "folded");
    }
}

#[test]
fn counting_more_than_must_happen_is_suspect() {
    for (step, ops, words) in [
        ("x *= d;", 1, "`x *= d` merges"),
        ("x = x * x + (c ^ d);", 3, "`c ^ d` never changes"),
        ("x *= y; y *= x;", 3, "`ops` is 3, but the step holds only 2"),
    ] {
        let keys = format!("type = 'uint'\nstep = '{step}'\nops = {ops}");
        assert_status(&Scratch::with_benchmark(&keys).row(), "suspect", words);
    }
}

#[test]
fn a_kernel_that_computes_something_else_fails() {
    for (ty, step, instead) in [
        ("uint", SOUND, "x = y * y - x; y = x * x + y;"),
        ("uint", "x = popcount(x);", "x = popcount(x | 2);"),
        ("float", "x = fma(x, x, c);", "x = fma(x, x, d);"),
        ("float", "x = native_rsqrt(x);", "x = native_sqrt(x);"),
    ] {
        let row = Scratch::with_step(ty, step).layer("FIND", step).layer("REPLACE", instead).row();
        assert_status(&row, "failed", "wrong output");
        assert_eq!(row["verified"], false);
    }
}

#[test]
fn a_loop_that_stops_early_fails() {
    let scratch = Scratch::with_step("uint", SOUND).layer("FIND", "gb_done < gb_iterations");
    let row = scratch.layer("REPLACE", "gb_done < min(gb_iterations, 4u)").row();
    assert_status(&row, "failed", "stopped early");
}

#[test]
fn a_broken_event_timer_is_not_used() {
    for scale in ["42", "0.0238", "-1"] {
        let scratch = Scratch::with_real_times()
            .benchmark(&format!("type = 'uint'\nstep = '{SOUND}'\nops = 2"));
        let row = scratch.layer("TIME_SCALE", scale).row();
        assert_eq!(row["peak"]["launch"]["timer"], "wall", "{scale}");
    }
}

#[test]
fn a_row_is_suspect_if_its_times_are_impossible_or_disturbed() {
    let row = |card| {
        Scratch::with_fake_card(card)
            .benchmark("type = 'uint'\nstep = 'x = x * x + c;'\nops = 1")
            .row()
    };
    assert_verified(&row("sound"));
    assert_status(&row("past-its-limit"), "suspect", "can issue");
    assert_status(&row("folding"), "suspect", "folded the step");
    assert_status(&row("shared"), "suspect", "computing on the card");
}

#[test]
fn chains_that_overflow_or_die_out_are_suspect() {
    for (step, range, words) in
        [("x *= x;", "[2, 3]", "infinity"), ("x *= 0.75f;", "[2, 3]", "denormal")]
    {
        let keys = format!("type = 'float'\nstep = '{step}'\nops = 1\nranges = {{ x = {range} }}");
        assert_status(&Scratch::with_benchmark(&keys).row(), "suspect", words);
    }
}

#[test]
fn a_missing_extension_is_a_skip() {
    let row = Scratch::with_step("double", "x += c;").layer("TEXT_1030", "cl_khr_icd").row();
    assert_status(&row, "skipped", "cl_khr_fp64");
    assert!(row["peak"].is_null());
}
