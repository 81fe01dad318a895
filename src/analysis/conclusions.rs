//! What a result's rows say when taken together: which edition of a vendor's table the card
//! supports, and whether one cause explains why all the rows are off.

use super::check::{CheckedRow, Figure};
use crate::result::{ClockSource, ResultFile, significant};
use serde::Serialize;
use statrs::statistics::{Data, Median};

const FAR_OFF: f64 = 0.10;
/// Rows share a factor if their own are within this of it. A third and three quarters have two causes.
const ALIKE: f64 = 0.15;
/// One row in this many need not share the common factor, since a table can have wrong rows itself.
const ROWS_PER_EXCEPTION: usize = 10;

#[derive(Serialize)]
pub struct Conclusions {
    /// One for each row on which the editions disagree.
    pub disputes: Vec<SettledDispute>,
    pub latest_edition: Option<String>,
    pub differs_from_latest: Vec<TableDifference>,
    pub common_factor: Option<CommonFactor>,
}

#[derive(Serialize)]
pub struct SettledDispute {
    pub id: String,
    pub measured: f64,
    pub supports: Vec<Claim>,
    pub contradicts: Vec<Claim>,
}

#[derive(Serialize, PartialEq)]
pub struct Claim {
    pub edition: String,
    pub expected: f64,
}

#[derive(Serialize)]
pub struct TableDifference {
    pub id: String,
    pub measured: f64,
    pub expected: f64,
}

#[derive(Serialize)]
pub struct CommonFactor {
    /// The median of the rows' ratios.
    pub factor: f64,
    /// `clock` and `compute_units`, or only `compute_units` if the clock was measured.
    pub likely_causes: Vec<&'static str>,
}

impl Conclusions {
    pub fn new(result: &ResultFile, rows: &[CheckedRow]) -> Self {
        let judged: Vec<(&CheckedRow, f64)> =
            rows.iter().filter_map(|row| Some((row, row.ratio.and(row.measured)?))).collect();
        let newest = || judged.iter().map(|(row, _)| &row.figures[0].edition);
        let latest_edition =
            newest().max_by_key(|edition| newest().filter(|other| other == edition).count());
        let differs = |&(row, measured): &(&CheckedRow, f64)| -> Option<TableDifference> {
            let own: Vec<&Figure> = row
                .figures
                .iter()
                .filter(|figure| Some(&figure.edition) == latest_edition)
                .collect();
            if !own.iter().all(|figure| figure.verdict.differs()) {
                return None;
            }
            let expected = own.first()?.expected;
            Some(TableDifference { id: row.id.clone(), measured, expected })
        };
        Self {
            disputes: judged.iter().filter_map(|&(row, measured)| dispute(row, measured)).collect(),
            latest_edition: latest_edition.cloned(),
            differs_from_latest: judged.iter().filter_map(differs).collect(),
            common_factor: common_factor(result, &judged),
        }
    }
}

fn dispute(row: &CheckedRow, measured: f64) -> Option<SettledDispute> {
    let disagree =
        |a: &Figure| row.figures.iter().any(|b| a.chip == b.chip && a.expected != b.expected);
    let is_supported = |edition: &str| {
        row.figures.iter().any(|figure| figure.edition == edition && figure.verdict.agrees())
    };
    let claims = |keep: &dyn Fn(&Figure) -> bool| -> Vec<Claim> {
        let mut claims = Vec::new();
        for figure in row.figures.iter().filter(|figure| keep(figure)) {
            let claim = Claim { edition: figure.edition.clone(), expected: figure.expected };
            if !claims.contains(&claim) {
                claims.push(claim);
            }
        }
        claims
    };
    row.figures.iter().any(disagree).then(|| SettledDispute {
        id: row.id.clone(),
        measured,
        supports: claims(&|figure| figure.verdict.agrees()),
        contradicts: claims(&|figure| !is_supported(&figure.edition)),
    })
}

/// The measured rate divided by the nearest rate that the figure, or its known gap, allows.
fn offset(measured: f64, figure: &Figure) -> f64 {
    let [least, most] = figure.known_gap.as_ref().map_or([figure.expected; 2], |gap| gap.range);
    let in_gap = measured / measured.clamp(least, most);
    let plain = measured / figure.expected;
    if in_gap.ln().abs() < plain.ln().abs() { in_gap } else { plain }
}

fn common_factor(result: &ResultFile, judged: &[(&CheckedRow, f64)]) -> Option<CommonFactor> {
    let factor_when = |is_off: fn(f64) -> bool| -> Option<f64> {
        // A rate that is half of one edition's figure may happen to match another edition's. So a
        // row counts as off if it is far from any of its figures.
        let offsets_of = |(row, measured): &(&CheckedRow, f64)| -> Vec<f64> {
            let all = row.figures.iter().map(|figure| offset(*measured, figure));
            all.filter(|ratio| is_off(*ratio)).collect()
        };
        let offsets = Vec::from_iter(judged.iter().map(offsets_of).filter(|row| !row.is_empty()));
        let factor = Data::new(Vec::from_iter(offsets.iter().map(|row| row[0]))).median();
        let is_alike = |ratio: &f64| (ratio / factor - 1.0).abs() <= ALIKE;
        let sharing = offsets.iter().filter(|row| row.iter().any(is_alike)).count();
        let agreeing = judged.iter().filter(|(row, _)| row.verdict.agrees()).count();
        let is_common = sharing >= judged.len() - judged.len() / ROWS_PER_EXCEPTION
            && 2 * agreeing < judged.len();
        (is_common && sharing >= 2).then(|| significant(factor))
    };
    let factor = factor_when(|ratio| ratio <= 1.0 - FAR_OFF)
        .or_else(|| factor_when(|ratio| ratio >= 1.0 + FAR_OFF))?;
    let mut sources =
        result.benchmarks.iter().filter_map(|benchmark| benchmark.peak.as_ref()?.clock_source);
    let is_measured = sources.any(|source| source == ClockSource::Measured);
    let likely_causes =
        if is_measured { vec!["compute_units"] } else { vec!["clock", "compute_units"] };
    Some(CommonFactor { factor, likely_causes })
}
