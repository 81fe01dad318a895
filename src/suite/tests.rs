use super::folder::SuiteFolder;
use super::*;
use crate::input::TextFile;

const START: &str = "name = 'mine'\n[[benchmark]]\nname = 'b'\n";

pub fn suite(text: &str) -> Result<Suite, String> {
    let file = TextFile::new("mine.toml", text);
    validate::suite(file, &SuiteFolder::BuiltIn).map_err(|mistake| mistake.to_string())
}

fn parse(keys: &str) -> Result<Suite, String> {
    suite(&format!("{START}{keys}"))
}

/// The benchmark `mine/b` with these keys.
pub fn benchmark(keys: &str) -> Benchmark {
    parse(keys).unwrap().benchmarks.remove(0)
}

pub fn built_in(id: &str) -> Benchmark {
    let suite = load_all(&[id.split('/').next().unwrap().into()]).unwrap().remove(0);
    suite.benchmarks.into_iter().find(|benchmark| benchmark.id == id).unwrap()
}

#[test]
fn mistakes_are_shown_at_their_line() {
    let valid = "type = 'uint'\nstep = 'x *= x;'\nops = 1\n";
    for (extra, line, words) in [
        ("unrol = 2", 7, "did you mean `unroll`"),
        ("width = 3", 7, "1, 2, 4, 8 or 16"),
        ("warps = '8..1'", 7, "backwards"),
        ("requires = ['keplar']", 7, "did you mean `kepler`"),
        ("ranges = { x = [5, 1] }", 7, "[least, greatest]"),
        ("ranges = { x = [0.5, 1] }", 7, "of type uint"),
        ("ranges = { q = [0, 1] }", 7, "one of x"),
        ("kernel = 'k'", 7, "belongs to a kernel"),
        ("defines = { n = [1] }", 7, "capitals"),
        ("problem = { N = [1] }\nheadline = { N = 2 }", 8, "`problem` axis"),
        (
            "problem = { N = [1] }\n[[benchmark.form]]\nname = 'f'\nstep = 'x += y;'\nheadline = { N = 2 }",
            11,
            "of its workload",
        ),
        ("[[benchmark]]\nname = 'b'", 8, "used twice"),
        ("[[benchmark]]\nname = 'B'", 8, "a-z"),
        ("[[benchmark]]\nname = 'c'\ntype = 'unit'", 9, "did you mean `uint`"),
        ("[[benchmark.form]]\nname = 'f'\nstep = 'x++;'\nops = 0", 10, "positive"),
        ("[[benchmark.form]]\nname = 'f'\nrow = 'r'", 9, "above the forms"),
    ] {
        let message = parse(&format!("{valid}{extra}")).unwrap_err();
        assert!(message.contains(&format!("mine.toml:{line}:")), "{message}");
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_form_inherits_and_overrides() {
    let benchmark = benchmark(
        "type = 'double'\nstep = 'x *= c;'\nops = 'N'\nilp = 2\nproblem = { N = [3, 4] }\n\
         [[benchmark.form]]\nname = 'f'\nstep = '''\nx *= c; guard(x);'''\nwarps = '1..3'",
    );
    let [portable, guarded] = &benchmark.forms[..] else { panic!() };
    assert!(!portable.is_specific() && guarded.is_specific());
    assert_eq!(portable.requires[0].to_string(), "cl_khr_fp64");
    assert_eq!(guarded.sweep.ilp.as_ref().unwrap().values(), [2]);
    assert_eq!(guarded.sweep.warps.as_ref().unwrap().values(), [1, 2, 3]);
    assert_eq!(guarded.sweep.headline["N"], 3);
    assert_eq!(guarded.step().unwrap().text.line, 12);
}

#[test]
fn every_built_in_benchmark_has_a_description_and_all_but_some_instructions_a_portable_form() {
    let without = [
        "bits/",
        "packed/",
        "lanes/",
        "pipes/",
        "matrix/",
        "int/compare_alone",
        "int/add_carry",
        "reduce/scan_single_pass",
    ];
    for benchmark in load_all(&[]).unwrap().into_iter().flat_map(|suite| suite.benchmarks) {
        let may_lack = without.iter().any(|start| benchmark.id.starts_with(start));
        assert!(may_lack || !benchmark.forms[0].is_specific(), "{}", benchmark.id);
        assert!(
            benchmark.description.is_some() || benchmark.forms[0].expression().is_some(),
            "{}",
            benchmark.id
        );
    }
}

#[test]
fn a_workloads_mistakes_are_shown_at_their_line() {
    for (keys, words) in [
        ("workload = 'scna'", "did you mean `scan`"),
        ("problem = { sise = [8] }\nworkload = 'sum'", "did you mean `size`"),
        ("problem = { size = [6] }\nworkload = 'sum'", "a multiple of 4"),
        ("problem = { bins = [100] }\nworkload = 'bin_hierarchically'", "a power of two"),
        ("group_size = 96\nworkload = 'sum'", "a power of two"),
        ("quick = { size = [8] }\nworkload = 'sum'", "picks among"),
        ("type = 'uint'\nworkload = 'sum'", "`type` does not apply"),
    ] {
        let message = parse(&format!("{keys}\nsource = '../cl/reduce.cl'")).unwrap_err();
        assert!(message.contains("mine.toml:4:") && message.contains(words), "{message}");
    }
}

fn step(keys: &str) -> Step {
    benchmark(&format!("type = 'uint'\nops = 1\n{keys}")).forms[0].step().unwrap().clone()
}

#[test]
fn a_steps_variables_come_from_its_code_and_not_its_comments() {
    let commented = step("ring = 8\nstep = 'z += x; x <<= z <= 1; /* y = p; guard(y); */'");
    assert_eq!(commented.variables().iter().map(|one| one.0).collect::<Vec<_>>(), ["x", "z"]);
    assert_eq!((commented.last_assigned(), commented.unlinked_chains()), (0, Some(4)));
    assert!(!commented.is_guarded());

    let assembly = step("step = 'ADD(y.s0, x); // y += x'\nreference = 'y += x;'");
    assert_eq!((assembly.variables().len(), assembly.last_assigned()), (2, 1));
}

#[test]
fn ops_do_not_wrap() {
    let keys = |ops| {
        format!("type = 'uint'\nstep = 'x *= x;'\nops = '{ops}'\nproblem = {{ N = [65537] }}")
    };
    let form = &benchmark(&keys("N * N")).forms[0];
    assert_eq!(form.ops.evaluate(&form.sweep.headline), Ok(65537.0 * 65537.0));
    for (ops, words) in [("N * N * N", "at most 1e12"), ("N * N * N * N", "overflows 64 bits")] {
        let message = parse(&keys(ops)).unwrap_err();
        assert!(message.contains("mine.toml:6:") && message.contains(words), "{message}");
    }
}

#[test]
fn a_floor_is_refused_or_warned_of_unless_it_can_apply() {
    let with = |floor: &str| parse(&format!("type = 'uint'\nstep = 'x *= x;'\nops = 1\n{floor}"));
    for floor in ["floor = { gnc = 0.5 }", "floor.gnc = 0.5", "[benchmark.floor]\nunroll = 4"] {
        assert!(with(floor).unwrap_err().contains("no known architecture"), "{floor}");
    }
    for (floor, words) in [
        ("ptx = 0.5", "`ptx` is not a core"),
        ("sm_35_geforce = 0.5", "`sm_35_geforce` is not a core"),
        ("gcn = -0.5", "not a positive share"),
        ("gcn = nan", "not a positive share"),
        ("mali = 0.5", "no `baseline` comes before"),
    ] {
        let [warning] = &with(&format!("floor.{floor}")).unwrap().warnings[..] else {
            panic!("{floor}")
        };
        assert!(warning.contains("mine.toml:7:") && warning.contains(words), "{warning}");
    }
    assert!(with("floor = { gcn = 0.5, kepler = 0.5, sm_90 = 1 }").unwrap().warnings.is_empty());

    let step = "type = 'uint'\nstep = 'x *= x;'\nops = 1";
    let text = format!(
        "baseline = 'b'\n{START}{step}\n[[benchmark]]\nname = 'c'\n{step}\nfloor.mali = 0.5"
    );
    let after_baseline = validate::suite(TextFile::new("mine.toml", &text), &SuiteFolder::BuiltIn);
    assert!(after_baseline.unwrap().warnings.is_empty());
    assert!(load_all(&[]).unwrap().iter().all(|suite| suite.warnings.is_empty()));
}

#[test]
fn a_serialised_benchmark_has_its_code_but_not_its_suites_text() {
    let original = benchmark("workload = 'sum'\nsource = '../cl/reduce.cl' # a remark");
    let json = serde_json::to_string(&original).unwrap();
    assert!(!json.contains("a remark"));
    let copy: Benchmark = serde_json::from_str(&json).unwrap();
    let Code::Algorithm(code) = &copy.forms[0].code else { panic!() };
    assert!(code.file.text.contains("sum_tiles") && code.file.source.text.is_empty());
}
