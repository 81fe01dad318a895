use super::locate::Origin;
use super::*;

const START: &str = "name = 'mine'\n[[benchmark]]\nname = 'b'\n";

fn parse(keys: &str) -> Result<Suite, String> {
    let file = TextFile::new("mine.toml", &format!("{START}{keys}"));
    validate::suite(&file, &Origin::BuiltIn).map_err(|mistake| mistake.to_string())
}

/// The benchmark `mine/b` with these keys.
pub fn benchmark(keys: &str) -> Benchmark {
    parse(keys).unwrap().benchmarks.remove(0)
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
fn every_built_in_benchmark_has_a_portable_form_and_a_description() {
    for benchmark in load_all(&[]).unwrap().into_iter().flat_map(|suite| suite.benchmarks) {
        assert!(!benchmark.forms[0].is_specific(), "{}", benchmark.id);
        assert!(benchmark.description.is_some(), "{}", benchmark.id);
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
