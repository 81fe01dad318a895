//! The whole engine on the fake device, whose true rates and times are known.

pub mod card;
mod kinds;
mod load;
mod old_cards;
mod steps;
mod timing;
