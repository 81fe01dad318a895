//! Seeded property tests of what reads people's files.

use crate::import;
use crate::input::TextFile;
use crate::lang::Scalar;
use crate::lang::{Machine, SyntaxTree, Value};
use crate::result::{self, Detail, Point, ResultFile, Sample};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value as Json;

const RESULT: &str = include_str!("../tests/fixtures/v1/result.json");
const LOG: &str = include_str!("../tests/fixtures/v1/clpeak.log");
const START: [u32; 2] = [0x9e37_79b9, 77];

fn parse_result(text: &str, detail: Detail) -> ResultFile {
    result::parse("r.json", text, detail).unwrap().remove(0)
}

/// Runs a step on `x` and `y`, and gives `x`.
fn evaluate(text: &str) -> Result<Option<f64>, String> {
    let program = SyntaxTree::parse(text, Scalar::Uint, &["x", "y"], &[])?;
    let mut machine = Machine::new(
        START.map(|start| Value::integer(Scalar::Uint, start.into())).to_vec(),
        &[],
        1,
    );
    machine.run(&program)?;
    Ok(machine.variables[0].exact_number())
}

/// An expression with only the brackets that C needs, its value, and how loosely it binds.
fn expression() -> impl Strategy<Value = (String, u32, usize)> {
    type Operator = (&'static str, usize, fn(u32, u32) -> u32);
    const OPERATORS: [Operator; 8] = [
        ("*", 1, u32::wrapping_mul),
        ("+", 2, u32::wrapping_add),
        ("-", 2, u32::wrapping_sub),
        ("<<", 3, u32::wrapping_shl),
        (">>", 3, u32::wrapping_shr),
        ("&", 4, |a, b| a & b),
        ("^", 5, |a, b| a ^ b),
        ("|", 6, |a, b| a | b),
    ];
    let leaf = prop_oneof![
        (0..2usize).prop_map(|index| (["x", "y"][index].to_owned(), START[index], 0)),
        any::<u32>().prop_map(|number| (format!("{number:#x}u"), number, 0)),
    ];
    leaf.prop_recursive(5, 40, 2, |inner| {
        (inner.clone(), 0..OPERATORS.len(), inner).prop_map(|(left, index, right)| {
            let (sign, looseness, apply) = OPERATORS[index];
            let bracket = |text: &str, is_needed: bool| {
                if is_needed { format!("({text})") } else { text.to_owned() }
            };
            let text = format!(
                "{} {sign} {}",
                bracket(&left.0, left.2 > looseness),
                bracket(&right.0, right.2 >= looseness)
            );
            (text, apply(left.1, right.1), looseness)
        })
    })
}

/// Whether `whole` has all that `part` has.
fn holds(whole: &Json, part: &Json) -> bool {
    match (whole, part) {
        (Json::Object(whole), Json::Object(part)) => {
            part.iter().all(|(key, value)| whole.get(key).is_some_and(|own| holds(own, value)))
        }
        (Json::Array(whole), Json::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(a, b)| holds(a, b))
        }
        _ => whole == part,
    }
}

#[test]
fn version_1_results_open_whole() {
    for text in [RESULT, include_str!("../tests/fixtures/v1/imported.json")] {
        let again = serde_json::to_value(parse_result(text, Detail::Points)).unwrap();
        assert!(holds(&again, &serde_json::from_str(text).unwrap()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 512, ..ProptestConfig::default() })]

    #[test]
    fn a_step_is_evaluated_as_c_would((text, value, _) in expression()) {
        prop_assert_eq!(evaluate(&format!("x = {text};")), Ok(Some(value.into())));
    }

    #[test]
    fn no_text_makes_the_step_parser_panic(
        text in r"(x|y|if|else|for|uint|long|float|mul24|clz|as_int|0|7|0x|1e999|4294967296|-2147483648|\.s0|<<=|[-+*/%<>=!~&|^?:;,(){}\[\] é]){0,24}"
    ) {
        let outcome = evaluate(&format!("x = {text};"));
        prop_assert!(outcome.err().is_none_or(|why| !why.is_empty()));
    }

    #[test]
    fn an_imported_rate_is_the_logs_over_its_units_and_clock(units in 1..200u32, mhz in 300..3000u32, gflops in 1.0..9e4f64, indent in "[ \t]{0,6}") {
        let lines = ["Device: Card".into(), format!("Compute units : {units}"), format!("Clock frequency : {mhz} MHz"),
            "Single-precision compute (GFLOPS)".into(), format!("float : {gflops}")];
        let log = TextFile::new("a.log", &lines.map(|line| format!("{indent}{line}\r\n")).concat());
        let rate = import::read(&log).unwrap().devices.remove(0).into_result(None, None).benchmarks[0].rate().unwrap();
        prop_assert!((rate * f64::from(2 * units * mhz) / 1e3 / gflops - 1.0).abs() < 1e-6);
    }

    #[test]
    fn a_damaged_log_is_refused_or_gives_only_finite_figures(at in 0..LOG.len(), cut in 0..40usize, junk in "(inf|nan|-1|0|1e999|[:\n 9]|\\PC){0,6}") {
        let log = TextFile::new("a.log", &[&LOG[..at], &junk, &LOG[LOG.len().min(at + cut)..]].concat());
        for device in import::read(&log).unwrap_or_default().devices {
            let result = device.into_result(None, None);
            prop_assert!(result.benchmarks.iter().all(|row| row.rate().is_some_and(|rate| rate.is_finite() && rate > 0.0)));
        }
    }

    #[test]
    fn a_result_reads_back_as_it_was_written(text in any::<String>(), axis in any::<i64>(), figure in prop::num::f64::NORMAL) {
        let mut result = parse_result(RESULT, Detail::Points);
        let point = Point {
            params: [(text.clone(), axis)].into(),
            latency_clocks: Some(figure),
            reason: Some(text.clone()),
            samples: vec![Sample { seconds: figure, clock_mhz: None }],
            ..Point::default()
        };
        (result.label, result.benchmarks[0].peak) = (Some(text), Some(point.clone()));
        result.benchmarks[0].points = vec![point].into();
        let written = result::to_text(&result).unwrap();
        prop_assert_eq!(&result::to_text(&parse_result(&written, Detail::Points)).unwrap(), &written);
        let peaks = |result: &ResultFile| Json::from_iter(result.benchmarks.iter().map(|row| serde_json::json!(row.peak)));
        prop_assert_eq!(peaks(&parse_result(&written, Detail::Peaks)), peaks(&result));
    }
}
