//! What reading a step finds, in the kernels that are planned for it.

use crate::fake::devices::{gtx_770, tahiti};
use crate::hardware::{Reported, Target};
use crate::suite::tests::benchmark;
use crate::suite::{Benchmark, load_all};
use crate::workload::{FormPlan, Overrides};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn cpu() -> Target {
    let reported = Reported { kind: Some("CPU".into()), ..Reported::default() };
    let mut target = Target::new(&reported, None);
    target.vector_bytes = 32;
    target
}

/// The first reason against any of its forms, whether or not the target meets their requirements.
fn reason_on(benchmark: &Benchmark, target: &Target, quick: bool) -> Option<String> {
    let overrides = Overrides { quick, ..Overrides::default() };
    benchmark.forms.iter().filter(|form| form.step().is_some()).find_map(|form| {
        let workload = FormPlan::new(benchmark, form, target, &overrides).workload;
        workload.overcount(&workload.kernels(target, &overrides).unwrap())
    })
}

fn with_step(ty: &str, step: &str, ops: u32, keys: &str) -> Benchmark {
    benchmark(&format!("type = '{ty}'\nstep = '''{step}'''\nops = {ops}\n{keys}"))
}

#[track_caller]
fn assert_blamed(benchmark: &Benchmark, words: &str) {
    for target in [gtx_770(), cpu()] {
        let reason = reason_on(benchmark, &target, true).unwrap_or_default();
        assert!(reason.contains(words), "`{words}` is not in: {reason}");
    }
}

#[track_caller]
fn assert_honest(benchmark: &Benchmark) {
    for (target, quick) in [(tahiti(), false), (tahiti(), true), (cpu(), false), (cpu(), true)] {
        let steps = benchmark.forms.iter().filter_map(|form| form.step());
        let texts: Vec<&String> = steps.map(|step| &step.text.text).collect();
        assert_eq!(reason_on(benchmark, &target, quick), None, "{}: {texts:?}", benchmark.id);
    }
}

fn shipped_benchmarks() -> Vec<Benchmark> {
    let file = |path| vec![format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))];
    let lists = [vec![], file("examples/mine.toml"), file("tests/fixtures/v1/suite.toml")];
    let suites = lists.into_iter().flat_map(|names| load_all(&names).unwrap());
    suites.flat_map(|suite| suite.benchmarks).collect()
}

#[test]
fn no_shipped_benchmark_is_blamed() {
    assert!(cpu().profile.vector_registers.is_some());
    shipped_benchmarks().iter().for_each(assert_honest);
}

#[test]
fn a_loop_is_sized_by_what_the_step_holds() {
    let unroll = |step: &str, keys: &str| {
        let (benchmark, target) = (with_step("uint", step, 1, keys), gtx_770());
        let plan = FormPlan::new(&benchmark, &benchmark.forms[0], &target, &Overrides::default());
        plan.kernels[0].layout.as_ref().unwrap().unroll
    };
    let rounds = "x ^= x >> 7; x *= x | 1; ".repeat(4);
    assert_eq!(unroll("x = x * x + c;", ""), 256);
    assert_eq!(unroll(&rounds, ""), 64);
    assert_eq!(unroll("for (int i = 0; i < 8; i++) x = x * x + c;", ""), 64);
    assert_eq!(
        unroll("MIX;", &format!("preamble = '#define MIX {rounds}'\nreference = 'x++;'")),
        64
    );
    assert_eq!(unroll(&rounds, "weight = 16"), 16);
    assert_eq!(unroll(&rounds, "unroll = 100"), 100);
}

#[test]
fn each_kind_of_fold_is_named() {
    for (ty, step, ops, words) in [
        ("uint", "x = x * x + (d ^ c);", 3, "folded to 2: `d ^ c` never changes"),
        ("uint", "x = x * x + y * y;", 3, "`y * y` never changes"),
        ("float", "x = x * x - sqrt( c /* c */ );", 3, "`sqrt( c )` never changes"),
        ("uint", "x = x * x + (4 << 2);", 3, "`4 << 2` is worked out"),
        ("uint", "z += x * y; x ^= y * x; y += x;", 5, "`y * x` is computed more than once"),
        ("uint", "x = x * x ^ y ^ y; y *= x;", 4, "`x * x ^ y ^ y` changes nothing"),
        ("int", "x = x * x + c - c;", 3, "`x * x + c - c` changes nothing"),
        ("uint", "x = (x * x) | 0;", 2, "`(x * x) | 0` changes nothing"),
        ("float", "x = (x + c) * 1.0f;", 2, "changes nothing"),
        (
            "uint",
            "z = x / (y | 1); x *= y; y *= x;",
            3,
            "`x / (y | 1)` gives a result that is never",
        ),
        ("uint", "T t = x * c; x *= x;", 2, "`x * c` gives a result"),
        ("uint", "x = x * x + c + d;", 3, "merges"),
        ("ulong", "x *= d;", 1, "`x *= d` merges"),
        ("uchar", "x = x * c + d;", 1, "merges"),
        ("short", "x += c;", 1, "`x += c` merges"),
        ("uint", "x = x * 69069 + 1;", 1, "merges"),
        ("uint", "x += x << 3;", 1, "merges"),
        ("uint", "x += x;", 1, "merges"),
        ("uint", "x ^= c;", 1, "`x ^= c` changes nothing"),
        ("uint", "x ^= y; y ^= x;", 1, "changes nothing"),
        ("uint", "x = min(x, c); y *= x + y;", 3, "`min(x, c)` changes nothing"),
        ("int", "x = clamp(x, c, d);", 1, "merges"),
        ("uint", "x &= c; x |= d;", 2, "merges"),
        ("uint", "x >>= 1;", 1, "`x >>= 1` merges"),
        ("uint", "x = rotate(x, (T)5);", 1, "`rotate(x, (T)5)` merges"),
        ("uint", "x = x << 5 | x >> 27;", 1, "folded"),
        ("float", "x = -x;", 1, "`-x`"),
        ("uint", "for (int i = 0; i < 4; i++) x = x * x + c * d;", 12, "`c * d`"),
    ] {
        println!("{step}");
        assert_blamed(&with_step(ty, step, ops, ""), words);
    }
}

