//! Intel's runtime for CPUs, whose compiler takes no assembly and folds what others leave.

use crate::support::{ROOT, Scratch, assert_verified, items};

const SAMPLE: &str = "{int/{add,mul_hi},float/mad32,bits/extract,packed/{dot4,mul8},lanes/broadcast,matrix/f16,\
    control/loop_size,pipes/fp32,occupancy/one_group,roofline/local,atomics/{global_add,local_add,local_add64},\
    binning/hierarchical,reduce/sum,sort/radix,memory/local_read,launch/queued,matmul/tiled,search/words}";

#[test]
#[ignore = "it needs Intel's runtime, and `scripts/test-tools` runs it"]
fn a_sample_of_every_suite_is_verified() {
    let libraries = format!("{ROOT}/.tools/intel/lib");
    let scratch = Scratch::new()
        .env("LD_LIBRARY_PATH", &libraries)
        .env("OCL_ICD_VENDORS", "/nonexistent")
        .env("OCL_ICD_FILENAMES", &format!("{libraries}/libintelocl.so"));
    let result = scratch.run(&format!("run --quick --filter {SAMPLE} -o -")).result();
    assert!(result["device"]["platform"].as_str().unwrap().contains("Intel"));
    let (skipped, measured): (Vec<_>, Vec<_>) =
        items(&result["benchmarks"]).iter().partition(|row| row["status"] == "skipped");
    measured.iter().copied().for_each(assert_verified);
    let ids = Vec::from_iter(skipped.iter().map(|row| row["id"].as_str().unwrap()));
    // These measure the warps of a GPU.
    assert_eq!(
        ids,
        ["lanes/broadcast", "occupancy/one_group", "matrix/f16", "control/loop_size", "pipes/fp32"]
    );
}
