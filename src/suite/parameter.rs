//! A parameter of a built-in algorithm, and the values that it may take.

/// The name of the parameter with which an algorithm's time and memory grow.
pub const SIZE: &str = "size";

/// A problem axis that the algorithm's host code reads. If its name is in capitals, the kernels
/// also get it as a macro.
#[derive(Debug, PartialEq)]
pub struct Parameter {
    pub name: &'static str,
    pub default: i64,
    pub least: i64,
    pub most: i64,
    pub spacing: Spacing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    MultipleOf(i64),
    PowerOfTwo,
}

impl Parameter {
    pub const fn new(name: &'static str, default: i64, [least, most]: [i64; 2]) -> Self {
        Self { name, default, least, most, spacing: Spacing::MultipleOf(1) }
    }

    pub const fn multiple_of(self, step: i64) -> Self {
        Self { spacing: Spacing::MultipleOf(step), ..self }
    }

    pub const fn power_of_two(self) -> Self {
        Self { spacing: Spacing::PowerOfTwo, ..self }
    }

    pub fn check(&self, value: i64) -> Result<(), String> {
        let (is_spaced, kind) = match self.spacing {
            Spacing::MultipleOf(1) => (true, "a number".to_owned()),
            Spacing::MultipleOf(step) => (value % step == 0, format!("a multiple of {step}")),
            Spacing::PowerOfTwo => (value.count_ones() == 1, "a power of two".to_owned()),
        };
        if is_spaced && (self.least..=self.most).contains(&value) {
            return Ok(());
        }
        Err(format!(
            "`{}` is {kind} from {} to {}, and not {value}",
            self.name, self.least, self.most
        ))
    }

    /// The largest allowed value that is at most `limit`. If there is none, it is the least allowed
    /// value.
    pub fn at_most(&self, limit: i64) -> i64 {
        let limit = limit.clamp(self.least, self.most);
        match self.spacing {
            Spacing::MultipleOf(step) => limit / step * step,
            Spacing::PowerOfTwo => 1 << limit.ilog2(),
        }
    }
}
