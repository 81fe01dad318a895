//! The values of a sweep axis: `4`, `[1, 2, 4]` or `"1..8,16,32"`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::str::FromStr;
use std::sync::Arc;

const MAX_VALUE: i64 = 4096;

/// The values of a sweep axis. There is at least one, and they are positive and kept in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenAxis")]
pub struct Axis(Arc<[u32]>);

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a whole number, a list of them, or text such as \"1..8,16\""
)]
enum WrittenAxis {
    One(i64),
    List(Vec<i64>),
    Text(String),
}

impl Axis {
    pub fn values(&self) -> &[u32] {
        &self.0
    }

    pub fn at_most(self, most: u32) -> Result<Self, String> {
        match self.0.iter().find(|value| **value > most) {
            Some(value) => Err(format!("{value} is more than the limit of {most}")),
            None => Ok(self),
        }
    }

    fn new(values: impl IntoIterator<Item = i64>) -> Result<Self, String> {
        let mut values = values.into_iter().map(in_range).collect::<Result<Vec<_>, _>>()?;
        values.sort_unstable();
        values.dedup();
        if values.is_empty() {
            Err("an axis needs at least one value".into())
        } else {
            Ok(Self(values.into()))
        }
    }

    /// The shortest text that `from_str` reads as these values.
    pub fn abbreviate(values: &[u32]) -> String {
        let runs = values.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, _, .., last] => format!("{first}..{last}"),
            short => short.iter().map(u32::to_string).collect::<Vec<_>>().join(","),
        });
        runs.collect::<Vec<_>>().join(",")
    }
}

fn in_range(value: i64) -> Result<u32, String> {
    match value {
        1..=MAX_VALUE => Ok(value as u32),
        _ => Err(format!("{value} is not between 1 and {MAX_VALUE}")),
    }
}

impl TryFrom<WrittenAxis> for Axis {
    type Error = String;

    fn try_from(written: WrittenAxis) -> Result<Self, String> {
        match written {
            WrittenAxis::One(value) => Self::new([value]),
            WrittenAxis::List(values) => Self::new(values),
            WrittenAxis::Text(text) => text.parse(),
        }
    }
}

impl From<u32> for Axis {
    fn from(value: u32) -> Self {
        Self([value].into())
    }
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut values = Vec::new();
        for part in text.split(',') {
            let number = |word: &str| -> Result<i64, String> {
                let hint = || format!("`{part}` is not a number or a range; write 1..8,16,32");
                in_range(word.trim().parse().map_err(|_| hint())?).map(i64::from)
            };
            let (first, last) = part.split_once("..").unwrap_or((part, part));
            let range = number(first)?..=number(last)?;
            if range.is_empty() {
                return Err(format!("the range `{part}` runs backwards"));
            }
            values.extend(range);
        }
        Self::new(values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_inclusive_sorted_and_abbreviated() {
        let axis: Axis = "16, 1..3,2,8,9".parse().unwrap();
        assert_eq!(axis.values(), [1, 2, 3, 8, 9, 16]);
        assert_eq!(Axis::abbreviate(axis.values()), "1..3,8,9,16");
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "0", "8..1", "1..", "1-8", "1..99999999999", "-3"] {
            assert!(text.parse::<Axis>().is_err(), "{text}");
        }
    }
}
