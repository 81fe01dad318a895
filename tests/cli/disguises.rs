//! PoCL answering as cards that we lack. These test identity and planning, never a rate.

use crate::support::{Scratch, items};

fn plans_and_runs(scratch: &Scratch, architecture: &str, plan: &str) {
    assert!(scratch.run("run suites/int.toml --dry-run").expect(0).stdout.contains(plan));
    // Some of these have a form in the card's assembly, which PoCL cannot compile.
    let chosen = "int/{add,add64,xor,mul24,mad24,mul_hi24,mul32,sad}";
    let ran = scratch.run(&format!("run suites/int.toml --filter {chosen} --quick -o -"));

    let result = ran.result();
    assert_eq!(
        (&result["complete"], &result["device"]["architecture"]),
        (&true.into(), &architecture.into())
    );
    let rows = items(&result["benchmarks"]);
    assert_eq!(rows.len(), 8);
    assert!(rows.iter().all(|row| row["status"] != "failed"), "{}", ran.stderr);
    assert!(rows.iter().filter(|row| row["verified"] == true).count() > 3, "{}", ran.stderr);
}

#[test]
fn a_tahiti() {
    plans_and_runs(&Scratch::new().tahiti(), "gcn1", "1 to 40 wavefronts of 64");
}

#[test]
fn a_gtx_770() {
    plans_and_runs(&Scratch::new().gtx_770(), "kepler", "1 to 64 warps of 32");
}

#[test]
fn an_unknown_gpu_with_a_placeholder_clock_gives_rates_per_second() {
    let scratch = Scratch::with_step("uint", "x *= y; y *= x;")
        .layer("ULONG_1000", "4")
        .layer("UINT_100C", "5");
    let row = scratch.layer("TEXT_102B", "Rocket 9").layer("TEXT_102C", "Acme").row();
    assert_eq!(row["metric"], "ops_per_second");
    assert!(
        row["peak"]["ops_per_clock_per_cu"].is_null() && row["peak"]["ops_per_second"].is_number()
    );
}
