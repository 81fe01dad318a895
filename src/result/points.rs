//! A row's points. They are nearly all of a file, so they are parsed only when a command needs them.

use super::point::Point;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use std::sync::Arc;

/// Clones share the points.
#[derive(Clone, Debug, Default)]
pub struct Points {
    parsed: Arc<[Point]>,
    /// Their text in the file, until the reader has parsed it or dropped it.
    text: Option<Box<RawValue>>,
}

impl Points {
    pub(super) fn parse(&self) -> serde_json::Result<Self> {
        let Some(text) = &self.text else { return Ok(self.clone()) };
        let mut points: Vec<Point> = serde_json::from_str(text.get())?;
        points.iter_mut().for_each(Point::drop_zeros);
        Ok(points.into())
    }
}

impl std::ops::Deref for Points {
    type Target = [Point];

    fn deref(&self) -> &[Point] {
        &self.parsed
    }
}

impl PartialEq for Points {
    fn eq(&self, other: &Self) -> bool {
        self.parsed == other.parsed
    }
}

impl From<Vec<Point>> for Points {
    fn from(points: Vec<Point>) -> Self {
        Self { parsed: points.into(), text: None }
    }
}

impl FromIterator<Point> for Points {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        Vec::from_iter(points).into()
    }
}

impl Serialize for Points {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parsed.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Points {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { parsed: Arc::default(), text: Some(Deserialize::deserialize(deserializer)?) })
    }
}
