//! A first suite for the kernels of a file, from what the compiler says of them, for its user to complete.

use crate::build::{BuildError, Diagnostic, Pool, PoolSettings};
use crate::device::{KernelParameter, Passing, Signature, TypeMeaning};
use crate::hardware::Target;
use crate::kernel::{SOURCE_FILE, kernel_program};
use crate::lang::{Outline, Scalar};
use crate::suite::KernelFile;
use crate::worker::Listed;
use anyhow::{Result, bail, ensure};
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// A suite has room for about this many such benchmarks.
const MAX_KERNELS: usize = 256;
const MAX_SUITE_BYTES: usize = 900 << 10;
/// The words by which an argument is probably a width, a height, a depth or a count of elements.
const SIZE_WORDS: [&[&str]; 4] = [
    &["width", "w", "wd", "cols", "columns", "nx", "stride", "pitch"],
    &["height", "h", "ht", "rows", "ny"],
    &["depth", "nz"],
    &["n", "size", "count", "length", "len", "num"],
];

/// The suite names the file by `path`, and so belongs in the current folder. `limit` is that of the build.
pub fn starter_suite(
    path: &str,
    options: &str,
    device: &Listed,
    limit: Duration,
    is_verbose: bool,
) -> Result<String> {
    let file = KernelFile::alone(path, options)?;
    let kernels = signatures(&file, options, device, limit, is_verbose)?;
    let outline = Outline::new(&file.with_headers);
    let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
    let mut suite = format!("name = {}\n", quoted(&as_name(&stem)));
    suite.extend((!options.is_empty()).then(|| format!("options = {}\n", quoted(options))));
    suite += "\n# Every size and value is a guess. Check them, since a kernel may write past a buffer that is too short.\n";
    let (mut names, mut reasons) = (HashSet::new(), Vec::new());
    for (index, kernel) in kernels.iter().enumerate() {
        if index == MAX_KERNELS || suite.len() > MAX_SUITE_BYTES {
            say!(
                "note: the file has {} kernels, and the suite has only the first {index}",
                kernels.len()
            );
            break;
        }
        // Kernels' names may differ only in their case.
        let mut name = as_name(&kernel.name);
        while !names.insert(name.clone()) {
            name.push('_');
        }
        suite += &benchmark(&name, path, kernel, &outline).unwrap_or_else(|why| {
            reasons.push(format!("`{}` is left out, since {why}", kernel.name));
            format!("\n# {}.\n", reasons[reasons.len() - 1].replace(char::is_control, " "))
        });
    }
    ensure!(
        reasons.len() < kernels.len(),
        "{path} has no kernel that gpubench can launch: {}",
        reasons[0]
    );
    Ok(suite)
}

fn signatures(
    file: &KernelFile,
    options: &str,
    device: &Listed,
    limit: Duration,
    is_verbose: bool,
) -> Result<Vec<Signature>> {
    let (name, target) = (&file.source.name, Target::new(&device.reported, None));
    ensure!(
        target.describes_arguments(),
        "the driver of device {} is older than OpenCL 1.2, and cannot list a kernel's arguments; choose another with --device, or write the suite by hand",
        device.number
    );
    let pool = Pool::new(PoolSettings::new(&device.address, &device.reported, limit, is_verbose));
    let kernels = match pool.get(&Arc::new(kernel_program(file, "", options, &target))) {
        Ok(binary) => binary.signatures.clone(),
        Err(BuildError::Refused(log)) => {
            let Diagnostic { line, message } = Diagnostic::new(&log, SOURCE_FILE);
            let message = format!(
                "{name} does not compile: {message}; --options can give it macros and folders of headers"
            );
            bail!(
                "{}",
                line.map_or(message.clone(), |line| file
                    .source
                    .mistake_at_line(line, &message)
                    .to_string())
            )
        }
        Err(error @ BuildError::TimedOut { .. }) => {
            bail!("{name} was not built: {error}; raise --timeout to allow it")
        }
        Err(error) => bail!("{name} was not built: {error}"),
    };
    ensure!(
        !kernels.is_empty(),
        "{name} has no kernel; if a macro must be set for it to have one, give that with --options"
    );
    Ok(kernels)
}

