//! Validates the tables whose keys are architectures: `instructions` and `floor`.

use super::keys::{Given, pairs};
use super::text::{SuiteText, Warning};
use crate::hardware::{self, Core};
use crate::input::{Mistake, Spanned, suggestion};
use crate::suite::file::KeyTable;
use std::collections::BTreeMap;

/// Checks that each key names known hardware. A later value for a key replaces an earlier one.
pub fn validate<'t, T: Clone + 't>(
    text: &SuiteText,
    table: impl Iterator<Item = (&'t Spanned<String>, &'t T)>,
) -> Result<BTreeMap<String, T>, Mistake> {
    let known = || hardware::tags().chain(["ptx", "amdgcn"]);
    let checked = table.map(|(key, value)| {
        let name = key.get_ref();
        if !known().any(|tag| tag == name) {
            let hint = suggestion(name, known());
            return Err(text.mistake(key, format!("this is no known architecture{hint}")));
        }
        Ok((name.clone(), value.clone()))
    });
    checked.collect()
}

/// Warns of each floor that can never make a result suspect. These are not errors, because format
/// version 1 allows them. `follows_baseline` says whether the baseline is measured first.
pub fn floors_with_no_effect(
    floor: Given<'_, KeyTable<f64>>,
    follows_baseline: bool,
) -> Vec<Warning> {
    let warnings = pairs(floor).filter_map(|(key, share)| {
        let why = why_no_effect(key.get_ref(), *share, follows_baseline)?;
        Some(Warning { span: key.span(), message: format!("this floor has no effect, as {why}") })
    });
    warnings.collect()
}

fn why_no_effect(name: &str, share: f64, follows_baseline: bool) -> Option<String> {
    let cores = || hardware::cores().filter(|core| names_of(core).any(|own| own == name));
    if cores().next().is_none() {
        let hint = suggestion(name, hardware::cores().flat_map(names_of));
        Some(format!("`{name}` is not a core, an architecture or a family{hint}"))
    } else if share.is_nan() || share <= 0.0 {
        Some("it is not a positive share of the baseline's rate".into())
    } else if !follows_baseline && cores().all(|core| core.issue_lanes.is_none()) {
        Some(format!(
            "no `baseline` comes before this benchmark, and gpubench has no issue rate for `{name}` \
             to use in its place"
        ))
    } else {
        None
    }
}

/// The names under which a device's floor is looked up.
fn names_of(core: &Core) -> impl Iterator<Item = &str> {
    [Some(&*core.id), core.architecture.as_deref(), core.family.as_deref()].into_iter().flatten()
}
