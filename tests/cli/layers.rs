//! A module imports only modules on a lower row of the table in `docs/architecture.md`.

use crate::support::ROOT;
use regex::Regex;
use std::collections::BTreeMap;
use walkdir::WalkDir;

/// Each module's row, counted from the top.
fn layers() -> BTreeMap<String, usize> {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let first_cells =
        section.lines().filter_map(|line| line.strip_prefix("| `")?.split("` |").next());
    let rows = first_cells.enumerate();
    rows.flat_map(|(row, cell)| cell.split("`, `").map(move |name| (name.to_owned(), row)))
        .collect()
}

#[test]
fn no_module_imports_its_own_layer_or_a_higher_one() {
    let (layers, import) = (layers(), Regex::new(r"\bcrate::(\w+|\{[\w, ]+\})").unwrap());
    let source = format!("{ROOT}/src");
    for entry in
        WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let path = entry.path().strip_prefix(&source).unwrap().with_extension("");
        let own = path.iter().next().unwrap().to_str().unwrap();
        if ["main", "lib", "properties", "fake", "fuzzing"].contains(&own) {
            continue;
        }
        let text = std::fs::read_to_string(entry.path()).unwrap();
        for found in import.captures_iter(&text) {
            for other in found[1]
                .trim_matches(['{', '}'])
                .split(", ")
                .filter(|other| ![own, "fake"].contains(other))
            {
                assert!(layers[other] > layers[own], "{} imports {other}", path.display());
            }
        }
    }
}
