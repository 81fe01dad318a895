//! Holds the arguments that a suite gives to those that the compiled kernel takes.

use crate::device::{KernelParameter, Passing, TypeMeaning};
use crate::suite::kernel::{Argument, ArgumentKind, Entry, struct_layout};
use crate::workload::fault::{Fault, Outcome};

/// The keys that would suit a parameter.
fn needs(parameter: &KernelParameter) -> String {
    let key = match parameter.passing {
        Passing::Value => "type",
        Passing::Buffer => "buffer",
        Passing::Local => "local",
    };
    match (parameter.meaning, parameter.passing) {
        (TypeMeaning::Element(ty), _) => format!("needs `{key} = \"{ty}\"`"),
        (TypeMeaning::Image { dimensions: 1 }, _) => "needs an `image` with one size".into(),
        (TypeMeaning::Image { dimensions }, _) => {
            format!("needs an `image` with {dimensions} sizes")
        }
        (TypeMeaning::Sampler, _) => "needs a `sampler`".into(),
        (TypeMeaning::Opaque, _) => {
            format!("is an {} and cannot be passed by gpubench", parameter.type_name)
        }
        (TypeMeaning::Struct { bytes }, Passing::Value | Passing::Buffer) => {
            format!("is a `{}` and needs `fields` of {bytes} bytes", parameter.type_name)
        }
        _ => format!("needs `{key}`"),
    }
}

fn suits(kind: &ArgumentKind, parameter: &KernelParameter) -> bool {
    use {ArgumentKind as Given, TypeMeaning as Taken};
    match (kind, parameter.passing, parameter.meaning) {
        (Given::Sampler(_), _, meaning) => matches!(meaning, Taken::Sampler | Taken::Unknown),
        (Given::Buffer(buffer), _, meaning) if buffer.image.is_some() => {
            meaning == Taken::Unknown
                || buffer
                    .image
                    .as_ref()
                    .is_some_and(|image| meaning == Taken::Image { dimensions: image.size.len() })
        }
        (_, _, Taken::Sampler | Taken::Image { .. } | Taken::Opaque) => false,
        (Given::Value(given, _), Passing::Value, Taken::Element(taken)) => *given == taken,
        (Given::Value(given, _), Passing::Value, Taken::Struct { bytes }) => given.bytes() == bytes,
        (Given::Buffer(buffer), Passing::Buffer, Taken::Element(taken)) => buffer.ty == taken,
        (Given::Local { ty, .. }, Passing::Local, Taken::Element(taken)) => {
            ty.is_none_or(|given| given == taken)
        }
        (Given::Struct(fields), Passing::Value | Passing::Buffer, Taken::Struct { bytes }) => {
            struct_layout(fields).1 == bytes
        }
        (Given::Struct(_), Passing::Value | Passing::Buffer, meaning) => {
            !matches!(meaning, Taken::Element(_))
        }
        (Given::Value(..), Passing::Value, _)
        | (Given::Buffer(_), Passing::Buffer, _)
        | (Given::Local { .. }, Passing::Local, _) => true,
        _ => false,
    }
}

/// `shared` are the benchmark's arguments, and `parameters` are as many as the entry's.
pub fn check(
    entry: &Entry,
    shared: &[Argument],
    parameters: &[KernelParameter],
    is_job: bool,
) -> Outcome {
    let kernel = &entry.name.text;
    for (argument, parameter) in entry.declared(shared).zip(parameters) {
        let line =
            if is_job && !argument.name.is_empty() { entry.arguments_line } else { argument.line };
        let (name, mistake) =
            (&parameter.name, |message: String| Err(Fault::mistake_at(line, message)));
        // A job's buffers have names of their own.
        if !is_job
            && argument.name != *name
            && parameters.iter().any(|other| other.name == argument.name)
        {
            return mistake(format!(
                "here `{kernel}` takes `{name}`; list the arguments in its order"
            ));
        }
        if !suits(&argument.kind, parameter) {
            let given = match &argument.kind {
                ArgumentKind::Value(ty, _) => format!(", and not `{ty}`"),
                ArgumentKind::Struct(fields) => {
                    format!(", and these have {}", struct_layout(fields).1)
                }
                _ => String::new(),
            };
            return mistake(format!(
                "here `{kernel}` takes `{name}`, which {}{given}",
                needs(parameter)
            ));
        }
        if !is_job
            && parameter.is_constant
            && matches!(&argument.kind, ArgumentKind::Buffer(buffer) if buffer.is_output)
        {
            return mistake(format!(
                "this is an output, but `{kernel}` cannot write to `{name}`; check the order"
            ));
        }
    }
    Ok(())
}