#[test]
fn a_count_above_what_is_written_gives_both_counts() {
    let step = "x += y >> N; y ^= x;";
    let words = "`ops` is 4 at N = 2, but the step holds only 3 operations";
    assert_blamed(&with_step("uint", step, 4, "defines = { N = [2] }"), words);
    assert_blamed(&with_step("uint", step, 3, "defines = { N = [2, 0] }"), "at N = 0");
}

#[test]
fn floats_merge_only_where_the_options_allow_it() {
    for (step, ops) in [("x += c;", 1), ("x = x * c + d;", 2), ("x = mad(x, c, d);", 1)] {
        assert_honest(&with_step("float", step, ops, "options = '-cl-mad-enable'"));
        assert_blamed(
            &with_step("float", step, ops, "options = '-cl-fast-relaxed-math'"),
            "merges",
        );
    }
}

#[test]
fn guards_and_rings_stop_folds_but_not_all() {
    assert_honest(&with_step("uint", "x *= c; guard(x);", 1, ""));
    assert_honest(&with_step("uint", "x += c;", 1, "ring = 16"));
    assert_blamed(&with_step("uint", "x += c * d; guard(x);", 2, ""), "`c * d`");
    assert_blamed(&with_step("uint", "x += c;", 1, "ring = 16\nunroll = 8"), "merges");
    assert_blamed(&with_step("uint", "x ^= p;", 1, "ring = 2\nunroll = 12"), "folded");
}

#[test]
fn what_cannot_be_followed_is_not_blamed() {
    for (step, keys) in [
        ("if (x > y) x -= y; else y -= x;", ""),
        ("while (x > c) x >>= 1;", ""),
        ("while (1) x++;", "ilp = 1\nwidth = 1"),
        ("x > y ? (x -= y) : (y -= x);", ""),
        ("x = cbrt(x);", ""),
        ("x = __builtin_mul(x, c);", "reference = 'x *= c;'"),
        ("x = min(x, c);", "preamble = '#define min(a, b) hash(a, b)'"),
    ] {
        assert_honest(&with_step("uint", step, 50, keys));
    }
}

