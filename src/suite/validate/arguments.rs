//! Validates the arguments of a user's kernel. The worker holds them to the compiled kernel's.

use super::keys::KernelKeys;
use super::text::SuiteText;
use crate::input::{Mistake, Spanned};
use crate::lang::{Addressing, ElementType, ImageFormat, Scalar, Tokens};
use crate::suite::file::{ArgumentTable, FieldTable, ValueKeys};
use crate::suite::folder::SuiteFolder;
use crate::suite::kernel::{
    Argument, ArgumentKind, BufferArgument, Contents, DataFile, ExpectedOutput, Field, Fill, Image,
    MAX_STRUCT_BYTES, Quantity, SEED, WrittenQuantity, struct_layout,
};
use crate::suite::number::Number;
use std::collections::HashSet;

const KINDS: &str = "an argument is `iterations`, `seed`, a `buffer`, an `image`, a `sampler`, a struct's `fields`, a `type` with a `value`, \
                     a `local` type with `elements`, or `local_bytes`";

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
        let has_length = match &kind {
            ArgumentKind::Buffer(buffer) => buffer.has_own_length(),
            other => !matches!(other, ArgumentKind::Iterations),
        };
        text.require(
            has_length || keys.launches.is_empty(),
            &table.name,
            "a job's buffer needs its `elements`, or a `file`",
        )?;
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
        image: None,
    };
    let kinds = [
        ("out", ArgumentKind::Buffer(out.into())),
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
    if table.buffer.or(table.image).is_none() && table.has_buffer_keys() {
        return Err(
            "`fill`, `range`, `file`, `output` and `expected` belong to a `buffer` or an `image`"
                .into(),
        );
    }
    if table.image.is_none()
        && (table.size.is_some() || table.normalized.is_some() || table.order.is_some())
    {
        return Err("`size`, `normalized` and `order` belong to an `image`".into());
    }
    if table.is_only("iterations") {
        return Ok(ArgumentKind::Iterations);
    }
    if table.is_only("seed") {
        return Ok(seed(line));
    }
    if has_loop && table.expected.as_ref().is_some_and(|expected| names_file(expected.get_ref())) {
        return Err("a timed loop's output depends on its iterations, so no file can give it; write `expected` as statements".into());
    }
    let keys = table.value_keys();
    let is_only_memory = keys.ty.or(keys.local).is_none()
        && keys.value.is_none()
        && keys.local_bytes.is_none()
        && keys.sampler.is_none()
        && keys.fields.is_none();
    match (table.buffer, table.image, &table.size, &table.elements) {
        (None, None, ..) => value_kind(&keys, line),
        (Some(ty), None, _, elements) if is_only_memory => {
            buffer(text, table, ty, elements.as_ref().map(quantity), folder)
                .map(|buffer| ArgumentKind::Buffer(buffer.into()))
        }
        (None, Some(_), ..) if has_loop => {
            Err("a kernel with an `iterations` argument takes no image".into())
        }
        (None, Some(texel), Some(size), None)
            if is_only_memory && (1..=3).contains(&size.all().len()) =>
        {
            let format = ImageFormat {
                texel,
                is_normalized: table.normalized.unwrap_or(false),
                order: table.order,
            };
            format.codes()?;
            let image = Some(Image { format, size: size.quantities(line) });
            let texels = BufferArgument { image, ..buffer(text, table, texel, None, folder)? };
            Ok(ArgumentKind::Buffer(texels.into()))
        }
        (None, Some(_), ..) if is_only_memory => {
            Err("an image has a `size` of one to three numbers, and no `elements`".into())
        }
        _ => Err(KINDS.into()),
    }
}

/// An argument that is written in a `[[benchmark.launch]]`. It has no name.
pub fn of_a_launch(keys: &ValueKeys, line: usize) -> Result<Argument, String> {
    Ok(Argument { name: String::new(), line, kind: value_kind(keys, line)? })
}

