#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| gpubench::fuzzing::read_step(text));
