//! What an output buffer must hold after one launch, and the comparison with what it does hold.

use super::mismatch::Mismatch;
use crate::lang::Exact;
use crate::lang::{
    self, ElementPlace, ElementType, Machine, Scalar, Unsupported, Value, scalar_bits,
};
use crate::suite::kernel::Statements;
use rayon::prelude::*;
use std::ops::Range;

/// The host computes this many elements in one go.
const ELEMENTS_PER_TASK: usize = 1 << 10;
/// A sum of thousands of terms moves by this much when their order changes.
const ROUNDING_ULPS: f64 = 256.0;
const MOST_ROUNDING: f64 = 0.01;

pub struct Wanted {
    ty: ElementType,
    /// The element of the buffer at which these values begin.
    first_element: usize,
    least: Vec<u8>,
    /// Set where OpenCL lets devices differ.
    greatest: Option<Vec<u8>>,
    /// Such as "the reference kernel".
    origin: String,
}

/// The error that floats may have.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
    /// How far an integer may be off, where it is a channel of a normalized image.
    pub steps: u64,
}

impl Wanted {
    pub fn exactly(contents: lang::HostBuffer, origin: &str) -> Self {
        Self {
            ty: contents.ty,
            first_element: 0,
            least: contents.bytes,
            greatest: None,
            origin: origin.into(),
        }
    }

    /// Runs the statements for each lane of these elements of the buffer with this number.
    pub fn compute(
        statements: &Statements,
        buffers: &[lang::HostBuffer],
        number: usize,
        elements: Range<usize>,
    ) -> Result<Self, Unsupported> {
        let (ty, length) = (buffers[number].ty, elements.len() * buffers[number].ty.bytes());
        let (mut least, mut greatest) = (vec![0; length], vec![0; length]);
        let task_bytes = ELEMENTS_PER_TASK * ty.bytes();
        let tasks = least.par_chunks_mut(task_bytes).zip(greatest.par_chunks_mut(task_bytes));
        tasks.enumerate().try_for_each(|(task, (least, greatest))| -> Result<(), Unsupported> {
            let (mut machine, size) =
                (Machine::new(Vec::new(), buffers, ty.lanes as u32), ty.scalar.bytes());
            for (index, (least, greatest)) in
                least.chunks_mut(size).zip(greatest.chunks_mut(size)).enumerate()
            {
                let place = ElementPlace {
                    element: elements.start + task * ELEMENTS_PER_TASK + index / ty.stored_lanes(),
                    lane: index % ty.stored_lanes(),
                };
                if place.lane < ty.lanes {
                    machine.variables.clear();
                    machine.variables.extend(starting_values(statements, buffers, place));
                    machine.run_at(&statements.tree, place)?;
                    let bounds = machine.variables[3 + number].bounds();
                    let [low, high] = bounds
                        .ok_or_else(|| format!("OpenCL leaves element {} open", place.element))?;
                    least.copy_from_slice(&low.to_le_bytes()[..size]);
                    greatest.copy_from_slice(&high.to_le_bytes()[..size]);
                }
            }
            Ok(())
        })?;
        let greatest = (greatest != least).then_some(greatest);
        Ok(Self { ty, first_element: elements.start, least, greatest, origin: "`expected`".into() })
    }

    /// Where these values lie in their buffer.
    pub fn byte_range(&self) -> Range<usize> {
        let start = self.first_element * self.ty.bytes();
        start..start + self.least.len()
    }

    /// How many of its elements are not those of `before`, which is as long.
    pub fn changed_from(&self, before: &[u8]) -> usize {
        let size = self.ty.bytes();
        self.least
            .par_chunks(size)
            .zip(before.par_chunks(size))
            .with_min_len(1 << 16)
            .filter(|(now, before)| now != before)
            .count()
    }

    /// Whether no output could match both.
    pub fn differs_from(&self, other: &Self, tolerance: Tolerance) -> bool {
        self.least.len() == other.least.len()
            && self.mismatch("", 0, &other.least, tolerance).is_some()
    }

    /// The least and the greatest bits of the scalar with this index.
    fn bounds(&self, index: usize) -> [u64; 2] {
        [&self.least, self.greatest.as_ref().unwrap_or(&self.least)]
            .map(|bytes| scalar_bits(bytes, self.ty.scalar.bytes(), index))
    }

    /// The number of scalars, without the padding of vectors of three.
    pub fn values(&self) -> usize {
        self.least.len() / self.ty.bytes() * self.ty.lanes
    }

    fn floats(&self) -> impl Iterator<Item = f64> {
        let (ty, lanes) = (self.ty.scalar, self.ty.stored_lanes());
        let count = if ty.is_float() { self.least.len() / ty.bytes() } else { 0 };
        let scalars = (0..count).filter(move |index| index % lanes < self.ty.lanes);
        scalars.map(move |index| ty.decode(self.bounds(index)[0]))
    }

    /// Almost any mistake leaves an infinity or a NaN as it is, so these check nothing.
    pub fn values_not_finite(&self) -> usize {
        self.floats().filter(|value| !value.is_finite()).count()
    }

    /// What two right ways to compute these values may differ by, or `given` if that is more.
    pub fn rounding(&self, given: Tolerance) -> Tolerance {
        if !self.ty.scalar.is_float() {
            return given;
        }
        let relative = (ROUNDING_ULPS * self.ty.scalar.epsilon()).min(MOST_ROUNDING);
        // A sum that comes out near zero keeps the errors of its larger terms.
        let sum: f64 = self.floats().filter(|value| value.is_finite()).map(f64::abs).sum();
        let absolute = relative * sum / self.values() as f64;
        Tolerance {
            relative: relative.max(given.relative),
            absolute: absolute.max(given.absolute),
            ..given
        }
    }

