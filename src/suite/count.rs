//! The value of the key `ops`.

use super::sweep::Defines;
use crate::lang;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const LEAST: f64 = 1e-3;
const MOST: f64 = 1e12;

/// A number of operations, which may depend on the `-D` axes.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or an expression such as \"4 * N\"")]
pub enum Count {
    Number(f64),
    Expression(String),
}

impl Count {
    pub fn evaluate(&self, defines: &Defines) -> Result<f64, String> {
        let number = match self {
            Self::Number(number) => Some(*number),
            Self::Expression(text) => {
                let constants: Vec<(&str, i64)> =
                    defines.iter().map(|(name, value)| (name.as_str(), *value)).collect();
                lang::evaluate_size(text, &constants)
                    .map_err(|why| format!("gpubench cannot compute `ops`: {why}"))?
            }
        };
        match number {
            Some(number @ LEAST..=MOST) => Ok(number),
            Some(MOST..) => Err(format!("`ops` must be a positive number, and at most {MOST:e}")),
            _ => Err("`ops` must be a positive number".into()),
        }
    }
}

impl std::fmt::Display for Count {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Expression(text) => text.fmt(formatter),
        }
    }
}
