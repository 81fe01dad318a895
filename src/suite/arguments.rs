//! The arguments that a whole kernel declares.

use super::file::{ArgumentEntry, Key};
use super::{Argument, ArgumentKind, Fill, Number};
use crate::input::{Mistake, TextFile};
use crate::lang::Scalar;

const MAX_BUFFER_BYTES: usize = 256 << 20;

pub fn validate(
    file: &TextFile,
    declared: &Key<Vec<ArgumentEntry>>,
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
    for entry in declared.get_ref() {
        let name = entry.name.get_ref();
        if arguments.iter().any(|earlier| earlier.name == *name) {
            return Err(
                file.mistake(entry.name.span(), format!("two arguments are named `{name}`"))
            );
        }
        let kind = kind(entry).map_err(|message| file.mistake(entry.name.span(), message))?;
        arguments.push(argument(name, kind));
    }
    if !arguments.iter().any(|argument| matches!(argument.kind, ArgumentKind::Iterations)) {
        let message =
            "the arguments need `{ name = \"iterations\" }`, which sets how long a launch runs";
        return Err(file.mistake(declared.span(), message));
    }
    Ok(arguments)
}

fn kind(entry: &ArgumentEntry) -> Result<ArgumentKind, String> {
    if entry.buffer.is_none() && (entry.elements.is_some() || entry.fill.is_some()) {
        return Err("`elements` and `fill` belong to a `buffer`".into());
    }
    match (entry.name.get_ref().as_str(), entry.buffer, entry.ty, entry.value, entry.local_bytes) {
        ("iterations", None, None, None, None) => Ok(ArgumentKind::Iterations),
        ("seed", None, None, None, None) => Ok(ArgumentKind::Seed),
        ("out", Some(_), ..) if entry.elements.is_some() => {
            Err("`out` has one element for each work-item, so it takes no `elements`".into())
        }
        (_, Some(ty), None, None, None) => match entry.elements {
            Some(elements)
                if !(1..=MAX_BUFFER_BYTES).contains(&(elements as usize * ty.bytes())) =>
            {
                Err(format!("a buffer holds from one element to {} MiB", MAX_BUFFER_BYTES >> 20))
            }
            elements => {
                Ok(ArgumentKind::Buffer { ty, elements, fill: entry.fill.unwrap_or(Fill::Random) })
            }
        },
        (_, None, Some(ty), Some(value), None) if fits(value, ty) => {
            Ok(ArgumentKind::Value(ty, value))
        }
        (_, None, Some(ty), Some(_), None) => Err(format!("the value is not a {}", ty.name())),
        (_, None, None, None, Some(bytes @ 1..)) => Ok(ArgumentKind::Local { bytes }),
        _ => Err("an argument is `iterations`, `seed`, a `buffer`, a `type` with a `value`, \
                  or `local_bytes`"
            .into()),
    }
}

pub fn fits(number: Number, ty: Scalar) -> bool {
    match number {
        _ if ty.is_float() => ty.round(number.as_f64()).is_finite(),
        Number::Integer(whole) => (ty.limits().0..=ty.limits().1).contains(&whole.into()),
        Number::Float(_) => false,
    }
}
