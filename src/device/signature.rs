//! What the compiler says about a program's kernels and their arguments.

use super::interface::{Device, Program};
use super::source::Source;
use crate::lang::{ElementType, Scalar};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::IntoEnumIterator;

/// With this option, from OpenCL 1.2 on, a driver keeps the names and types of a program's arguments.
pub const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub required_group: Option<[usize; 3]>,
    /// `None` if the driver does not tell.
    pub parameters: Option<Vec<KernelParameter>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelParameter {
    pub name: String,
    pub passing: Passing,
    /// As the source calls it, with no qualifier and no `*`.
    pub type_name: String,
    pub meaning: TypeMeaning,
    /// Whether the kernel cannot write to it.
    pub is_constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Passing {
    Value,
    Buffer,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TypeMeaning {
    Element(ElementType),
    Image {
        dimensions: usize,
    },
    Sampler,
    /// Any other type that has a size, such as a union or an enum too.
    Struct {
        bytes: usize,
    },
    Void,
    /// An array of images, a pipe or the like.
    Opaque,
    Unknown,
}

impl TypeMeaning {
    /// As far as its name tells.
    pub fn of(type_name: &str) -> Self {
        match type_name {
            "image1d_t" => Self::Image { dimensions: 1 },
            "image2d_t" => Self::Image { dimensions: 2 },
            "image3d_t" => Self::Image { dimensions: 3 },
            "sampler_t" => Self::Sampler,
            "void" => Self::Void,
            "queue_t" => Self::Opaque,
            _ if ["image1d_", "image2d_"].iter().any(|start| type_name.starts_with(start)) => {
                Self::Opaque
            }
            _ => type_name.parse().map_or(Self::Unknown, Self::Element),
        }
    }
}

/// Empty unless the source was built with `ARGUMENT_INFO`. `program` must have been built from it in this process.
pub fn signatures(device: &dyn Device, source: &Source, program: &dyn Program) -> Vec<Signature> {
    if !source.options.contains(ARGUMENT_INFO) {
        return Vec::new();
    }
    let describe = |name: String| {
        let kernel = program.kernel(&name).ok()?;
        Some(Signature {
            required_group: kernel.limits().required_group,
            parameters: kernel.parameters(),
            name,
        })
    };
    let mut all = Vec::from_iter(program.kernel_names().into_iter().filter_map(describe));
    let mut unknown: BTreeMap<String, Vec<&mut TypeMeaning>> = BTreeMap::new();
    for parameter in all.iter_mut().flat_map(|signature| signature.parameters.iter_mut().flatten())
    {
        if parameter.meaning == TypeMeaning::Unknown {
            unknown.entry(parameter.type_name.clone()).or_default().push(&mut parameter.meaning);
        }
    }
    if !unknown.is_empty() {
        let meanings = ask_about_types(device, source, &Vec::from_iter(unknown.keys()));
        for (places, meaning) in unknown.into_values().zip(meanings.into_iter().flatten()) {
            places.into_iter().for_each(|place| *place = meaning);
        }
    }
    all
}

/// A driver gives only the name of a `typedef` or a struct. So the source is built once more, with kernels whose required
/// sizes of group spell out each type's size and identity. Those sizes can be read with no launch.
fn ask_about_types(
    device: &dyn Device,
    source: &Source,
    names: &[&String],
) -> Option<Vec<TypeMeaning>> {
    /// Each kernel tells eight bits, in a group of at most 8 x 8 x 4. The lowest eight are the identity.
    const KERNELS: usize = 4;
    let with_lanes =
        |scalar: Scalar| [1, 2, 3, 4, 8, 16].map(|lanes| ElementType { scalar, lanes });
    let elements = Vec::from_iter(Scalar::iter().flat_map(with_lanes));
    let mut text = format!("{}\n", source.text);
    for (macro_name, extension) in [("GB_half", "cl_khr_fp16"), ("GB_double", "cl_khr_fp64")] {
        text += &format!(
            "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#define {macro_name}(a, b) __builtin_types_compatible_p(a, b)\n\
             #else\n#define {macro_name}(a, b) 0\n#endif\n"
        );
    }
    for (index, name) in names.iter().enumerate() {
        let term = |(ty, number): (&ElementType, usize)| match ty.scalar {
            Scalar::Half | Scalar::Double if *ty != Scalar::Half.into() => {
                format!(" + {number} * GB_{}({name}, {ty})", ty.scalar.name())
            }
            _ => format!(" + {number} * __builtin_types_compatible_p({name}, {ty})"),
        };
        text += &format!(
            "enum {{ gb_type{index} = 256 * sizeof({name}){} }};\n",
            String::from_iter(elements.iter().zip(1..).map(term))
        );
        for part in 0..KERNELS {
            let digit = |shift: usize, mask: usize| {
                format!("1 + (gb_type{index} >> {} & {mask})", 8 * part + shift)
            };
            text += &format!(
                "__kernel __attribute__((reqd_work_group_size({}, {}, {}))) void gb_type{index}_{part}(int gb_unused) {{}}\n",
                digit(0, 7),
                digit(3, 7),
                digit(6, 3)
            );
        }
    }
    let program = device.build(&Source { text, ..source.clone() }).ok()?;
    let meaning =
        |index: usize| {
            let byte = |part: usize| {
                let [low, middle, high] = program
                    .kernel(&format!("gb_type{index}_{part}"))
                    .ok()?
                    .limits()
                    .required_group?
                    .map(|size| size - 1);
                Some((low | middle << 3 | high << 6) << (8 * part))
            };
            let number: usize = (0..KERNELS).map(byte).sum::<Option<_>>()?;
            let element = (number % 256).checked_sub(1).and_then(|place| elements.get(place));
            Some(element.map_or(TypeMeaning::Struct { bytes: number / 256 }, |ty| {
                TypeMeaning::Element(*ty)
            }))
        };
    (0..names.len()).map(meaning).collect()
}
