//! The numbers of one launch, once every axis has a value.

use super::fields::struct_bytes;
use super::quantity::{LineError, Quantity};
use super::schedule::{Entry, Schedule};
use super::{Argument, ArgumentKind, BufferArgument, Contents, ExpectedOutput, UserKernel};
use crate::lang::{ElementType, SamplerSettings, Scalar};
use crate::suite::Number;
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
    pub schedule: Schedule,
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
    /// With the bits of each lane.
    Value(ElementType, Vec<u64>),
    Buffer(BufferShape),
    Local {
        bytes: usize,
    },
    Sampler(SamplerSettings),
    Struct(Vec<u8>),
}

/// All of a buffer that may depend on the axes.
#[derive(Clone, Debug, PartialEq)]
pub struct BufferShape {
    pub elements: usize,
    /// Empty unless it is an image.
    pub image_size: Vec<usize>,
    pub range: Option<[Number; 2]>,
}

impl Binding {
    /// For a buffer: its elements, and its sizes if it is an image.
    pub fn extent(&self) -> Option<(usize, &[usize])> {
        if let Self::Buffer(shape) = self {
            Some((shape.elements, &shape.image_size))
        } else {
            None
        }
    }
}

impl ArgumentKind {
    /// For any argument but a buffer.
    pub(super) fn bind(&self, axes: &Defines, shape: LoopShape) -> Result<Binding, LineError> {
        Ok(match self {
            Self::Iterations => Binding::Value(Scalar::Uint.into(), vec![shape.iterations.into()]),
            Self::Value(ty, lanes) => {
                let lanes = lanes.iter().cycle().take(ty.lanes);
                Binding::Value(
                    *ty,
                    lanes.map(|lane| lane.bits(ty.scalar, axes)).collect::<Result<_, _>>()?,
                )
            }
            Self::Local { elements, ty } => {
                Binding::Local { bytes: elements.size(axes)? * ty.map_or(1, ElementType::bytes) }
            }
            Self::Sampler(settings) => Binding::Sampler(*settings),
            Self::Struct(fields) => Binding::Struct(struct_bytes(fields, axes)?),
            Self::Buffer(_) => unreachable!("a buffer's length may depend on the launch"),
        })
    }
}

impl Grid {
    /// Rounds each global size up to whole groups.
    pub fn new(mut global: Vec<usize>, local: Option<Vec<usize>>) -> Self {
        for (size, group) in global.iter_mut().zip(local.iter().flatten()) {
            *size = size.next_multiple_of(*group);
        }
        Self { global, local }
    }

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

    /// That of the first launch.
    pub fn grid(&self) -> &Grid {
        &self.schedule.launches[0].grid
    }

    /// Of each buffer, in order.
    pub fn shapes(&self) -> Vec<BufferShape> {
        self.bindings
            .iter()
            .filter_map(|binding| {
                if let Binding::Buffer(shape) = binding { Some(shape.clone()) } else { None }
            })
            .collect()
    }

    pub fn lengths(&self) -> Vec<usize> {
        self.shapes().iter().map(|shape| shape.elements).collect()
    }
}

fn sizes(quantities: &[Quantity], axes: &Defines) -> Result<Vec<usize>, LineError> {
    let sizes: Vec<usize> =
        quantities.iter().map(|size| size.size(axes)).collect::<Result<_, _>>()?;
    match sizes.iter().map(|size| *size as f64).product::<f64>() {
        ..=1.1e12 => Ok(sizes),
        _ => Err(LineError {
            line: quantities[0].line,
            message: "these sizes give over 2^40 work-items or texels".into(),
        }),
    }
}

impl Entry {
    pub fn grid(&self, axes: &Defines, shape: LoopShape) -> Result<Grid, LineError> {
        let Some(global) = &self.global else {
            return Ok(Grid {
                global: vec![shape.work_items],
                local: Some(vec![shape.group_size]),
            });
        };
        Ok(Grid::new(
            sizes(global, axes)?,
            self.local.as_deref().map(|local| sizes(local, axes)).transpose()?,
        ))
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
        let bind = |argument: &Argument| match &argument.kind {
            ArgumentKind::Buffer(buffer) => {
                self.buffer_shape(argument, buffer, axes, shape).map(Binding::Buffer)
            }
            other => other.bind(axes, shape),
        };
        let bindings: Vec<Binding> = self.arguments.iter().map(bind).collect::<Result<_, _>>()?;
        Ok(ResolvedLaunch {
            schedule: self.timed.schedule(axes, shape, &bindings)?,
            width: shape.width,
            bindings,
            ops: amount(&self.ops)?,
            bytes: amount(&self.bytes)?,
        })
    }

    fn buffer_shape(
        &self,
        argument: &Argument,
        buffer: &BufferArgument,
        axes: &Defines,
        shape: LoopShape,
    ) -> Result<BufferShape, LineError> {
        let (image_size, ty) = (
            buffer.image.as_ref().map_or(Ok(Vec::new()), |image| sizes(&image.size, axes))?,
            buffer.ty.scalar,
        );
        let range = match &buffer.contents {
            Contents::Filled(_, Some([low, high])) => Some([low.number(axes)?, high.number(axes)?]),
            _ => None,
        };
        if range.is_some_and(|[low, high]| {
            !(low.as_f64() <= high.as_f64() && low.fits(ty) && high.fits(ty))
        }) {
            return Err(LineError {
                line: argument.line,
                message: format!("a range is [least, greatest] of type {}", ty.name()),
            });
        }
        let first = if let Contents::File(file) = &buffer.contents { Some(file) } else { None };
        let last =
            if let Some(ExpectedOutput::File(file)) = &buffer.expected { Some(file) } else { None };
        let elements = match (&buffer.elements, first.or(last), &self.timed.main().global) {
            _ if buffer.image.is_some() => image_size.iter().product(),
            (Some(elements), ..) => elements.size(axes)?,
            (None, Some(file), _) => file.elements,
            // A kernel that sweeps `width` may well take one vector for each work-item.
            (None, None, Some(global)) => {
                sizes(global, axes)?.iter().product::<usize>() * shape.width as usize
            }
            (None, None, None) => shape.work_items * shape.width as usize,
        };
        match first.into_iter().chain(last).find(|file| file.elements != elements) {
            None => Ok(BufferShape { elements, image_size, range }),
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
