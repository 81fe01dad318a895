//! The layers of `src/`, which `docs/architecture.md` describes.

use crate::support::ROOT;
use regex::Regex;
use std::collections::BTreeSet;
use walkdir::WalkDir;

/// From the top down.
const LAYERS: [&str; 13] = [
    "cli",
    "render",
    "inspect run",
    "analysis import",
    "worker",
    "measure",
    "workload",
    "audit",
    "kernel build model",
    "suite device",
    "result",
    "lang hardware process",
    "input embedded output stats globs hash",
];
const READING_HALF: &str = "render analysis import";
const MEASURING_HALF: &str =
    "inspect run worker measure workload audit kernel build device process";

/// Each pair of a module and another that it imports. Only tests use `fake`, so it is left out.
fn imports() -> BTreeSet<(String, String)> {
    let (source, import) =
        (format!("{ROOT}/src"), Regex::new(r"\bcrate::(\w+|\{[\w, ]+\})").unwrap());
    let mut pairs = BTreeSet::new();
    for entry in
        WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let path = entry.path().strip_prefix(&source).unwrap().with_extension("");
        let own = path.iter().next().unwrap().to_str().unwrap();
        if ["main", "lib", "properties", "fake", "fuzzing"].contains(&own) {
            continue;
        }
        for found in import.captures_iter(&std::fs::read_to_string(entry.path()).unwrap()) {
            let others = found[1].trim_matches(['{', '}']).split(", ");
            let others = others.filter(|other| ![own, "fake"].contains(other));
            pairs.extend(others.map(|other| (own.to_owned(), other.to_owned())));
        }
    }
    assert!(pairs.contains(&("cli".into(), "run".into())));
    pairs
}

fn has(modules: &str, module: &str) -> bool {
    modules.split(' ').any(|name| name == module)
}

#[test]
fn a_module_imports_only_lower_layers() {
    let depth = |module: &str| LAYERS.iter().position(|layer| has(layer, module)).expect(module);
    for (module, imported) in imports() {
        assert!(depth(&imported) > depth(&module), "{module} imports {imported}");
    }
}

#[test]
fn the_reading_half_reaches_nothing_that_measures() {
    let imports = imports();
    let mut waiting = Vec::from_iter(READING_HALF.split(' '));
    while let Some(module) = waiting.pop() {
        for (_, imported) in imports.iter().filter(|(importer, _)| importer == module) {
            assert!(!has(MEASURING_HALF, imported), "{module} imports {imported}");
            waiting.push(imported);
        }
    }
}
