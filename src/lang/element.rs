//! The type of a buffer's element or of an argument, and a buffer on the host.

use super::scalar::Scalar;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A scalar type such as `float`, or a vector type such as `float4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct ElementType {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl ElementType {
    /// A vector of three takes the room of four.
    pub fn stored_lanes(self) -> usize {
        self.lanes.next_power_of_two()
    }

    pub fn bytes(self) -> usize {
        self.scalar.bytes() * self.stored_lanes()
    }

    /// One value, from the bits of each lane.
    pub fn to_bytes(self, lanes: &[u64]) -> Vec<u8> {
        let mut bytes = Vec::from_iter(
            lanes.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(self.scalar.bytes())),
        );
        bytes.resize(self.bytes(), 0);
        bytes
    }

    pub fn as_scalar(self) -> Option<Scalar> {
        (self.lanes == 1).then_some(self.scalar)
    }
}

impl From<Scalar> for ElementType {
    fn from(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }
}

impl std::str::FromStr for ElementType {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        match (stem.parse(), &name[stem.len()..]) {
            (Ok(scalar), digits @ ("" | "2" | "3" | "4" | "8" | "16")) => {
                Ok(Self { scalar, lanes: digits.parse().unwrap_or(1) })
            }
            _ => Err(format!(
                "`{name}` is no type; give one from `char` to `double`, or a vector such as `float4`"
            )),
        }
    }
}

impl TryFrom<String> for ElementType {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<ElementType> for String {
    fn from(ty: ElementType) -> Self {
        ty.to_string()
    }
}

impl std::fmt::Display for ElementType {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.scalar.vector_name(self.lanes as u32))
    }
}

/// A buffer's contents, laid out as on a little-endian device.
pub struct HostBuffer {
    pub ty: ElementType,
    pub bytes: Vec<u8>,
}

impl HostBuffer {
    pub fn elements(&self) -> usize {
        self.bytes.len() / self.ty.bytes()
    }

    /// `None` outside the buffer.
    pub fn bits(&self, element: usize, lane: usize) -> Option<u64> {
        let index = (element < self.elements() && lane < self.ty.lanes)
            .then(|| element * self.ty.stored_lanes() + lane)?;
        Some(scalar_bits(&self.bytes, self.ty.scalar.bytes(), index))
    }
}

/// The scalar at `index` among scalars of `size` bytes.
pub fn scalar_bits(bytes: &[u8], size: usize, index: usize) -> u64 {
    let mut word = [0; 8];
    word[..size].copy_from_slice(&bytes[index * size..][..size]);
    u64::from_le_bytes(word)
}
