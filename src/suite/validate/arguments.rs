//! Validates the arguments of a user's kernel, by themselves and against its signature.

use super::keys::KernelKeys;
use super::text::SuiteText;
use crate::input::{Mistake, Spanned};
use crate::lang::{ElementType, KernelParameter, Passing, Scalar, Tokens};
use crate::suite::file::ArgumentTable;
use crate::suite::folder::SuiteFolder;
use crate::suite::kernel::Fill;
use crate::suite::kernel::{
    Argument, ArgumentKind, BufferArgument, Contents, ExpectedOutput, NpyFile, Quantity,
    WrittenQuantity,
};
use crate::suite::{Number, SEED};
use std::collections::HashSet;

pub fn validate(
    text: &SuiteText,
    keys: &KernelKeys<'_>,
    folder: &SuiteFolder,
) -> Result<Vec<Argument>, Mistake> {
    let (mut arguments, mut names) = (Vec::new(), HashSet::new());
    if keys.arguments.is_none() {
        arguments =
            default_arguments(keys.ty.unwrap_or(Scalar::Uint), text.line_of(keys.kernel_name));
    }
    for table in keys.arguments.into_iter().flat_map(Spanned::get_ref) {
        let name = table.name.get_ref();
        text.require(
            names.insert(name),
            &table.name,
            &format!("two arguments are named `{name}`"),
        )?;
        let kind = kind(text, table, keys.has_loop(), folder)
            .map_err(|message| text.mistake(&table.name, message))?;
        arguments.push(Argument { name: name.clone(), line: text.line_of(&table.name), kind });
    }
    if let Some(statements) = keys.expected {
        let (assigned, mut is_used) = (Tokens::new(statements.get_ref()).assigned_objects(), false);
        for Argument { name, kind, .. } in &mut arguments {
            if let ArgumentKind::Buffer(buffer) = kind
                && assigned.contains(&name.as_str())
            {
                text.require(
                    buffer.expected.is_none(),
                    statements,
                    &format!("`{name}` has an `expected` of its own"),
                )?;
                (buffer.is_output, buffer.expected) =
                    (true, Some(ExpectedOutput::Statements(text.snippet(statements))));
                is_used = true;
            }
        }
        let message = "`expected` holds statements that assign to a buffer, such as `out = 2 * in[id];`. \
                       A .npy file belongs under the buffer's own `expected`";
        text.require(is_used, statements, message)?;
    }
    Ok(arguments)
}

/// Those of `kernel void own(global T *out, uint iterations, uint seed)`.
fn default_arguments(out_type: Scalar, line: usize) -> Vec<Argument> {
    let out = BufferArgument {
        ty: out_type.into(),
        elements: None,
        contents: Contents::Filled(Fill::Zero, None),
        is_output: false,
        expected: None,
        is_constant: false,
    };
    let kinds = [
        ("out", ArgumentKind::Buffer(out)),
        ("iterations", ArgumentKind::Iterations),
        ("seed", seed(line)),
    ];
    kinds.map(|(name, kind)| Argument { name: name.into(), line, kind }).into()
}

fn seed(line: usize) -> ArgumentKind {
    let written = WrittenQuantity::Number(Number::Integer(SEED.into()));
    ArgumentKind::Value(Scalar::Uint.into(), vec![Quantity { written, line }])
}

fn kind(
    text: &SuiteText,
    table: &ArgumentTable,
    has_loop: bool,
    folder: &SuiteFolder,
) -> Result<ArgumentKind, String> {
    let line = text.line_of(&table.name);
    let quantity = |written: &WrittenQuantity| Quantity { written: written.clone(), line };
    if table.buffer.is_none() && table.has_buffer_keys() {
        return Err("`fill`, `range`, `file`, `output` and `expected` belong to a `buffer`".into());
    }
    if table.is_only("iterations") {
        return Ok(ArgumentKind::Iterations);
    }
    if table.is_only("seed") {
        return Ok(seed(line));
    }
    if has_loop && table.expected.as_ref().is_some_and(|expected| is_npy(expected.get_ref())) {
        return Err("a timed loop's output depends on its iterations, so no file can give it; write `expected` as statements".into());
    }
    match (table.buffer, table.ty, &table.value, table.local, &table.local_bytes, &table.elements) {
        (Some(ty), None, None, None, None, elements) => {
            buffer(text, table, ty, elements.as_ref().map(quantity), folder).map(ArgumentKind::Buffer)
        }
        (None, Some(ty), Some(value), None, None, None) if [1, ty.lanes].contains(&value.all().len()) => {
            Ok(ArgumentKind::Value(ty, value.all().iter().map(quantity).collect()))
        }
        (None, Some(ty), Some(_), None, None, None) => Err(format!("the value of a {ty} is one number, or one for each lane")),
        (None, None, None, Some(ty), None, Some(elements)) => Ok(ArgumentKind::Local { elements: quantity(elements), element_bytes: ty.bytes() }),
        (None, None, None, None, Some(bytes), None) => Ok(ArgumentKind::Local { elements: quantity(bytes), element_bytes: 1 }),
        _ => Err("an argument is `iterations`, `seed`, a `buffer`, a `type` with a `value`, a `local` type with `elements`, or `local_bytes`".into()),
    }
}

