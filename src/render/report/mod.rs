//! One HTML page with its data, its styles and Plotly inside it.

use super::units::Unit;
use crate::analysis::compare::{Comparison, DEFAULT_THRESHOLD_PERCENT, Quantity, Source};
use crate::analysis::{Checker, Row};
use crate::result::{BenchmarkResult, Metric, Point};
use anyhow::Result;
use serde_json::{Value, json};
use std::path::Path;

const SCRIPTS: [&str; 5] = [
    include_str!("common.js"),
    include_str!("comparison.js"),
    include_str!("curves.js"),
    include_str!("evidence.js"),
    include_str!("main.js"),
];

pub fn page(mut sources: Vec<Source>, title: Option<&str>, note: Option<String>) -> Result<String> {
    // People share the page, and a path may hold a user's name, so only file names are kept.
    for source in &mut sources {
        source.file =
            Path::new(&source.file).file_name().unwrap_or_default().to_string_lossy().into_owned();
    }
    let mut comparison = Comparison::new(&sources, DEFAULT_THRESHOLD_PERCENT / 100.0, false);
    comparison.caveats.extend(note);
    let checker = Checker::built_in();
    let benchmarks = |source: &Source| -> Value {
        source
            .result
            .benchmarks
            .iter()
            .zip(checker.rows(&source.result))
            .map(|(own, checked)| benchmark(own, &checked))
            .collect()
    };
    let unit = |metric: Metric| {
        let Unit { name, scale } = Unit::of(metric, "CU");
        (
            metric.to_string(),
            json!({ "name": name, "scale": scale, "isLessBetter": metric.is_less_better() }),
        )
    };
    let data = json!({
        "title": title,
        "version": env!("CARGO_PKG_VERSION"),
        "units": Metric::ALL.iter().copied().map(unit).collect::<serde_json::Map<_, _>>(),
        "comparison": comparison,
        "benchmarks": sources.iter().map(benchmarks).collect::<Value>(),
    });
    // The crate's second script is MathJax, which nothing here needs.
    let libraries = plotly::Plot::offline_js_sources();
    let plotly = libraries.split_inclusive("</script>").next().unwrap_or_default();
    Ok(format!(
        include_str!("page.html"),
        style = include_str!("style.css"),
        // With no `<`, no text in the data can end its script or open a comment.
        data = data.to_string().replace('<', "\\u003c"),
        plotly = plotly,
        script = SCRIPTS.concat(),
    ))
}

fn benchmark(own: &BenchmarkResult, checked: &Row) -> Value {
    let metrics = Quantity::of(own);
    let brief = |point: &Point| {
        let per_clock = metrics.per_clock.and_then(|metric| point.value(metric));
        let per_second = point.value(metrics.per_second)?;
        Some(json!({ "params": point.params, "per_clock": per_clock, "per_second": per_second }))
    };
    let mut value = json!(BenchmarkResult { points: Vec::new(), ..own.clone() });
    value["metrics"] = json!(metrics);
    value["points"] = own.points.iter().filter_map(brief).collect();
    value["vendor"] = json!({ "expected": checked.expected, "source": checked.source, "verdict": checked.verdict });
    value
}
