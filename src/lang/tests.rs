use super::*;
use crate::lang::Scalar::{self, *};

fn run(ty: Scalar, width: u32, start: [f64; 2], text: &str) -> Result<Value, Unsupported> {
    let value = |number: f64| Value::float(Double, number).convert(ty).vector(width > 1);
    let program = SyntaxTree::parse(text, ty, &["x", "y"], &[])?;
    let mut machine = Machine::new(start.map(value).to_vec(), &[], width);
    machine.run(&program)?;
    Ok(machine.variables[0])
}

fn exact(ty: Scalar, width: u32, start: [f64; 2], text: &str) -> f64 {
    run(ty, width, start, text).unwrap().exact_number().unwrap()
}

#[test]
fn integers_follow_opencl() {
    for (ty, text, expected) in [
        (Uint, "x = 1 + x * y << 1 | 1;", 45.0),
        (Uint, "x = y - x", 4294967292.0),
        (Uint, "x <<= 33;", 14.0),
        (Int, "x = -x >> 1;", -4.0),
        (Int, "x = -x / y;", -2.0),
        (Uint, "x = -1 < y;", 0.0),
        (Uint, "x = rotate(0x80000001u, y);", 12.0),
        (Uint, "x = mul_hi(0xffffffff, x) + clz(y) + popcount(x);", 39.0),
        (Ulong, "x = ~mul_hi(~0ul, ~0ul);", 1.0),
        (Int, "x = abs_diff(y, x) + min(x, -y) + bitselect(x, 0, y);", 5.0),
        (Uint, "T t = x; for (uint i = 0; i < y; i++) { if (i) t *= 2; } x = t;", 28.0),
        (Uint, "x = x > y ? y : (y = 9); guard(x); x += y; // done", 6.0),
    ] {
        assert_eq!(exact(ty, 1, [7.0, 3.0], text), expected, "{text}");
    }
}

#[test]
fn vectors_are_not_promoted_and_their_truth_is_all_ones() {
    assert_eq!(exact(Uchar, 1, [200.0, 100.0], "x = (x + y) >> 1;"), 150.0);
    assert_eq!(exact(Uchar, 4, [200.0, 100.0], "x = (x + y) >> 1;"), 22.0);
    assert_eq!(exact(Int, 1, [1.0, 2.0], "x = x < y;"), 1.0);
    assert_eq!(exact(Int, 4, [1.0, 2.0], "x = x < y;"), -1.0);
}

#[test]
fn mul24_beyond_its_range_is_certain_only_in_24_bits() {
    assert_eq!(exact(Uint, 1, [65536.0, 4096.0], "x = mul24(x, y);"), 268435456.0);
    let beyond = run(Uint, 1, [16777219.0, 5.0], "x = mul24(x, y);").unwrap();
    assert!(beyond.admits(15, 0.0) && beyond.admits(0x500000f, 0.0));
    assert!(!beyond.admits(0x80000f, 0.0));
}

#[test]
fn fma_is_exact_and_mad_may_be_fused_or_not() {
    let x = 1.0 + 2f32.powi(-12);
    let (fused, separate) = (x.mul_add(x, -1.0), x * x - 1.0);
    let admits = |text: &str, number: f32| {
        run(Float, 1, [x.into(), -1.0], text).unwrap().admits(number.to_bits().into(), 0.0)
    };
    assert!(admits("x = fma(x, x, y);", fused) && !admits("x = fma(x, x, y);", separate));
    for text in ["x = mad(x, x, y);", "x *= x; x += y;"] {
        assert!(admits(text, fused) && admits(text, separate) && !admits(text, fused * 1.01));
    }
}

#[test]
fn a_division_may_miss_by_its_bound_and_no_more() {
    let third = run(Float, 1, [1.0, 3.0], "x /= y;").unwrap();
    let bits = u64::from((1.0f32 / 3.0).to_bits());
    assert!(third.admits(bits + 2, 0.0) && !third.admits(bits + 9, 0.0));
}

