//! Results side by side: different cards, one card twice, or a fleet of one model.

mod assessment;
mod caveats;
mod change;
mod fleet;
mod gate;
mod judge;
mod lineup;
mod membership;
mod mode;
mod pairs;
mod quantity;
mod source;
mod spread;

pub use assessment::{Assessment, Body, Request};
pub use caveats::{caveats, listed};
pub use change::{DEFAULT_THRESHOLD_PERCENT, Verdict};
pub use fleet::{Fleet, Odd};
pub use gate::Objection;
pub use lineup::{Entrant, lineup};
pub use mode::{Mode, detail_for};
pub use pairs::{Card, Cell, Comparison, Row};
pub use quantity::Quantity;
pub use source::{Source, shorten_paths};