fn is_npy(name: &str) -> bool {
    name.to_lowercase().ends_with(".npy")
}

fn buffer(
    text: &SuiteText,
    table: &ArgumentTable,
    ty: ElementType,
    elements: Option<Quantity>,
    folder: &SuiteFolder,
) -> Result<BufferArgument, String> {
    let open = |name: &str| {
        NpyFile::open(name, folder.path_of(name), ty).map_err(|error| format!("{error:#}"))
    };
    let contents = match (&table.file, table.fill.unwrap_or(Fill::Random), table.range) {
        (Some(name), _, None) if table.fill.is_none() => Contents::File(open(name)?),
        (Some(_), ..) => return Err("a buffer with a `file` takes no `fill` and no `range`".into()),
        (None, fill, None) => Contents::Filled(fill, None),
        (None, Fill::Random, Some([low, high]))
            if low.as_f64() <= high.as_f64() && low.fits(ty.scalar) && high.fits(ty.scalar) =>
        {
            Contents::Filled(Fill::Random, Some([low, high]))
        }
        _ => {
            return Err(format!(
                "a range is [least, greatest] of type {}, for random contents",
                ty.scalar.name()
            ));
        }
    };
    let expected = match &table.expected {
        Some(name) if is_npy(name.get_ref()) => Some(ExpectedOutput::File(open(name.get_ref())?)),
        Some(statements)
            if Tokens::new(statements.get_ref())
                .assigned_objects()
                .contains(&&**table.name.get_ref()) =>
        {
            Some(ExpectedOutput::Statements(text.snippet(statements)))
        }
        Some(_) => {
            return Err(format!(
                "`expected` is a .npy file, or statements that assign to `{}`",
                table.name.get_ref()
            ));
        }
        None => None,
    };
    if table.output == Some(false) && expected.is_some() {
        return Err("a buffer with `expected` is an output".into());
    }
    Ok(BufferArgument {
        ty,
        elements,
        contents,
        is_output: table.output.unwrap_or(expected.is_some()),
        expected,
        is_constant: false,
    })
}

/// Gives, for each argument, whether the kernel only reads it.
pub fn match_signature(
    text: &SuiteText,
    tables: &Spanned<Vec<ArgumentTable>>,
    kernel: &Spanned<String>,
    arguments: &[Argument],
    parameters: &[KernelParameter],
) -> Result<Vec<bool>, Mistake> {
    let kernel = kernel.get_ref();
    if arguments.len() != parameters.len() {
        let names = Vec::from_iter(parameters.iter().map(|parameter| &*parameter.name)).join(", ");
        let message = format!(
            "`{kernel}` takes {} arguments ({names}), but is given {}",
            parameters.len(),
            arguments.len()
        );
        return Err(text.file.mistake_at_line(text.line_of(tables), message));
    }
    for ((table, argument), parameter) in tables.get_ref().iter().zip(arguments).zip(parameters) {
        let is_out_of_order = argument.name != parameter.name
            && parameters.iter().any(|other| other.name == argument.name);
        let message =
            format!("here `{kernel}` takes `{}`; list the arguments in its order", parameter.name);
        text.require(!is_out_of_order, &table.name, &message)?;
        let (passing, ty) = match &argument.kind {
            ArgumentKind::Iterations => (Passing::Value, Some(Scalar::Uint.into())),
            ArgumentKind::Value(ty, _) => (Passing::Value, Some(*ty)),
            ArgumentKind::Buffer(buffer) => (Passing::Buffer, Some(buffer.ty)),
            ArgumentKind::Local { .. } => (Passing::Local, table.local),
        };
        let key = match parameter.passing {
            Passing::Value | Passing::Hidden => "type",
            Passing::Buffer => "buffer",
            Passing::Local => "local",
        };
        let ty_name = parameter.ty.map_or(parameter.type_name.clone(), |ty| ty.to_string());
        let message = format!(
            "here `{kernel}` takes `{}`, which needs `{key} = \"{ty_name}\"`",
            parameter.name
        );
        let is_same_type = ty.zip(parameter.ty).is_none_or(|(given, taken)| given == taken);
        text.require(
            [passing, Passing::Hidden].contains(&parameter.passing) && is_same_type,
            &table.name,
            &message,
        )?;
        let is_opaque =
            parameter.type_name.starts_with("image") || parameter.type_name == "sampler_t";
        text.require(!is_opaque, &table.name, "gpubench cannot pass images or samplers")?;
        let is_output = matches!(&argument.kind, ArgumentKind::Buffer(buffer) if buffer.is_output);
        let message = format!(
            "this is an output, but `{kernel}` cannot write to `{}`; check the order",
            parameter.name
        );
        text.require(!(is_output && parameter.is_constant), &table.name, &message)?;
    }
    Ok(parameters.iter().map(|parameter| parameter.is_constant).collect())
}

pub fn mark_constant(arguments: &mut [Argument], constant: &[bool]) {
    for (argument, is_constant) in arguments.iter_mut().zip(constant) {
        if let ArgumentKind::Buffer(buffer) = &mut argument.kind {
            buffer.is_constant = *is_constant;
        }
    }
}
