//! The whole engine on the fake device, whose true rates and times are known.

mod answers;
pub mod card;
mod kinds;
mod load;
pub mod old_cards;
mod steps;
mod sustained;
mod timing;
mod units;