fn value_kind(keys: &ValueKeys, line: usize) -> Result<ArgumentKind, String> {
    let quantity = |written: &WrittenQuantity| Quantity { written: written.clone(), line };
    let ValueKeys { ty, value, local, elements, local_bytes, sampler, fields, .. } = keys;
    let given = [
        ty.is_some(),
        value.is_some(),
        local.is_some(),
        elements.is_some(),
        local_bytes.is_some(),
        sampler.is_some(),
        fields.is_some(),
    ];
    let field = |FieldTable { ty, count, value, .. }: &FieldTable| {
        Field::new(*ty, count.unwrap_or(1), value.quantities(line))
    };
    match (keys, given.into_iter().filter(|is_given| *is_given).count()) {
        (ValueKeys { ty: Some(ty), value: Some(value), .. }, 2) => {
            Field::new(*ty, 1, value.quantities(line))
                .map(|own| ArgumentKind::Value(*ty, own.values))
        }
        (ValueKeys { local: Some(ty), elements: Some(elements), .. }, 2) => {
            Ok(ArgumentKind::Local { elements: quantity(elements), ty: Some(*ty) })
        }
        (ValueKeys { local_bytes: Some(bytes), .. }, 1) => {
            Ok(ArgumentKind::Local { elements: quantity(bytes), ty: None })
        }
        (ValueKeys { sampler: Some(sampler), .. }, 1)
            if !sampler.normalized
                && matches!(
                    sampler.addressing,
                    Addressing::Repeat | Addressing::MirroredRepeat
                ) =>
        {
            Err("a sampler that repeats needs `normalized = true`".into())
        }
        (ValueKeys { sampler: Some(sampler), .. }, 1) => Ok(ArgumentKind::Sampler(*sampler)),
        (ValueKeys { fields: Some(fields), .. }, 1) => {
            let fields: Vec<Field> = fields.iter().map(field).collect::<Result<_, _>>()?;
            let has_room = (1..=MAX_STRUCT_BYTES).contains(&struct_layout(&fields).1);
            has_room
                .then_some(ArgumentKind::Struct(fields))
                .ok_or(format!("a struct has from 1 to {MAX_STRUCT_BYTES} bytes"))
        }
        _ => Err(KINDS.into()),
    }
}

/// Statements always assign to something.
fn names_file(expected: &str) -> bool {
    expected.to_lowercase().ends_with(".npy") || !expected.contains(['=', ';'])
}

fn buffer(
    text: &SuiteText,
    table: &ArgumentTable,
    ty: ElementType,
    elements: Option<Quantity>,
    folder: &SuiteFolder,
) -> Result<BufferArgument, String> {
    let open = |name: &str| {
        DataFile::open(name, folder.path_of(name), ty).map_err(|error| format!("{error:#}"))
    };
    let range = table
        .range
        .clone()
        .map(|ends| ends.map(|written| Quantity { written, line: text.line_of(&table.name) }));
    let contents = match (&table.file, table.fill.unwrap_or(Fill::Random), range) {
        (Some(name), _, None) if table.fill.is_none() => Contents::File(open(name)?),
        (Some(_), ..) => return Err("a buffer with a `file` takes no `fill` and no `range`".into()),
        (None, fill, None) => Contents::Filled(fill, None),
        (None, Fill::Random, range) => Contents::Filled(Fill::Random, range),
        _ => return Err("a range is for random contents".into()),
    };
    let expected = match &table.expected {
        Some(name) if names_file(name.get_ref()) => {
            Some(ExpectedOutput::File(open(name.get_ref())?))
        }
        Some(statements)
            if Tokens::new(statements.get_ref())
                .assigned_objects()
                .contains(&&**table.name.get_ref()) =>
        {
            Some(ExpectedOutput::Statements(text.snippet(statements)))
        }
        Some(_) => {
            return Err(format!(
                "`expected` is a file, or statements that assign to `{}`",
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
        image: None,
    })
}