#[test]
fn hazards_are_named() {
    let hazard = |text: &str| run(Float, 1, [1e-20, 1e30], text).unwrap().hazard();
    assert_eq!(hazard("x *= x;"), Some("denormal numbers"));
    assert_eq!(hazard("x = y * y;"), Some("infinity or NaN"));
    assert_eq!(hazard("x = sqrt(-y);"), Some("infinity or NaN"));
    assert_eq!(hazard("x *= y;"), None);
}

#[test]
fn what_cannot_be_evaluated_is_an_error() {
    let deep = format!("x = {}1{};", "(".repeat(5000), ")".repeat(5000));
    let long = format!("x = {}1;", "x + ".repeat(5000));
    for text in ["x = erf(x);", "x = ;", "{", "x = q;", "x = x.s0;", "x = min(x);", &deep, &long] {
        assert!(run(Uint, 1, [1.0, 2.0], text).is_err(), "{text}");
    }
}

#[test]
fn only_a_dependent_step_is_serial() {
    let is_serial =
        |text: &str| SyntaxTree::parse(text, Uint, &["x", "y"], &[]).unwrap().is_serial(1);
    assert!(is_serial("x += y; guard(x); y += x;"));
    assert!(!is_serial("x *= x; y *= y;"));
}

#[test]
fn an_inner_declaration_hides_a_variable_until_its_block_ends() {
    assert_eq!(
        exact(Uint, 1, [7.0, 3.0], "{ T y = 1; { T y = 10; x += y; } x += y; } x += y;"),
        21.0
    );
    assert!(run(Uint, 1, [7.0, 3.0], "{ T t = 1; } x = t;").is_err());
}

#[test]
fn an_arm_that_is_not_taken_changes_nothing() {
    let text = "x = x > y ? 1 : (y = (y += 2) + (x < y ? (y = 8) : (x = 9))); x += y;";
    assert_eq!(exact(Uint, 1, [7.0, 3.0], text), 4.0);
}

#[test]
fn sizes_are_computed_in_64_bits() {
    let size = |text: &str| evaluate_size(text, &[("N", 65537)]);
    for (text, expected) in [
        ("N * N", 65537.0 * 65537.0),
        ("1 << 35", 2f64.powi(35)),
        ("4294967295u + 2", 4294967297.0),
        ("-(-2147483647 - 1)", 2147483648.0),
        ("max(3, N * N) / N", 65537.0),
        ("31 - clz(N - 1)", 16.0),
        ("N / 2 * 0.5", 16384.0),
        ("N < 64 ? 1 << N : 5", 5.0),
    ] {
        assert_eq!(size(text), Ok(Some(expected)), "{text}");
    }
    for text in ["N * N * N * N", "N * N * N * N / N / N / N", "1 << 64", "1ul << 63 << 1"] {
        assert_eq!(size(text), Err("it overflows 64 bits".into()), "{text}");
    }
    assert_eq!(size("N / 0"), Ok(None));
}

/// With this many statements, a method that passes over the step once for each of them needs about
/// 10^11 operations, and the test would not end in any useful time.
#[test]
fn a_very_long_step_is_parsed_analysed_and_run() {
    const LINES: usize = 300_000;
    let line = |index: usize| format!("T t{index} = y < 0 ? (y = 0) : y; /* unused */\n");
    let text: String = (0..LINES).map(line).chain(["x += t0;".to_owned()]).collect();
    assert_eq!(Tokens::new(&text).assigned_names().last(), Some("x"));
    let tree = SyntaxTree::parse(&text, Int, &["x", "y"], &[]).unwrap();
    assert_eq!(tree.assigned_slots()[..3], [true, true, false]);
    let mut machine = Machine::new(vec![Value::literal(7), Value::literal(3)], &[], 1);
    machine.run(&tree).unwrap();
    assert_eq!(machine.variables[0].exact_number(), Some(10.0));
    for never_closed in ["/* ", "\\\" "] {
        let text = never_closed.repeat(4 * LINES);
        assert!(without_comments(&text) == text);
    }
}