#[test]
fn honest_steps_are_not_blamed_with_every_operator_counted() {
    let chacha = "x += y; w ^= x; w = rotate(w, (T)16); z += w; y ^= z; y = rotate(y, (T)12);
                  x += y; w ^= x; w = w << 8 | w >> 24; z += w; y ^= z; y = y << 7 | y >> 25;";
    let jenkins = "x = (x + 0x7ed55d16) + (x << 12); x = (x ^ 0xc761c23c) ^ (x >> 19);
                   x = (x + 0x165667b1) + (x << 5); x = (x + 0xd3a2646c) ^ (x << 9);
                   x = (x + 0xfd7046c5) + (x << 3); x = (x ^ 0xb55a4f09) ^ (x >> 16);";
    let wang = "x = ~x + (x << 21); x ^= x >> 24; x = x + (x << 3) + (x << 8); x ^= x >> 14;
                x = x + (x << 2) + (x << 4); x ^= x >> 28; x += x << 31;";
    let murmur = "x ^= x >> 16; x *= 0x85ebca6b; x ^= x >> 13; x *= 0xc2b2ae35; x ^= x >> 16;";
    let xoshiro = "T t = y << 9; z ^= x; w ^= y; y ^= z; x ^= w; z ^= t; w = rotate(w, (T)11);";
    let tea = "z += 0x9e3779b9; x += ((y << 4) + c) ^ (y + z) ^ ((y >> 5) + d);
               y += ((x << 4) + d) ^ (x + z) ^ ((x >> 5) + c);";
    let splitmix =
        "x += 0x9e3779b97f4a7c15; T t = (x ^ x >> 30) * 0xbf58476d1ce4e5b9; y ^= t ^ t >> 31;";
    let sha = "T t = w + ((x & y) ^ (~x & z)) + (rotate(x, (T)26) ^ rotate(x, (T)21)) + c;
               w = z; z = y; y = x; x = t;";
    for (ty, step, ops) in [
        ("uint", chacha, 20),
        ("uint", jenkins, 18),
        ("ulong", wang, 19),
        ("uint", murmur, 8),
        ("uint", xoshiro, 9),
        ("uint", tea, 17),
        ("ulong", splitmix, 7),
        ("uint", sha, 14),
        ("uint", "x += y; x += x << 10; x ^= x >> 6; y ^= x;", 6),
        ("uint", "x ^= x << 13; x ^= x >> 17; x ^= x << 5;", 6),
        ("uint", "T t = x ^ x << 11; x = y; y = z; z = w; w = w ^ w >> 19 ^ t ^ t >> 8;", 7),
        ("uint", "x = (x ^ c) * 16777619;", 2),
        ("uint", "x = x * 1664525 + 1013904223; y ^= x;", 3),
        ("uint", "x = x >> 1 ^ (-(x & 1) & 0xedb88320);", 5),
        ("uint", "x = x * c % d;", 2),
        ("uint", "x = ((x + c) * x + d) * x + 1;", 5),
        ("uint", "T t = mul_hi(x, c); T l = x * c; x = t ^ y ^ d; y = l;", 4),
        ("uint", "x = x + d + y; y = y + c + x;", 4),
        ("uchar", "x = x * y + c; y = (y ^ x) >> 1;", 4),
        ("int", "x = (x & 1) != 0 ? 3 * x + 1 : x >> 1;", 6),
        ("uint", "for (int i = 1; i < 5; i++) x = x * x + i;", 8),
        ("float", "x = fma(fma(fma(c, x, d), x, c), x, d);", 6),
        ("float", "x = c * x * (1.0f - x);", 3),
        ("float", "T t = x * x - y * y + c; y = 2.0f * x * y + d; x = t;", 7),
        ("float", "T a = c - z; T t = x + a; z = (t - x) - a; x = t;", 4),
        ("double", "x = 0.5 * (x + c / x);", 3),
        ("float", "x = convert_floatN(convert_intN(x * c)) + 0.0f;", 4),
    ] {
        assert_honest(&with_step(ty, step, ops, ""));
    }
}

#[test]
fn the_longest_step_is_read() {
    let line = "x=x*x+c*d;";
    let lines = (64 << 10) / line.len() as u32;
    let long = with_step("uint", &line.repeat(lines as usize), 3 * lines, "unroll = 64");
    let reason = reason_on(&long, &gtx_770(), true).unwrap();
    assert!(reason.contains(&format!("folded to {}:", 2 * lines)), "{reason}");
}

/// A statement of a random step, the operations that it needs, and those that only seem needed.
fn statement((index, (kind, sum, mix)): (usize, (usize, usize, usize))) -> (String, u32, u32) {
    // Each statement reads the one before it, through a shift that no other has.
    let (own, other) = if index % 2 == 0 { ("x", "y") } else { ("y", "x") };
    let (sum, mix) = (["+", "-", "^"][sum], ["*", "&", "|"][mix]);
    let term = format!("({other} {mix} ({own} >> {}))", index + 1);
    let (text, needed, needless) = match kind {
        0 => (format!("{own} {sum}= {term} / (c {mix} d);"), 4, 1),
        1 => (format!("{own} {sum}= {term} / (w {sum} 7);"), 4, 1),
        2 => (format!("{own} = ({own} {sum} {term}) / {term};"), 4, 2),
        3 => (format!("T t{index} = {term}; {own} = ({own} {sum} t{index}) / {term};"), 4, 2),
        4 => (format!("T t{index} = {own} / {other}; {own} {sum}= {term};"), 3, 1),
        5 => (format!("z = {own} % {other}; {own} {sum}= {term};"), 3, 1),
        6 => (format!("{own} ^= c ^ {term} ^ c;"), 3, 2),
        _ => (format!("{own} {sum}= {term};"), 3, 0),
    };
    (text, needed, needless)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_step_is_blamed_exactly_when_needless_parts_are_counted(
        choices in prop::collection::vec((0..10usize, 0..3usize, 0..3usize), 2..7),
        ty in prop::sample::select(&["uint", "int", "ulong"]),
    ) {
        let statements: Vec<_> = choices.into_iter().enumerate().map(statement).collect();
        let step: String = statements.iter().map(|(text, ..)| text.as_str()).collect();
        let needed: u32 = statements.iter().map(|(_, needed, _)| needed).sum();
        let needless: u32 = statements.iter().map(|(.., needless)| needless).sum();
        for target in [gtx_770(), cpu()] {
            let reason = |ops| reason_on(&with_step(ty, &step, ops, ""), &target, true);
            prop_assert_eq!(reason(needed), None, "{}", step);
            prop_assert!(reason(needed + 1).is_some(), "{step}");
            let names_a_fold = reason(needed + needless).is_some_and(|why| why.contains("folded"));
            prop_assert_eq!(names_a_fold, needless > 0, "{}", step);
        }
    }
}
