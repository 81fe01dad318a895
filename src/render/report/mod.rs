//! One HTML page with its data, its scripts and Plotly inside it.

mod card;

mod pack;
mod row;
mod sweep;

use super::units::{DisplayUnit, unit_in_words};
use crate::analysis::compare::{LineupCard, caveats, listed};
use crate::result::Metric;
use base64::prelude::{BASE64_STANDARD, Engine};
use include_dir::{Dir, include_dir};
use pack::{SharedValues, without_blanks};
use row::Kinds;
use serde_json::{Value, json};

/// The footer names this many files at most.
const NAMED_FILES: usize = 12;

/// The page's scripts, with its template and its styles.
static PAGE_FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/render/report/page");
/// Plotly.js as it is published, which `build.rs` has compressed with gzip.
const PLOTLY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plotly.js.gz"));

pub fn page(cards: &[LineupCard], title: Option<&str>) -> String {
    format!(
        include_str!("page/page.html"),
        style = include_str!("page/style.css"),
        // With no `<`, no text in the data can end its script or open a comment.
        data = super::table::escape_direction_marks(&data(cards, title).to_string(), r"\\")
            .replace('<', "\\u003c"),
        plotly = BASE64_STANDARD.encode(PLOTLY),
        import_map = import_map(),
    )
}

/// Lets the scripts import each other as `page/NAME.js`, although they are all in one file.
fn import_map() -> Value {
    let scripts = PAGE_FILES.files().filter(|file| file.path().extension() == Some("js".as_ref()));
    let imports = scripts.map(|script| {
        let url =
            format!("data:text/javascript;base64,{}", BASE64_STANDARD.encode(script.contents()));
        (format!("page/{}", script.path().display()), Value::from(url))
    });
    json!({ "imports": Value::from_iter(imports) })
}

/// `PageData` in `page/types.d.ts` describes it.
fn data(cards: &[LineupCard], title: Option<&str>) -> Value {
    let unit = |metric: Metric| {
        let DisplayUnit { name: short, scale } = DisplayUnit::of(metric, "CU");
        (
            metric.to_string(),
            json!({ "name": unit_in_words(metric), "short": short, "scale": scale, "isLessBetter": metric.is_less_better() }),
        )
    };
    let (mut shared, mut kinds) = (SharedValues::default(), Kinds::default());
    let packed = Vec::from_iter(
        (0..cards.len()).map(|index| card::card(cards, index, &mut kinds, &mut shared)),
    );
    let results: usize =
        cards.iter().map(|card| card.fleet.as_ref().map_or(1, |fleet| fleet.results)).sum();
    let files = Vec::from_iter(cards.iter().map(|card| card.source.file.as_str()));
    let mut data = without_blanks(json!({
        "title": title,
        "version": env!("CARGO_PKG_VERSION"),
        "files": if results == files.len() { listed(&files, NAMED_FILES, "results") } else { format!("{results} results") },
        "units": Metric::ALL.into_iter().map(unit).collect::<serde_json::Map<_, _>>(),
        "caveats": caveats(&Vec::from_iter(cards.iter().map(|card| (card.name.as_str(), &card.source)))),
    }));
    data["cards"] = packed.into();
    data["kinds"] = kinds.into_values().into();
    data["shared"] = shared.into_values().into();
    data
}
