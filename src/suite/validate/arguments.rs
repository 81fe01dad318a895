//! Validates the arguments that a whole kernel declares.

use super::keys::Given;
use crate::input::{Mistake, TextFile};
use crate::lang::{ElementType, Scalar};
use crate::suite::file::ArgumentTable;
use crate::suite::launched::Written;
use crate::suite::number::Number;
use crate::suite::whole::{Argument, ArgumentKind, Fill};
use std::collections::HashSet;

const MAX_BUFFER_BYTES: usize = 256 << 20;

/// If the suite declares no arguments, the kernel has the default signature, whose buffer `out` has
/// elements of `out_type`.
pub fn validate(
    file: &TextFile,
    declared: Given<'_, Vec<ArgumentTable>>,
    out_type: Scalar,
) -> Result<Vec<Argument>, Mistake> {
    let argument = |name: &str, kind: ArgumentKind| Argument { name: name.to_owned(), kind };
    let Some(declared) = declared else {
        return Ok(vec![
            argument(
                "out",
                ArgumentKind::Buffer { ty: out_type, elements: None, fill: Fill::Zero },
            ),
            argument("iterations", ArgumentKind::Iterations),
            argument("seed", ArgumentKind::Seed),
        ]);
    };
    let mut arguments: Vec<Argument> = Vec::new();
    let mut names = HashSet::new();
    for table in declared.get_ref() {
        let name = table.name.get_ref();
        if !names.insert(name) {
            return Err(
                file.mistake(table.name.span(), format!("two arguments are named `{name}`"))
            );
        }
        let kind = kind(table).map_err(|message| file.mistake(table.name.span(), message))?;
        arguments.push(argument(name, kind));
    }
    if !arguments.iter().any(|argument| matches!(argument.kind, ArgumentKind::Iterations)) {
        let message = "the arguments need `{ name = \"iterations\" }`, which sets how long a launch runs; \
             to launch the kernel as it is, give its `global` size";
        return Err(file.mistake(declared.span(), message));
    }
    Ok(arguments)
}

fn needs_global(what: &str) -> String {
    format!(
        "{what} is for a kernel that is launched as it is; give the benchmark its `global` size"
    )
}

fn kind(table: &ArgumentTable) -> Result<ArgumentKind, String> {
    if table.buffer.is_none() && (table.elements.is_some() || table.fill.is_some()) {
        return Err("`elements` and `fill` belong to a `buffer`".into());
    }
    if table.has_keys_of_launched_buffers() || table.local.is_some() {
        return Err(needs_global("this key"));
    }
    let scalar = |ty: Option<ElementType>| {
        ty.map(|ty| ty.as_scalar().ok_or_else(|| needs_global("a vector type"))).transpose()
    };
    let number = |written: &[Written]| match written {
        [Written::Number(number)] => Ok(*number),
        _ => Err(needs_global("an expression or a list")),
    };
    let count = |written: &Written| match number(std::slice::from_ref(written))? {
        Number::Integer(count) => {
            u32::try_from(count).map_err(|_| format!("{count} is no valid size"))
        }
        Number::Float(_) => Err("a size is a whole number".to_owned()),
    };
    let value = table.value.as_ref().map(|value| number(value.all())).transpose()?;
    let [elements, local_bytes] =
        [&table.elements, &table.local_bytes].map(|size| size.as_ref().map(count).transpose());
    match (
        table.name.get_ref().as_str(),
        scalar(table.buffer)?,
        scalar(table.ty)?,
        value,
        local_bytes?,
    ) {
        ("iterations", None, None, None, None) => Ok(ArgumentKind::Iterations),
        ("seed", None, None, None, None) => Ok(ArgumentKind::Seed),
        ("out", Some(_), ..) if table.elements.is_some() => {
            Err("`out` has one element for each work-item, so it takes no `elements`".into())
        }
        (_, Some(ty), None, None, None) => match elements? {
            Some(elements)
                if !(1..=MAX_BUFFER_BYTES).contains(&(elements as usize * ty.bytes())) =>
            {
                Err(format!("a buffer holds from one element to {} MiB", MAX_BUFFER_BYTES >> 20))
            }
            elements => {
                Ok(ArgumentKind::Buffer { ty, elements, fill: table.fill.unwrap_or(Fill::Random) })
            }
        },
        (_, None, Some(ty), Some(value), None) if value.fits(ty) => {
            Ok(ArgumentKind::Value(ty, value))
        }
        (_, None, Some(ty), Some(_), None) => Err(format!("the value is not a {}", ty.name())),
        (_, None, None, None, Some(bytes @ 1..)) => Ok(ArgumentKind::Local { bytes }),
        _ => Err("an argument is `iterations`, `seed`, a `buffer`, a `type` with a `value`, \
                  or `local_bytes`"
            .into()),
    }
}
