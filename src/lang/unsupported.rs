//! The error of this module.

/// Why the host cannot evaluate something. It is worded for the user, as a clause in which "it" is
/// the host or the text: "it does not know `erf`".
pub type Unsupported = String;
