use super::*;
use crate::lang::Scalar::{self, *};

fn run(ty: Scalar, width: u32, start: [f64; 2], text: &str) -> Result<Value, Unsupported> {
    let value = |number: f64| Value::float(Double, number).convert(ty).vector(width > 1);
    let program = Program::parse(text, ty, &["x", "y"], &[])?;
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
    let is_serial = |text: &str| Program::parse(text, Uint, &["x", "y"], &[]).unwrap().is_serial(1);
    assert!(is_serial("x += y; guard(x); y += x;"));
    assert!(!is_serial("x *= x; y *= y;"));
}
