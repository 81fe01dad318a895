//! What stopped results at the gate, in words.

use super::table::printable;
use crate::analysis::compare::{Objection, StoredResult};
use std::collections::BTreeMap;

/// A member's lines are cut off after this many.
const MAX_LINES: usize = 5;

pub fn finding_line(finding: &Objection) -> String {
    finding.id.as_ref().map_or(finding.why.clone(), |id| format!("{id}: {}", finding.why))
}

/// Grouped by the results that they are about.
pub fn findings_text(findings: &[&Objection], sources: &[StoredResult]) -> String {
    let mut by_source: BTreeMap<Option<usize>, Vec<&Objection>> = BTreeMap::new();
    for finding in findings {
        by_source.entry(finding.source).or_default().push(finding);
    }
    let mut lines = Vec::new();
    for (source, own) in by_source {
        let Some(source) = source else {
            lines.extend(own.iter().map(|finding| format!("Missing: {}.", finding.why)));
            continue;
        };
        lines.push(format!("{}:", sources[source].member_name()));
        lines.extend(
            own.iter().take(MAX_LINES).map(|finding| format!("  {}", finding_line(finding))),
        );
        if own.len() > MAX_LINES {
            lines.push(format!("  and {} more, which --format json lists", own.len() - MAX_LINES));
        }
    }
    Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n")
}
