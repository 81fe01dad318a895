//! Names that tell results apart.

use super::source::StoredResult;
use std::collections::HashMap;

/// Each result comes with its name, and with what follows that, such as " (imported)". Those that would be
/// called the same get, one after another, the facts in which they differ.
pub fn name_apart(mut cards: Vec<(&StoredResult, String, String)>) -> Vec<String> {
    let facts: [fn(usize, &StoredResult) -> Option<String>; 7] = [
        |_, source| Some(source.short_name()),
        |_, StoredResult { result, .. }| {
            Some(format!("{} {}s", result.device.compute_units?, result.device.unit_name()))
        },
        |_, source| source.result.device.platform.clone(),
        |_, source| Some(format!("driver {}", source.result.device.driver.as_ref()?)),
        |_, source| Some(format!("{} MHz", source.result.device.clock_mhz?)),
        |_, source| Some(source.file.trim_end_matches(".json").to_owned()),
        |index, _| Some(format!("#{}", index + 1)),
    ];
    for fact in facts {
        let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, (_, name, kind)) in cards.iter().enumerate() {
            alike.entry(format!("{name}{kind}")).or_default().push(index);
        }
        for indices in alike.values() {
            let each = Vec::from_iter(indices.iter().map(|index| fact(*index, cards[*index].0)));
            if each.iter().any(|own| *own != each[0]) {
                for (index, own) in indices.iter().zip(each) {
                    cards[*index].1.extend(own.map(|own| format!(", {own}")));
                }
            }
        }
    }
    cards.into_iter().map(|(_, name, kind)| name + &kind).collect()
}
