#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gpubench_fuzz::import_log(text));
