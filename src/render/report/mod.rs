//! One HTML page with its data, its scripts and Plotly inside it.

mod card;
mod library;
mod pack;
mod row;
mod sweep;

use super::units::{Unit, unit_in_words};
use crate::analysis::compare::{Entrant, caveats, listed};
use crate::result::Metric;
use pack::{Shared, without_blanks};
use row::Kinds;
use serde_json::{Value, json};

/// The footer names this many files at most.
const NAMED_FILES: usize = 12;

/// Each may use, when it is loaded, only what those before it define.
const SCRIPTS: [&str; 19] = [
    include_str!("page/words.js"),
    include_str!("page/data.js"),
    include_str!("page/view.js"),
    include_str!("page/widgets.js"),
    include_str!("page/chart.js"),
    include_str!("page/save.js"),
    include_str!("page/cards.js"),
    include_str!("page/answers.js"),
    include_str!("page/fleet.js"),
    include_str!("page/ranking.js"),
    include_str!("page/tunings.js"),
    include_str!("page/sweeps.js"),
    include_str!("page/problems.js"),
    include_str!("page/roofline.js"),
    include_str!("page/pipes.js"),
    include_str!("page/sustained.js"),
    include_str!("page/comparison.js"),
    include_str!("page/evidence.js"),
    include_str!("page/main.js"),
];

pub fn page(entrants: &[Entrant], title: Option<&str>) -> String {
    format!(
        include_str!("page/page.html"),
        style = include_str!("page/style.css"),
        // With no `<`, no text in the data can end its script or open a comment.
        data = data(entrants, title).to_string().replace('<', "\\u003c"),
        plotly = library::plotly_script(),
        script = SCRIPTS.concat(),
    )
}

fn data(entrants: &[Entrant], title: Option<&str>) -> Value {
    let unit = |metric: Metric| {
        let scale = Unit::of(metric, "CU").scale;
        (
            metric.to_string(),
            json!({ "name": unit_in_words(metric), "scale": scale, "isLessBetter": metric.is_less_better() }),
        )
    };
    let (mut shared, mut kinds) = (Shared::default(), Kinds::default());
    let cards = Vec::from_iter(
        (0..entrants.len()).map(|index| card::card(entrants, index, &mut kinds, &mut shared)),
    );
    let results: usize = entrants
        .iter()
        .map(|entrant| entrant.fleet.as_ref().map_or(1, |fleet| fleet.results))
        .sum();
    let files = Vec::from_iter(entrants.iter().map(|entrant| entrant.source.file.as_str()));
    let mut data = without_blanks(json!({
        "title": title,
        "version": env!("CARGO_PKG_VERSION"),
        "files": if results == files.len() { listed(&files, NAMED_FILES, "results") } else { format!("{results} results") },
        "units": Metric::ALL.into_iter().map(unit).collect::<serde_json::Map<_, _>>(),
        "caveats": caveats(&Vec::from_iter(entrants.iter().map(|entrant| (entrant.name.as_str(), &entrant.source)))),
    }));
    data["cards"] = cards.into();
    data["kinds"] = kinds.into_values().into();
    data["shared"] = shared.into_values().into();
    data
}
