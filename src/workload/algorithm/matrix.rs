//! Matrix instructions: a chain of D += A B, on whole numbers so that every sum is exact.
//!
//! The loop takes two matrices A in turn, and one more product follows it. In a short launch the two
//! are unrelated, so every instruction shows in the result. In a timed launch one is the other's
//! negative: the operands can then be large and random, and the sums still stay exact.

use super::compare::wrong;
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::workspace::Workspace;
use crate::device::Buffer;
use crate::hardware::Target;
use crate::kernel::random;
use crate::lang::Scalar;
use crate::result::Metric;
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::{InstructionSize, LaunchKind, Work};
use rayon::prelude::*;

// As in `cl/matrix.cl`. The operands are rows of the first A, of the second, and B's columns.
const LEAST_ROW_BYTES: usize = 64;
const MOST_ROW_BYTES: usize = 128;
const MAX_M: usize = 64;
const MAX_N: usize = 256;
const LOOP_INSTRUCTIONS: usize = 64;
/// Launches of up to this many iterations have unrelated matrices.
const SHORT_ITERATIONS: u32 = 2;

/// With operands up to this, even inexact sums stay far within a half of the whole number in a short launch.
const SMALL_LIMIT: i64 = 3;

macro_rules! of_type {
    ($name:literal, $element:ident) => {
        Implementation {
            kind: LaunchKind::Loop,
            least_instructions: |_| LOOP_INSTRUCTIONS + 1,
            ..Implementation::new($name, "multiply_add", Metric::PerClock, |workspace| {
                MatrixChain::create(workspace, Element::$element)
            })
        }
    };
}

pub const ALL: &[Implementation] = &[
    of_type!("matrix_f16", F16),
    of_type!("matrix_bf16", Bf16),
    of_type!("matrix_tf32", Tf32),
    of_type!("matrix_int8", Int8),
    of_type!("matrix_fp8", Fp8),
    of_type!("matrix_f64", F64),
];

#[derive(Clone, Copy, PartialEq)]
enum Element {
    F16,
    Bf16,
    Tf32,
    Int8,
    /// Four bits of exponent and three of mantissa.
    Fp8,
    F64,
}

impl Element {
    fn bytes(self) -> usize {
        match self {
            Self::Int8 | Self::Fp8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::Tf32 => 4,
            Self::F64 => 8,
        }
    }

    fn sum_type(self) -> Scalar {
        match self {
            Self::Int8 => Scalar::Int,
            Self::F64 => Scalar::Double,
            _ => Scalar::Float,
        }
    }

    /// RDNA 3 rounds within a float instruction, although the sum would fit.
    fn has_inexact_sums(self, target: &Target) -> bool {
        target.core.has_inexact_matrix_sums && self.sum_type() == Scalar::Float
    }

    /// How far a sum may lie from the host's after this many iterations of instructions that add `k` products each.
    fn allowed_error(self, target: &Target, k: usize, iterations: u32) -> f64 {
        if iterations <= SHORT_ITERATIONS || !self.has_inexact_sums(target) {
            return 0.5;
        }
        let largest_sum = k as f64 * (self.limits()[1] as f64).powi(2);
        let instructions = f64::from(iterations) * LOOP_INSTRUCTIONS as f64 + 1.0;
        0.5 + instructions * largest_sum * f64::from(f32::EPSILON)
    }

    /// The largest magnitude in a short launch and in a timed one. Hopper sums fp8 in only 14 bits.
    fn limits(self) -> [i64; 2] {
        match self {
            Self::F16 | Self::Tf32 => [63, 511],
            Self::Bf16 => [63, 255],
            Self::Int8 => [127, 127],
            Self::Fp8 => [1, 10],
            Self::F64 => [1 << 20, 1 << 24],
        }
    }

    fn decode_sum(self, words: &[u32]) -> f64 {
        match self {
            Self::Int8 => f64::from(words[0] as i32),
            Self::F64 => f64::from_bits(u64::from(words[1]) << 32 | u64::from(words[0])),
            _ => f64::from(f32::from_bits(words[0])),
        }
    }

