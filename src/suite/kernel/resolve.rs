//! The numbers of one launch, once every axis has a value.

use super::quantity::{LineError, Quantity};
use super::{
    Argument, ArgumentKind, BufferArgument, Contents, ExpectedOutput, KernelCall, UserKernel,
};
use crate::suite::sweep::Defines;

/// What the sweep chooses for one launch of a timed loop. The sizes count only where there is no `global`.
#[derive(Clone, Copy)]
pub struct LoopShape {
    pub work_items: usize,
    pub group_size: usize,
    pub width: u32,
    pub iterations: u32,
}

impl Default for LoopShape {
    fn default() -> Self {
        Self { work_items: 1, group_size: 1, width: 1, iterations: 1 }
    }
}

#[derive(Clone, Debug)]
pub struct ResolvedLaunch {
    pub grid: Grid,
    pub width: u32,
    /// One for each argument.
    pub bindings: Vec<Binding>,
    pub ops: Option<f64>,
    pub bytes: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Each is a multiple of the local size.
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    /// The bits of each lane.
    Value(Vec<u64>),
    Buffer {
        elements: usize,
    },
    Local {
        bytes: usize,
    },
}

impl Grid {
    pub fn group_size(&self) -> Option<usize> {
        Some(self.local.as_ref()?.iter().product())
    }

    pub fn work_items(&self) -> usize {
        self.global.iter().product()
    }
}

impl ResolvedLaunch {
    pub fn local_bytes(&self) -> u64 {
        let bytes = |binding: &Binding| {
            if let Binding::Local { bytes } = binding { *bytes as u64 } else { 0 }
        };
        self.bindings.iter().map(bytes).sum()
    }

    /// Of each buffer, in order.
    pub fn lengths(&self) -> Vec<usize> {
        let length = |binding: &Binding| {
            if let Binding::Buffer { elements } = binding { Some(*elements) } else { None }
        };
        self.bindings.iter().filter_map(length).collect()
    }
}

fn sizes(quantities: &[Quantity], axes: &Defines) -> Result<Vec<usize>, LineError> {
    let sizes: Vec<usize> =
        quantities.iter().map(|size| size.size(axes)).collect::<Result<_, _>>()?;
    match sizes.iter().map(|size| *size as f64).product::<f64>() {
        ..=1.1e12 => Ok(sizes),
        _ => Err(LineError {
            line: quantities[0].line,
            message: "these sizes give over 2^40 work-items".into(),
        }),
    }
}

impl KernelCall {
    pub fn grid(&self, axes: &Defines, shape: LoopShape) -> Result<Grid, LineError> {
        let Some(global) = &self.global else {
            return Ok(Grid {
                global: vec![shape.work_items],
                local: Some(vec![shape.group_size]),
            });
        };
        let mut global = sizes(global, axes)?;
        let local = self.local.as_deref().map(|local| sizes(local, axes)).transpose()?;
        for (size, group) in global.iter_mut().zip(local.iter().flatten()) {
            *size = size.next_multiple_of(*group);
        }
        Ok(Grid { global, local })
    }
}

impl UserKernel {
    /// `axes` has only those whose values are numbers.
    pub fn resolve(&self, axes: &Defines) -> Result<ResolvedLaunch, LineError> {
        self.resolve_loop(axes, LoopShape::default())
    }

    pub fn resolve_loop(
        &self,
        axes: &Defines,
        shape: LoopShape,
    ) -> Result<ResolvedLaunch, LineError> {
        let amount =
            |work: &Option<Quantity>| work.as_ref().map(|work| work.amount(axes)).transpose();
        let bind = |argument: &Argument| {
            Ok(match &argument.kind {
                ArgumentKind::Iterations => Binding::Value(vec![shape.iterations.into()]),
                ArgumentKind::Value(ty, lanes) => {
                    let lanes = lanes.iter().cycle().take(ty.lanes);
                    Binding::Value(
                        lanes.map(|lane| lane.bits(ty.scalar, axes)).collect::<Result<_, _>>()?,
                    )
                }
                ArgumentKind::Buffer(buffer) => {
                    Binding::Buffer { elements: self.length(argument, buffer, axes, shape)? }
                }
                ArgumentKind::Local { elements, element_bytes } => {
                    Binding::Local { bytes: elements.size(axes)? * element_bytes }
                }
            })
        };
        Ok(ResolvedLaunch {
            grid: self.timed.grid(axes, shape)?,
            width: shape.width,
            bindings: self.arguments.iter().map(bind).collect::<Result<_, _>>()?,
            ops: amount(&self.ops)?,
            bytes: amount(&self.bytes)?,
        })
    }

    fn length(
        &self,
        argument: &Argument,
        buffer: &BufferArgument,
        axes: &Defines,
        shape: LoopShape,
    ) -> Result<usize, LineError> {
        let first = if let Contents::File(file) = &buffer.contents { Some(file) } else { None };
        let last =
            if let Some(ExpectedOutput::File(file)) = &buffer.expected { Some(file) } else { None };
        let elements = match (&buffer.elements, first.or(last), &self.timed.global) {
            (Some(elements), ..) => elements.size(axes)?,
            (None, Some(file), _) => file.elements,
            // A kernel that sweeps `width` may well take one vector for each work-item.
            (None, None, Some(global)) => {
                sizes(global, axes)?.iter().product::<usize>() * shape.width as usize
            }
            (None, None, None) => shape.work_items * shape.width as usize,
        };
        match first.into_iter().chain(last).find(|file| file.elements != elements) {
            None => Ok(elements),
            Some(file) => Err(LineError {
                line: argument.line,
                message: format!(
                    "`{}` has {elements} elements, but {} holds {} of type {}",
                    argument.name, file.name, file.elements, buffer.ty
                ),
            }),
        }
    }
}
