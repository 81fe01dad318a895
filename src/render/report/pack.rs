//! Keeps the page's data small. `page/data.js` unpacks it.

use serde::Serialize;
use serde_json::{Value, json};
use std::collections::HashMap;

/// Of a figure: one more than the page shows, for the files that it saves.
pub const DIGITS: usize = 5;

/// Values that many rows have in common. Each is stored once, and the rows hold its index.
#[derive(Default)]
pub struct SharedValues {
    values: Vec<Value>,
    indices: HashMap<String, usize>,
}

impl SharedValues {
    pub fn index(&mut self, value: impl Serialize) -> usize {
        let value = json!(value);
        *self.indices.entry(value.to_string()).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        })
    }

    pub fn optional(&mut self, value: Option<impl Serialize>) -> Option<usize> {
        value.map(|value| self.index(value))
    }

    pub fn into_values(self) -> Vec<Value> {
        self.values
    }
}

/// To this many significant digits, and with no `.0` if that leaves a whole number.
pub fn rounded(value: f64, digits: usize) -> Value {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded.fract() == 0.0 && rounded.abs() < 1e15 {
        json!(rounded as i64)
    } else {
        json!(rounded)
    }
}

/// Removes, at any depth, the keys that hold null, false or nothing.
pub fn without_blanks(value: Value) -> Value {
    let is_blank = |value: &Value| match value {
        Value::Null | Value::Bool(false) => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    };
    match value {
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        Value::Object(members) => {
            let members = members.into_iter().map(|(key, value)| (key, without_blanks(value)));
            Value::Object(members.filter(|(_, value)| !is_blank(value)).collect())
        }
        other => other,
    }
}