    fn encode(self, number: i64) -> u64 {
        let single = u64::from((number as f32).to_bits());
        match self {
            Self::F16 => Scalar::Half.encode(number as f64),
            Self::Bf16 => single >> 16,
            Self::Tf32 => single,
            Self::Int8 => number as u64 & 0xff,
            Self::Fp8 if number == 0 => 0,
            // The exponent's bias is 7 and not 127.
            Self::Fp8 => (single >> 31 << 7) | (((single & 0x7fff_ffff) >> 20) - ((127 - 7) << 3)),
            Self::F64 => (number as f64).to_bits(),
        }
    }
}

/// An instruction multiplies M x K by K x N, and this many work-items make it together.
#[derive(Clone, Copy)]
struct Shape {
    m: usize,
    n: usize,
    k: usize,
    lanes: usize,
}

impl Shape {
    fn of(workspace: &Workspace, element: Element) -> Outcome<Self> {
        let given = |name: &str, most: usize| {
            workspace.fixed_define(name).filter(|value| (1..=most).contains(value)).ok_or_else(
                || {
                    Fault::mistake(format!(
                        "its `defines` must give `{name}` one value, from 1 to {most}"
                    ))
                },
            )
        };
        let (m, n) = (given("M", MAX_M)?, given("N", MAX_N)?);
        Ok(Self {
            m,
            n,
            k: given(
                "K",
                if element.bytes() == 1 {
                    MOST_ROW_BYTES
                } else {
                    LEAST_ROW_BYTES / element.bytes()
                },
            )?,
            lanes: given("LANES", 256)?,
        })
    }
}

/// One set of matrices, on the device and as the host multiplies them.
struct Matrices {
    buffer: Buffer,
    /// The first A times B, and the second A times B.
    products: [Vec<i64>; 2],
}

impl Matrices {
    fn new(
        workspace: &mut Workspace,
        element: Element,
        shape: Shape,
        is_timed: bool,
    ) -> Outcome<Self> {
        let mut limit = element.limits()[usize::from(is_timed)];
        if !is_timed && element.has_inexact_sums(workspace.target()) {
            limit = limit.min(SMALL_LIMIT);
        }
        let row_bytes = shape.k.max(LEAST_ROW_BYTES);
        let drawn = |row: usize, k: usize| {
            (random((row * row_bytes + k) as u64) % (2 * limit as u64 + 1)) as i64 - limit
        };
        let number = |row: usize, k: usize| {
            if is_timed && row / MAX_M == 1 { -drawn(row - MAX_M, k) } else { drawn(row, k) }
        };
        let mut words = vec![0; (2 * MAX_M + MAX_N) * row_bytes / 4];
        for (row, bytes) in
            bytemuck::cast_slice_mut::<u32, u8>(&mut words).chunks_mut(row_bytes).enumerate()
        {
            for (k, own) in bytes.chunks_mut(element.bytes()).enumerate() {
                own.copy_from_slice(&element.encode(number(row, k)).to_le_bytes()[..own.len()]);
            }
        }
        let buffer = workspace.buffer(words.len())?;
        workspace.write(&buffer, &words)?;
        let Shape { m, n, k, .. } = shape;
        let product = |first: usize| {
            let term = move |at: usize, k: usize| {
                number(first + at / n, k) * number(2 * MAX_M + at % n, k)
            };
            Vec::from_iter((0..m * n).map(|at| (0..k).map(|k| term(at, k)).sum()))
        };
        Ok(Self { buffer, products: [0, MAX_M].map(product) })
    }
}

struct MatrixChain {
    element: Element,
    shape: Shape,
    warp_size: usize,
    short: Matrices,
    timed: Matrices,
    /// A matrix D for each `lanes` work-items.
    sums: Buffer,
    /// The iterations that each work-item counted.
    counts: Buffer,
}

