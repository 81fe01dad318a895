//! The formats of images, and the settings of samplers.

use super::element::ElementType;
use super::scalar::Scalar;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageFormat {
    pub texel: ElementType,
    /// Whether a kernel sees its integers as floats from 0 or -1 to 1.
    pub is_normalized: bool,
    pub order: Option<ChannelOrder>,
}

/// An order of four bytes other than red, green, blue and alpha.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChannelOrder {
    Bgra,
    Srgba,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SamplerSettings {
    pub filter: Filter,
    pub addressing: Addressing,
    /// Whether coordinates run from 0 to 1.
    pub normalized: bool,
}

/// The numbers here and below are those of `cl.h`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    #[default]
    Nearest = 0x1140,
    Linear,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Addressing {
    None = 0x1130,
    #[default]
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

impl ImageFormat {
    pub fn plain(texel: ElementType) -> Self {
        Self { texel, is_normalized: false, order: None }
    }

    /// OpenCL's channel order and channel type, or why it has no such format.
    pub fn codes(self) -> Result<[u32; 2], &'static str> {
        use Scalar::{Char, Float, Half, Int, Short, Uchar, Uint, Ushort};
        let order = match (self.order, self.texel.lanes) {
            (None, 1) => 0x10b0,
            (None, 2) => 0x10b2,
            (None, 4) => 0x10b5,
            (None, _) => return Err("a texel has one, two or four channels"),
            (Some(order), 4) if self.is_normalized && self.texel.scalar == Uchar => {
                if order == ChannelOrder::Bgra { 0x10b6 } else { 0x10c1 }
            }
            (Some(_), _) => return Err("`order` belongs to a normalized image of uchar4"),
        };
        let (types, first, complaint): (&[Scalar], u32, _) = if self.is_normalized {
            (
                &[Char, Short, Uchar, Ushort],
                0x10d0,
                "only integers of 8 or 16 bits can be normalized",
            )
        } else {
            (
                &[Char, Short, Int, Uchar, Ushort, Uint, Half, Float],
                0x10d7,
                "a channel has at most 32 bits",
            )
        };
        let place = types.iter().position(|ty| *ty == self.texel.scalar).ok_or(complaint)?;
        Ok([order, first + place as u32])
    }
}

impl std::fmt::Display for ImageFormat {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let order = self
            .order
            .map_or(String::new(), |order| format!(" in the order {order:?}").to_lowercase());
        write!(
            formatter,
            "{}{}{order}",
            if self.is_normalized { "normalized " } else { "" },
            self.texel
        )
    }
}
