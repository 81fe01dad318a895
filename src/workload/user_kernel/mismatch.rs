//! How an output differs from what it should hold: in how many values, and where it is worst.

/// A relative error under this may be one of rounding.
const SMALL_ERROR: f64 = 1e-3;

pub struct Mismatch {
    pub count: usize,
    /// Of the worst value: how far it is off, and words that say what it is and what it should be.
    pub distance: f64,
    pub worst: String,
    /// The largest among the floats.
    pub relative_error: Option<f64>,
}

impl Mismatch {
    pub fn joined(self, other: Self) -> Self {
        let count = self.count + other.count;
        let relative_error = self.relative_error.zip(other.relative_error).map(|(a, b)| a.max(b));
        Self { count, relative_error, ..if other.distance > self.distance { other } else { self } }
    }

    /// `all` is the number of values that were compared.
    pub fn describe(&self, all: usize) -> String {
        let hint = match self.relative_error {
            Some(error) if error < SMALL_ERROR => {
                format!("; the largest relative error is {error:.1e}, which `tolerance` can allow")
            }
            _ => String::new(),
        };
        match self.count {
            1 => format!("{}{hint}", self.worst),
            count => format!("{count} of {all} values differ, and at worst {}{hint}", self.worst),
        }
    }
}