impl MatrixChain {
    fn create(workspace: &mut Workspace, element: Element) -> Created {
        let shape = Shape::of(workspace, element)?;
        let sums = workspace.work_items.div_ceil(shape.lanes) * shape.m * shape.n;
        Ok(Box::new(Self {
            element,
            shape,
            warp_size: workspace.target().warp_size as usize,
            short: Matrices::new(workspace, element, shape, false)?,
            timed: Matrices::new(workspace, element, shape, true)?,
            sums: workspace.output(sums * element.sum_type().bytes() / 4)?,
            counts: workspace.output(workspace.work_items)?,
        }))
    }

    fn operands(&self, launcher: &Launcher) -> &Matrices {
        if launcher.iterations <= SHORT_ITERATIONS { &self.short } else { &self.timed }
    }

    fn ops_per_item(&self) -> f64 {
        (self.shape.m * self.shape.n * self.shape.k) as f64 / self.shape.lanes as f64
    }
}

impl Instance for MatrixChain {
    fn work(&self) -> Work {
        Work::ops(LOOP_INSTRUCTIONS as f64 * self.ops_per_item())
    }

    fn chained_instruction(&self) -> Option<InstructionSize> {
        let warps = self.shape.lanes.div_ceil(self.warp_size) as u32;
        Some(InstructionSize { ops_per_item: self.ops_per_item(), warps })
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        if !launcher.group_size().is_multiple_of(self.shape.lanes) {
            return Err(Fault::unsupported(format!(
                "one instruction takes {} work-items",
                self.shape.lanes
            )));
        }
        let operands = &self.operands(launcher).buffer;
        launcher.launch_loop(arguments![&self.sums, &self.counts, operands, 1u32])
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let (items, iterations) = (launcher.geometry.work_items(), launcher.iterations);
        if let Some(count) =
            launcher.workspace.read(&self.counts, items)?.iter().find(|count| **count != iterations)
        {
            return Err(wrong(format!("a work-item counted {count} iterations of {iterations}")));
        }
        let ([first, second], Shape { m, n, lanes, .. }) =
            (&self.operands(launcher).products, self.shape);
        let pairs = i64::from(iterations) * LOOP_INSTRUCTIONS as i64 / 2;
        let expected = |at: usize| (pairs * (first[at] + second[at]) + first[at]) as f64;
        let (element, sum_words) = (self.element, self.element.sum_type().bytes() / 4);
        let allowed = element.allowed_error(launcher.workspace.target(), self.shape.k, iterations);
        let is_right = |at: usize, found: f64| (found - expected(at)).abs() < allowed;
        launcher.workspace.check(&self.sums, items / lanes * m * n * sum_words, |words| {
            let mistake = words.par_chunks(m * n * sum_words).find_map_first(|matrix| {
                let mut sums =
                    matrix.chunks(sum_words).map(|words| element.decode_sum(words)).enumerate();
                sums.find(|(at, found)| !is_right(*at, *found))
            });
            mistake.map_or(Ok(()), |(at, found)| {
                let place = format!("row {}, column {}", at / n, at % n);
                Err(wrong(format!(
                    "the product has {found} at {place}, and the host has {}",
                    expected(at)
                )))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rdna_3_may_be_inexact_and_only_in_a_long_launch_of_floats() {
        let error = |name: &str, element: Element, iterations: u32| {
            let reported =
                crate::fake::devices::gpu("AMD Accelerated Parallel Processing", name, 48, 256);
            element.allowed_error(&Target::new(&reported, None), 16, iterations)
        };
        assert!(error("gfx1100", Element::F16, 10_000) > 0.5);
        assert_eq!(error("gfx1100", Element::F16, 2), 0.5);
        assert_eq!(error("gfx1100", Element::Int8, 10_000), 0.5);
        assert_eq!(error("gfx1201", Element::F16, 10_000), 0.5);
    }

    #[test]
    fn whole_numbers_have_their_published_encodings() {
        assert_eq!(
            [0, 1, -2, 7, 10].map(|number| Element::Fp8.encode(number)),
            [0, 0x38, 0xc0, 0x4e, 0x52]
        );
        assert_eq!(
            [Element::F16, Element::Bf16, Element::Int8].map(|ty| ty.encode(-3)),
            [0xc200, 0xc040, 0xfd]
        );
    }
}
