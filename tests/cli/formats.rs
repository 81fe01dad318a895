//! Files as people save them, the limits on them, and formats that last.

use crate::support::{ROOT, Scratch, assert_ok, assert_status, items};

use std::process::Command;

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/tests/fixtures/v1/{name}")).unwrap()
}

const FIXTURES: [&str; 7] = [
    "suite.toml",
    "xorshift.cl",
    "lookup.cl",
    "table.toml",
    "result.json",
    "imported.json",
    "clpeak.log",
];

fn saved_as(encoding: &str, text: &str) -> Vec<u8> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    match encoding {
        "plain" => text.into(),
        "bom" => windows.into(),
        "utf-16le" => windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

#[test]
fn version_1_files_open_alike_in_every_encoding_and_under_any_path() {
    let outputs = ["plain", "bom", "utf-16le", "utf-16be"].map(|encoding| {
        let scratch = Scratch::new().file("mes données/.keep", "");
        let write = |name: &str, text: &str| {
            std::fs::write(scratch.path("mes données").join(name), saved_as(encoding, text))
                .unwrap()
        };
        for name in &FIXTURES {
            write(name, &fixture(name));
        }
        write("lookup.h", &fixture("lookup.cl"));
        write("lookup.cl", "#include \"lookup.h\"\n");
        let at = |name: &str| format!("mes␣données/{name}");
        // Only this benchmark reads further files. The others are compared by their listing.
        let filter = if encoding == "plain" { "" } else { " --filter mine/lookup" };
        let run = scratch.run(&format!("run {}{filter} --quick -o -", at("suite.toml"))).result();
        let listed = scratch.run(&format!("list {} --format json", at("suite.toml"))).json(0);
        assert!(items(&run["benchmarks"]).iter().all(|row| row["verified"] == true));
        let check = scratch.run(&format!(
            "check {} {} --table {} --format json",
            at("result.json"),
            at("imported.json"),
            at("table.toml")
        ));
        assert_eq!(items(&check.json(0)["rows"])[0]["expected"], 126.0);
        [listed, check.json(0), scratch.run(&format!("import {} -o -", at("clpeak.log"))).json(0)]
    });
    assert!(outputs.iter().all(|output| *output == outputs[0]));
}

#[test]
fn a_result_with_unknown_keys_opens() {
    let later = fixture("result.json")
        .replace("\"name\":", "\"new\": [{}], \"name\":")
        .replace("\"params\":", "\"new\": 1, \"params\":");
    let scratch = Scratch::new().file("a.json", &fixture("result.json")).file("b.json", &later);
    assert!(scratch.run("compare a.json b.json").expect(0).stdout.contains("2 same"));
}

#[test]
fn the_stored_schemas_are_current_and_tell_good_files_from_bad() {
    let scratch = Scratch::new()
        .file("suite.toml", &fixture("suite.toml").replace("step =", "stepp ="))
        .file("table.toml", &fixture("table.toml").replace("edition =", "# "))
        .file("result.json", &fixture("result.json").replace("\"ok\"", "\"fine\""));
    for (kind, folder, fixtures) in [
        ("suite", "suites", &["suite.toml"][..]),
        ("table", "tables", &["table.toml"]),
        ("result", "results", &["result.json", "imported.json"]),
    ] {
        let stored = format!("{ROOT}/schemas/{kind}.json");
        let hint = format!("run: gpubench schema {kind} > schemas/{kind}.json");
        assert!(
            scratch.run(&format!("schema {kind}")).stdout
                == std::fs::read_to_string(&stored).unwrap(),
            "{hint}"
        );
        let ours = std::fs::read_dir(format!("{ROOT}/{folder}"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let good =
            ours.filter(|path| path.extension().is_some_and(|end| end == "toml" || end == "json"));
        let validate = |files: Vec<std::path::PathBuf>| {
            let mut python = Command::new("python3");
            python.arg(format!("{ROOT}/tests/validate.py")).arg(&stored).args(files);
            String::from_utf8(
                python.env("PYTHONPATH", format!("{ROOT}/.tools/python")).output().unwrap().stdout,
            )
            .unwrap()
        };
        assert_eq!(
            validate(
                good.chain(
                    fixtures.iter().map(|name| format!("{ROOT}/tests/fixtures/v1/{name}").into())
                )
                .collect()
            ),
            "valid\n"
        );
        assert!(validate(vec![scratch.path(fixtures[0])]).contains(fixtures[0]));
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let step = "type = 'uint'\nstep = 'x *= x;'\nops = 1";
    for (keys, words) in [
        (format!("{step}\n#{}", "-".repeat(1 << 20)), "limit of 1 MiB"),
        (format!("{step}\nwarps = '1..4096'\ngroup_size = '1..4096'"), "the limit is 100000"),
        (format!("{step}\nwarps = {}1{}", "[".repeat(5000), "]".repeat(5000)), "mine.toml:7:"),
        (format!("{step}\n{}", "[[benchmark]]\nname = 'c'\n".repeat(1024)), "at most 1024"),
    ] {
        Scratch::with_benchmark(&keys).file("k.cl", "").run("list mine.toml").refuses(words);
    }
    Scratch::new().run("check /dev/zero").refuses("limit of 64 MiB");
    Scratch::new()
        .file("r.json", &"[".repeat(100_000))
        .run("check r.json")
        .refuses("not a gpubench result");
}

#[test]
fn an_exported_suite_runs_with_its_own_kernels() {
    let scratch = Scratch::new();
    scratch.run("export binning -o my␣suite").expect(0);
    let sort = std::fs::read_to_string(scratch.path("my suite/sort.cl")).unwrap();
    let scratch = scratch.file("my suite/sort.cl", &sort.replace("a.x > b.x", "a.x < b.x"));
    let result = scratch
        .run("run my␣suite/binning.toml --filter */global_* --problem size=5000 --quick -o -")
        .result();
    assert_ok(&result["benchmarks"][0]);
    assert_status(&result["benchmarks"][1], "failed", "wrong output");
    scratch.run("export binning -o my␣suite").refuses("nothing was written");
    scratch.run("export binnig").refuses("did you mean `binning`");
}

#[test]
fn a_pasted_suite_reads_like_a_clean_one_or_its_flaw_is_named() {
    let clean =
        "name = 'mine'\n[[benchmark]]\nname = 'b'\ntype = 'uint'\nstep = 'x *= x;'\nops = 1\n";
    let list = |text: &str| Scratch::new().file("mine.toml", text).run("list mine.toml");
    for pasted in [clean.replace('\n', "\r"), format!("```toml\n{clean}```\n")] {
        assert_eq!(list(&pasted).expect(0).stdout, list(clean).stdout);
    }
    list(&clean.replace("ops = ", "ops =\u{a0}")).refuses("no-break space");
    list("").refuses("the file is empty");
}
