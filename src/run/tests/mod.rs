//! The whole engine on the fake device, whose true rates and times are known.

mod answers;
pub mod card;
mod drivers;
mod kinds;
mod load;
mod memory;
mod mismatches;
pub mod old_cards;
mod steps;
mod sustained;
mod timing;
mod units;