fn quoted(text: &str) -> toml::Value {
    text.into()
}

fn as_name(text: &str) -> String {
    text.to_ascii_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// An index into `SIZE_WORDS`, for an integer with a name such as `in_width`.
fn size_kind(parameter: &KernelParameter) -> Option<usize> {
    let is_integer = matches!(parameter.meaning, TypeMeaning::Element(ty) if !ty.scalar.is_float() && ty.scalar.bits() >= 32 && ty.lanes == 1);
    let name = parameter.name.to_lowercase();
    let fits = |words: &&[&str]| {
        name.ends_with(words[0]) && words[0].len() > 1
            || words.contains(&name.as_str())
            || name.starts_with("num") && words.contains(&"num")
    };
    SIZE_WORDS.iter().position(fits).filter(|_| is_integer && parameter.passing == Passing::Value)
}

/// The axes of a kernel's problem.
struct Shape {
    /// Each with its size.
    axes: Vec<(String, u32)>,
    /// How many of them the launch has.
    dimensions: usize,
}

impl Shape {
    fn new(parameters: &[KernelParameter], dimensions: usize, outline: &Outline<'_>) -> Self {
        let by_arguments = parameters.iter().filter_map(|parameter| match parameter.meaning {
            TypeMeaning::Image { dimensions } => Some(dimensions),
            _ => size_kind(parameter).filter(|kind| *kind < 3).map(|kind| kind + 1),
        });
        let axes: &[(&str, u32)] = match by_arguments.fold(dimensions, usize::max) {
            1 if parameters
                .iter()
                .any(|parameter| matches!(parameter.meaning, TypeMeaning::Image { .. })) =>
            {
                &[("N", 4096)]
            }
            1 => &[("N", 1 << 20)],
            2 => &[("W", 1024), ("H", 1024)],
            _ => &[("W", 128), ("H", 128), ("D", 64)],
        };
        // An axis is a macro too, and must not take the place of a word in the source.
        let unused = |name: &str| {
            (0..)
                .map(|count| name.to_owned() + &"_".repeat(count))
                .find(|own| !outline.mentions(own))
        };
        Self {
            axes: axes
                .iter()
                .map(|(name, size)| (unused(name).expect("a source has an end"), *size))
                .collect(),
            dimensions,
        }
    }

    fn sizes(&self, count: usize) -> String {
        format!(
            "[{}]",
            Vec::from_iter(self.axes[..count].iter().map(|(name, _)| format!("\"{name}\"")))
                .join(", ")
        )
    }

    fn elements(&self) -> String {
        Vec::from_iter(self.axes.iter().map(|(name, _)| name.as_str())).join(" * ")
    }

    /// A kernel in several dimensions that has only an `n` probably works on a square.
    fn value_of(&self, kind: usize) -> String {
        match self.axes.get(kind) {
            Some((name, _)) => name.clone(),
            None if self.dimensions > 1 => self.axes[0].0.clone(),
            None => self.elements(),
        }
    }
}

fn benchmark(
    name: &str,
    path: &str,
    kernel: &Signature,
    outline: &Outline<'_>,
) -> Result<String, String> {
    let parameters = kernel.parameters.as_ref().ok_or("the driver does not tell its arguments")?;
    let required = kernel
        .required_group
        .map_or(0, |sizes| sizes.iter().rposition(|size| *size > 1).map_or(1, |last| last + 1));
    let shape = Shape::new(parameters, outline.dimensions(&kernel.name).max(required), outline);
    let code = outline.reached_from(&kernel.name);
    let line = |parameter: &KernelParameter| {
        Ok(format!(
            "    {{ name = {}, {} }},\n",
            quoted(&parameter.name),
            keys(parameter, &shape, &code)?
        ))
    };
    let arguments = parameters.iter().map(line).collect::<Result<String, String>>()?;
    let problem =
        Vec::from_iter(shape.axes.iter().map(|(name, size)| format!("{name} = [{size}]")))
            .join(", ");
    let local = match kernel.required_group {
        Some(sizes) => format!("local = {:?}", &sizes[..shape.dimensions]),
        None => format!(
            "# local = [\"block\"{}]\n# defines = {{ block = [32, 64, 128] }}   # values to tune, for sizes and macros",
            ", 1".repeat(shape.dimensions - 1)
        ),
    };
    let (global, elements) = (shape.sizes(shape.dimensions), shape.elements());
    Ok(format!(
        "\n[[benchmark]]\nname = {}\nsource = {}\nkernel = {}\nproblem = {{ {problem} }}\nglobal = {global}\n{local}\narguments = [\n{arguments}]\n\
         # work = {{ ops = \"{elements}\", bytes = \"8 * {elements}\" }}   # of one launch, for rates\n\
         # reference_kernel = {{ source = \"plain.cl\" }}   # or `expected`; with neither, it is unverified\n",
        quoted(name),
        quoted(path),
        quoted(&kernel.name)
    ))
}

/// `code` is all that the kernel reaches.
fn keys(parameter: &KernelParameter, shape: &Shape, code: &[&[&str]]) -> Result<String, String> {
    let elements = shape.elements();
    let output = if parameter.is_constant { "" } else { ", output = true" };
    Ok(match (parameter.meaning, parameter.passing) {
        (TypeMeaning::Sampler, _) => {
            "sampler = { filter = \"nearest\", addressing = \"clamp_to_edge\" }".into()
        }
        (TypeMeaning::Image { dimensions }, _) => {
            let is_used_by = |suffix: &str| {
                let mut calls = code.iter().flat_map(|body| body.windows(3));
                calls.any(|call| call[0].ends_with(suffix) && call[2] == parameter.name)
            };
            let texel = if is_used_by("_imageui") {
                "uint4"
            } else if is_used_by("_imagei") {
                "int4"
            } else {
                "float4"
            };
            format!("image = \"{texel}\", size = {}{output}", shape.sizes(dimensions))
        }
        (TypeMeaning::Element(ty), Passing::Value) => match size_kind(parameter) {
            Some(kind) => format!("type = \"{ty}\", value = \"{}\"", shape.value_of(kind)),
            None => format!("type = \"{ty}\", value = 1"),
        },
        (TypeMeaning::Element(ty), Passing::Local) => format!("local = \"{ty}\", elements = 1024"),
        (TypeMeaning::Element(ty), Passing::Buffer) => {
            // An integer may well be an index into another buffer.
            let is_index =
                matches!(ty.scalar, Scalar::Int | Scalar::Uint | Scalar::Long | Scalar::Ulong);
            let contents = if is_index {
                format!("range = [0, \"{elements} - 1\"]")
            } else {
                "fill = \"random\"".into()
            };
            format!("buffer = \"{ty}\", elements = \"{elements}\", {contents}{output}")
        }
        (TypeMeaning::Struct { bytes }, Passing::Value) => {
            format!("fields = [{{ type = \"uchar\", count = {bytes}, value = 0 }}]")
        }
        (TypeMeaning::Struct { bytes: ..=64 } | TypeMeaning::Void, Passing::Buffer) => {
            format!("buffer = \"uchar\", elements = \"64 * {elements}\", fill = \"zero\"{output}")
        }
        (TypeMeaning::Struct { bytes }, Passing::Buffer) => {
            format!("buffer = \"uchar\", elements = \"{bytes} * 1024\", fill = \"zero\"{output}")
        }
        (TypeMeaning::Struct { .. } | TypeMeaning::Void, Passing::Local) => {
            "local_bytes = 4096".into()
        }
        _ => {
            return Err(format!(
                "gpubench cannot pass `{}`, of the type {}",
                parameter.name, parameter.type_name
            ));
        }
    })
}
