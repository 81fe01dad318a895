//! A number in a kernel's keys, which may be an expression over the axes.

use crate::lang::{Formula, Scalar, Tokens, Value};
use crate::suite::number::Number;
use crate::suite::sweep::Defines;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// More work-items or elements than any device has room for.
const MAX_SIZE: i128 = 1 << 40;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or an expression such as \"W * H\"")]
pub enum WrittenQuantity {
    Number(Number),
    Expression(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Quantity {
    pub written: WrittenQuantity,
    pub line: usize,
}

/// A mistake at a line of the suite, which shows only once the axes have values.
#[derive(Debug)]
pub struct LineError {
    pub line: usize,
    pub message: String,
}

impl Quantity {
    pub fn reads(&self, axis: &str) -> bool {
        matches!(&self.written, WrittenQuantity::Expression(text) if Tokens::new(text).words().any(|word| word == axis))
    }

    fn error(&self, why: String) -> LineError {
        let written = match &self.written {
            WrittenQuantity::Number(number) => number.as_f64().to_string(),
            WrittenQuantity::Expression(text) => text.clone(),
        };
        LineError { line: self.line, message: format!("`{written}` {why}") }
    }

    fn value(&self, axes: &Defines) -> Result<Value, LineError> {
        match &self.written {
            WrittenQuantity::Number(Number::Integer(number)) => Ok(Value::literal(*number)),
            WrittenQuantity::Number(Number::Float(number)) => {
                Ok(Value::float(Scalar::Double, *number))
            }
            WrittenQuantity::Expression(text) => {
                let (names, values): (Vec<&str>, Vec<i64>) =
                    axes.iter().map(|(name, value)| (name.as_str(), *value)).unzip();
                let value =
                    Formula::parse(text, &names).and_then(|formula| formula.evaluate(&values));
                value.map_err(|why| self.error(format!("cannot be computed, as {why}")))
            }
        }
    }

    pub fn size(&self, axes: &Defines) -> Result<usize, LineError> {
        let value = self.value(axes)?;
        let whole = value
            .exact_number()
            .filter(|number| number.fract() == 0.0)
            .map(|number| number as i128);
        match value.exact_integer().or(whole) {
            Some(size @ 1..=MAX_SIZE) => Ok(size as usize),
            Some(size) => Err(self.error(format!("is {size}, and a size lies between 1 and 2^40"))),
            None => Err(self.error("is no whole number, as a size must be".into())),
        }
    }

    pub fn whole(&self, axes: &Defines) -> Result<i64, LineError> {
        let whole = self.value(axes)?.exact_integer().and_then(|number| number.try_into().ok());
        whole.ok_or_else(|| self.error("is no whole number".into()))
    }

    pub fn number(&self, axes: &Defines) -> Result<Number, LineError> {
        self.whole(axes)
            .map(Number::Integer)
            .or_else(|_| Ok(Number::Float(self.value(axes)?.central_number().unwrap_or(f64::NAN))))
    }

    pub fn amount(&self, axes: &Defines) -> Result<f64, LineError> {
        let amount =
            self.value(axes)?.central_number().filter(|amount| amount.is_normal() && *amount > 0.0);
        amount
            .ok_or_else(|| self.error("is no positive number, as an amount of work must be".into()))
    }

    pub fn bits(&self, ty: Scalar, axes: &Defines) -> Result<u64, LineError> {
        let value = self.value(axes)?;
        let bits = if ty.is_float() {
            value
                .central_number()
                .filter(|number| !number.is_finite() || ty.round(*number).is_finite())
                .map(|number| ty.encode(number))
        } else {
            value.exact_integer().filter(|number| ty.holds(*number)).map(|number| number as u64)
        };
        bits.ok_or_else(|| self.error(format!("does not fit the type {}", ty.name())))
    }
}
