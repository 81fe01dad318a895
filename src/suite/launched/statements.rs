//! The statements of `expected`, which give one element of an output buffer.

use super::resolve::{Binding, Launch};
use super::{ArgumentKind, LaunchedKernel};
use crate::lang::{Scalar, SyntaxTree, Tokens, Unsupported, Value};
use crate::suite::sweep::Defines;

/// Their first two variables are `id` and `lane`. Then come the buffers' own elements, and then `constants`.
pub struct Statements {
    pub tree: SyntaxTree,
    /// The value in each lane of every other name that they read.
    pub constants: Vec<Vec<Value>>,
}

impl LaunchedKernel {
    /// `ty` is that of the output which they are to give.
    pub fn parse_expected(
        &self,
        text: &str,
        ty: Scalar,
        axes: &Defines,
        launch: &Launch,
    ) -> Result<Statements, Unsupported> {
        let count = |number: usize| {
            vec![Value::integer(
                if u32::try_from(number).is_ok() { Scalar::Uint } else { Scalar::Ulong },
                number as i128,
            )]
        };
        let sizes = [
            ("global_size", Some(launch.grid.work_items())),
            ("group_size", launch.grid.group_size()),
        ];
        let sizes = sizes.into_iter().filter_map(|(name, size)| Some((name, count(size?))));
        let axes = axes.iter().map(|(name, value)| (name.as_str(), vec![Value::literal(*value)]));
        let arguments =
            self.arguments.iter().zip(&launch.bindings).filter_map(|(argument, binding)| {
                let (ArgumentKind::Value(ty, _), Binding::Value(lanes)) = (&argument.kind, binding)
                else {
                    return None;
                };
                let lanes = lanes
                    .iter()
                    .map(|bits| Value::from_bits(ty.scalar, *bits).vector(ty.lanes > 1));
                Some((argument.name.as_str(), lanes.collect()))
            });
        let tokens = Tokens::new(text);
        let (names, constants): (Vec<&str>, Vec<Vec<Value>>) = sizes
            .chain(axes)
            .chain(arguments)
            .filter(|(name, _)| tokens.words().any(|word| word == *name))
            .unzip();
        let buffers =
            Vec::from_iter(self.buffers().map(|(index, _)| self.arguments[index].name.as_str()));
        let variables = [&["id", "lane"], &buffers[..], &names].concat();
        Ok(Statements { tree: SyntaxTree::parse(text, ty, &variables, &buffers)?, constants })
    }
}
