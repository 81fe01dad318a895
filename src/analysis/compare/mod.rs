//! Results side by side: different cards, one card twice, or a fleet of one model.

mod assessment;
mod caveats;
mod change;
mod fleet;
mod gate;
mod joining;
mod judge;
mod lineup;
mod membership;
mod mode;
mod names;
mod pairs;
mod quantity;
mod source;
mod spread;

pub use assessment::{Assessment, Body, CompareRequest};
pub use caveats::{caveats, listed};
pub use change::{ChangeVerdict, DEFAULT_THRESHOLD_PERCENT};
pub use fleet::{Fleet, Odd};
pub use gate::Objection;
pub use lineup::{LineupCard, lineup};
pub use mode::{Mode, detail_for};
pub use pairs::{ComparedCard, ComparedCell, ComparedRow, Comparison};
pub use quantity::ComparedMetrics;
pub use source::{StoredResult, shorten_paths};
