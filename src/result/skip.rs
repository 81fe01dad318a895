//! Deserialises a result without its points, in one pass and into the usual types.

use super::benchmark::BenchmarkResult;
use super::file::ResultFile;
use serde::de::value::{MapAccessDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::marker::PhantomData;

/// A result in which every benchmark's `points` is left empty.
pub struct WithoutPoints(pub ResultFile);

impl<'de> Deserialize<'de> for WithoutPoints {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (result, rows): (ResultFile, Option<Vec<RowWithoutPoints>>) =
            deserializer.deserialize_map(SplitOff::key("benchmarks"))?;
        let benchmarks = rows.into_iter().flatten().map(|row| row.0).collect();
        Ok(Self(ResultFile { benchmarks, ..result }))
    }
}

struct RowWithoutPoints(BenchmarkResult);

impl<'de> Deserialize<'de> for RowWithoutPoints {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (row, _): (_, Option<IgnoredAny>) =
            deserializer.deserialize_map(SplitOff::key("points"))?;
        Ok(Self(row))
    }
}

/// Reads an object as a `Struct`, except for the array under one key. That array is read as an
/// `Array` and returned separately, and the struct gets an empty one in its place.
struct SplitOff<Struct, Array> {
    key: &'static str,
    output: PhantomData<(Struct, Array)>,
}

impl<Struct, Array> SplitOff<Struct, Array> {
    fn key(key: &'static str) -> Self {
        Self { key, output: PhantomData }
    }
}

impl<'de, Struct: Deserialize<'de>, Array: Deserialize<'de>> Visitor<'de>
    for SplitOff<Struct, Array>
{
    type Value = (Struct, Option<Array>);

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Self::Value, M::Error> {
        let mut members = Members { map, key: self.key, is_at_key: false, array: None };
        let rest = Struct::deserialize(MapAccessDeserializer::new(&mut members))?;
        Ok((rest, members.array))
    }
}

/// The members of an object, as `SplitOff` shows them to the struct.
struct Members<M, Array> {
    map: M,
    key: &'static str,
    is_at_key: bool,
    array: Option<Array>,
}

impl<'de, M: MapAccess<'de>, Array: Deserialize<'de>> MapAccess<'de> for Members<M, Array> {
    type Error = M::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, M::Error> {
        let Some(key) = self.map.next_key::<String>()? else { return Ok(None) };
        self.is_at_key = key == self.key;
        seed.deserialize(key.into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, M::Error> {
        if !self.is_at_key {
            return self.map.next_value_seed(seed);
        }
        self.array = Some(self.map.next_value()?);
        seed.deserialize(SeqDeserializer::new(std::iter::empty::<()>()))
    }
}