    fn admits(&self, index: usize, bits: u64, tolerance: Tolerance) -> bool {
        let (ty, bounds) = (self.ty.scalar, self.bounds(index));
        if bits == bounds[0] || index % self.ty.stored_lanes() >= self.ty.lanes {
            return true;
        }
        if !ty.is_float() {
            let [found, wanted] = [bits, bounds[0]]
                .map(|bits| Value::from_bits(ty, bits).exact_integer().unwrap_or(0));
            return found.abs_diff(wanted) <= tolerance.steps.into();
        }
        let (found, [low, high]) = (ty.decode(bits), bounds.map(|bits| ty.decode(bits)));
        let slack = |end: f64| {
            if end.is_finite() { end.abs() * tolerance.relative + tolerance.absolute } else { 0.0 }
        };
        (low - slack(low)..=high + slack(high)).contains(&found) || (low.is_nan() && found.is_nan())
    }

    /// The largest error of the floats in such a piece, absolutely and in ulps. Where OpenCL allows a range of results,
    /// it is counted from the middle of that range.
    pub fn worst_error(&self, offset: usize, piece: &[u8]) -> Option<[f64; 2]> {
        let (ty, size) = (self.ty.scalar, self.ty.scalar.bytes());
        if !ty.is_float()
            || (self.greatest.is_none() && *piece == self.least[offset..][..piece.len()])
        {
            return ty.is_float().then_some([0.0; 2]);
        }
        let error = |index: usize| {
            let [low, high] = self.bounds(offset / size + index).map(|bits| ty.decode(bits));
            Exact { nearest: low.midpoint(high), rest: 0.0 }
                .error_of(ty.decode(scalar_bits(piece, size, index)), ty)
        };
        let indices = (0..piece.len() / size).into_par_iter().with_min_len(1 << 16);
        let own = indices.filter(|index| index % self.ty.stored_lanes() < self.ty.lanes);
        own.filter_map(error).reduce_with(larger_errors)
    }

    /// Compares the piece that begins `offset` bytes into these values, of the buffer `name`.
    pub fn mismatch(
        &self,
        name: &str,
        offset: usize,
        piece: &[u8],
        tolerance: Tolerance,
    ) -> Option<Mismatch> {
        if *piece == self.least[offset..][..piece.len()] {
            return None;
        }
        let (ty, size) = (self.ty.scalar, self.ty.scalar.bytes());
        let found_at = |index: usize| scalar_bits(piece, size, index - offset / size);
        let number = |bits: u64| Value::from_bits(ty, bits).central_number().unwrap_or(f64::NAN);
        let infinite_if_nan = |error: f64| if error.is_nan() { f64::INFINITY } else { error };
        // For each wrong value: a count of one, its distance, its relative error and its index.
        let wrong = |index: usize| {
            (!self.admits(index, found_at(index), tolerance)).then(|| {
                let (found, wanted) = (number(found_at(index)), number(self.bounds(index)[0]));
                let distance = infinite_if_nan((found - wanted).abs());
                (1, distance, infinite_if_nan(distance / wanted.abs()), index)
            })
        };
        let indices = (offset / size..(offset + piece.len()) / size).into_par_iter();
        let (count, distance, relative_error, index) =
            indices.with_min_len(1 << 16).filter_map(wrong).reduce_with(|a, b| {
                let worse = if b.1 > a.1 { b } else { a };
                (a.0 + b.0, worse.1, a.2.max(b.2), worse.3)
            })?;
        let lane = if self.ty.lanes > 1 {
            format!(".s{:x}", index % self.ty.stored_lanes())
        } else {
            String::new()
        };
        let [low, high] = self.bounds(index);
        let expected = if low == high {
            shown(ty, low)
        } else {
            format!("{} to {}", shown(ty, low), shown(ty, high))
        };
        let worst = format!(
            "{name}[{}]{lane} is {}, and {} gives {expected}",
            self.first_element + index / self.ty.stored_lanes(),
            shown(ty, found_at(index)),
            self.origin
        );
        Some(Mismatch {
            count,
            distance,
            worst,
            relative_error: ty.is_float().then_some(relative_error),
        })
    }
}

fn starting_values<'a>(
    statements: &'a Statements,
    buffers: &'a [lang::HostBuffer],
    place: ElementPlace,
) -> impl Iterator<Item = Value> + 'a {
    let index_type =
        if u32::try_from(place.element).is_ok() { Scalar::Uint } else { Scalar::Ulong };
    let own = move |buffer: &lang::HostBuffer| {
        let (ty, is_vector) = (buffer.ty.scalar, buffer.ty.lanes > 1);
        let bits = buffer.bits(place.element, if is_vector { place.lane } else { 0 });
        bits.map_or(Value::unknown(ty), |bits| Value::from_bits(ty, bits)).vector(is_vector)
    };
    let indices = [
        Value::integer(index_type, place.element as i128),
        Value::integer(Scalar::Uint, place.lane as i128),
        Value::integer(Scalar::Uint, (place.element % statements.group_size.unwrap_or(1)) as i128),
    ];
    let constants = statements.constants.iter().map(move |lanes| lanes[place.lane % lanes.len()]);
    indices.into_iter().chain(buffers.iter().map(own)).chain(constants)
}

fn shown(ty: Scalar, bits: u64) -> String {
    match (ty, Value::from_bits(ty, bits).exact_integer()) {
        (_, Some(number)) => number.to_string(),
        (Scalar::Double, _) => format!("{:?}", ty.decode(bits)),
        _ => format!("{:?}", ty.decode(bits) as f32),
    }
}

pub fn larger_errors(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0].max(b[0]), a[1].max(b[1])]
}
