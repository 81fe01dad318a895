//! The statements of `expected`, which give one element of an output buffer.

use super::resolve::{Binding, ResolvedLaunch};
use super::{SEED, UserKernel};
use crate::lang::{Scalar, SyntaxTree, Tokens, Unsupported, Value};
use crate::suite::sweep::Defines;

/// Their first variables are `id`, `lane` and `local_id`. Then come the buffers' own elements, and then `constants`.
pub struct Statements {
    pub tree: SyntaxTree,
    /// Set where `local_id` is known.
    pub group_size: Option<usize>,
    /// The value in each lane of every other name that they read.
    pub constants: Vec<Vec<Value>>,
}

impl UserKernel {
    /// `ty` is that of the output which they are to give.
    pub fn parse_expected(
        &self,
        text: &str,
        ty: Scalar,
        axes: &Defines,
        launch: &ResolvedLaunch,
    ) -> Result<Statements, Unsupported> {
        let count = |number: usize| {
            vec![Value::integer(
                if u32::try_from(number).is_ok() { Scalar::Uint } else { Scalar::Ulong },
                number as i128,
            )]
        };
        let sizes = [
            ("global_size", Some(launch.grid().work_items())),
            ("group_size", launch.grid().group_size()),
            ("seed", self.has_loop().then_some(SEED as usize)),
        ];
        let sizes = sizes.into_iter().filter_map(|(name, size)| Some((name, count(size?))));
        let width = self.has_loop().then(|| ("WIDTH", vec![Value::literal(launch.width.into())]));
        let axes = axes.iter().map(|(name, value)| (name.as_str(), vec![Value::literal(*value)]));
        let arguments =
            self.arguments.iter().zip(&launch.bindings).filter_map(|(argument, binding)| {
                let Binding::Value(ty, lanes) = binding else { return None };
                let lanes = lanes
                    .iter()
                    .map(|bits| Value::from_bits(ty.scalar, *bits).vector(ty.lanes > 1));
                Some((argument.name.as_str(), lanes.collect()))
            });
        let tokens = Tokens::new(text);
        let (names, constants): (Vec<&str>, Vec<Vec<Value>>) = sizes
            .chain(width)
            .chain(axes)
            .chain(arguments)
            .filter(|(name, _)| tokens.words().any(|word| word == *name))
            .unzip();
        let buffers =
            Vec::from_iter(self.buffers().map(|(index, _)| self.arguments[index].name.as_str()));
        // Only in one dimension does `id` tell a work-item's place in its group.
        let group_size =
            if launch.grid().global.len() == 1 { launch.grid().group_size() } else { None };
        let indices = ["id", "lane", if group_size.is_some() { "local_id" } else { "" }];
        let variables = [&indices, &buffers[..], &names].concat();
        Ok(Statements {
            tree: SyntaxTree::parse(text, ty, &variables, &buffers)?,
            group_size,
            constants,
        })
    }
}
