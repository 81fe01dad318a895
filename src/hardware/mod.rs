//! What a device is: a pure function of the driver's answers and `tables/`.

mod catalogue;
mod compiler_traits;
mod device_info;
mod identify;
mod independent;
mod limits;
mod lookup;
mod mesa;
mod profile;
mod rates;
mod reported;
mod short_name;
mod target;
#[cfg(test)]
pub mod tests;

pub use catalogue::{architectures, cores, tags, traits};
pub use compiler_traits::CompilerTraits;
pub use device_info::DeviceInfo;
pub use identify::{Identity, PossibleChip, identify};
pub use independent::{Aspect, Measured, measured_on};
pub use limits::{Core, Dialect};
pub use lookup::{BOARDS, Board, NamedCard, find_card};
pub use mesa::Mesa;
pub use profile::Profile;
pub use rates::{PublishedRate, TableFile, Tables};
pub use reported::{Reported, is_believable_clock, version_in_tenths};
pub use target::Target;
