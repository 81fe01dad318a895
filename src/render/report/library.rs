//! Plotly.js, cut down to the charts that the page draws.
//!
//! The crate has only the full bundle. Three quarters of it are maps, WebGL and other types of
//! chart, and reading and starting them took most of a page's time. The names here are those of
//! that one minified file, so Cargo.toml pins the crate's version.

use regex::Regex;
use std::collections::{HashMap, HashSet};

/// The bundle's last module starts every type of chart with this call.
const ALL_TYPES: &str = r"tQe\.register\(\[[^\]]*\]\)";
/// Curves need no module of their own.
const BARS_AND_HEATMAPS: &str = "tQe.register([Xye(),Z_e()])";
/// A module is a function at the top level, and is imported by a call with no arguments.
const MODULE: &str = r"(?-u)var ([\w$]+)=ye\(";
const IMPORT: &str = r"(?-u)([\w$]+)\(\)";

/// Plotly's script element.
pub fn plotly_script() -> String {
    let scripts = plotly::Plot::offline_js_sources();
    // The crate's second script is MathJax, which nothing here needs.
    let script = scripts.split_inclusive("</script>").next().unwrap_or_default();
    without_unused_modules(&pattern(ALL_TYPES).replace(script, BARS_AND_HEATMAPS))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid")
}

/// Keeps the last module and all that it imports, and the licences before and after them.
fn without_unused_modules(script: &str) -> String {
    let starts = Vec::from_iter(pattern(MODULE).captures_iter(script).map(|found| {
        let (_, [name]) = found.extract();
        (name, found.get_match().start())
    }));
    let ends = starts.iter().skip(1).map(|(_, start)| *start).chain([script.len()]);
    let modules =
        Vec::from_iter(starts.iter().zip(ends).map(|(&(name, start), end)| (name, start..end)));
    let by_name: HashMap<_, _> = modules.iter().cloned().collect();

    let (import, mut used) = (pattern(IMPORT), HashSet::new());
    let mut wanted = Vec::from_iter(modules.last().map(|(name, _)| *name));
    while let Some(name) = wanted.pop() {
        if let Some(place) = by_name.get(name)
            && used.insert(name)
        {
            let calls = import.captures_iter(&script[place.clone()]);
            wanted.extend(calls.map(|call| call.extract::<1>().1[0]));
        }
    }
    let opening = &script[..starts.first().map_or(script.len(), |(_, start)| *start)];
    let kept = modules.into_iter().filter(|(name, _)| used.contains(name));
    std::iter::once(opening).chain(kept.map(|(_, place)| &script[place])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_imported_through_another_module_stays() {
        let [a, b, c, last] = [
            "var a=ye(()=>{c()});",
            "var b=ye(()=>{a()});",
            "var c=ye(()=>{a()});",
            "var z=ye(()=>{a();now()});/* licences */",
        ];
        let kept = without_unused_modules(&format!("/* licence */{a}{b}{c}{last}"));
        assert_eq!(kept, format!("/* licence */{a}{c}{last}"));
    }

    #[test]
    fn the_script_loses_its_maps_and_keeps_its_licences() {
        let script = plotly_script();
        assert!(script.len() < 1_500_000 && !script.contains("gl_Position"), "{}", script.len());
        assert!(script.contains("Plotly, Inc.") && script.contains("Bundled license information"));
    }
}
