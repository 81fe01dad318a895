//! The whole engine on the fake device, whose true rates and times are known.

pub mod card;
mod kinds;
mod load;
pub mod old_cards;
mod steps;
mod sustained;
mod timing;
