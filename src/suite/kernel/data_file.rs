//! A file that holds a buffer's contents: NumPy's format, or raw bytes. Loading a suite reads only its header.

use crate::lang::{ElementType, HostBuffer, Scalar};
use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, NpyHeader, Order};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

/// NumPy's own limit.
const MAX_HEADER_BYTES: u64 = 10_000;
/// Enough for records with a few fields, which get a message of their own.
const MAX_HEADER_BRACKETS: usize = 8;

/// The header's parser takes as much memory as a damaged length asks for, and twice the time for each nested bracket.
fn is_plain_header(start: &[u8]) -> bool {
    let (length, rest) = match start {
        [_, _, _, _, _, _, 1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [_, _, _, _, _, _, _, _, a, b, c, d, rest @ ..] => {
            (u32::from_le_bytes([*a, *b, *c, *d]), rest)
        }
        _ => return false,
    };
    let brackets = |header: &[u8]| header.iter().filter(|byte| b"([{".contains(byte)).count();
    rest.get(..length as usize).is_some_and(|header| brackets(header) <= MAX_HEADER_BRACKETS)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataFile {
    /// As the suite gives it.
    pub name: String,
    pub path: PathBuf,
    pub elements: usize,
    ty: ElementType,
    /// How many numbers the file has for each element.
    stored_lanes: usize,
    data_offset: u64,
    is_big_endian: bool,
}

/// NumPy's code for a type, such as `f4`, and its name.
fn numpy_type(scalar: Scalar) -> (String, String) {
    let kind = match scalar {
        _ if scalar.is_float() => "float",
        _ if scalar.is_signed() => "int",
        _ => "uint",
    };
    (format!("{kind:.1}{}", scalar.bytes()), format!("{kind}{}", scalar.bits()))
}

impl DataFile {
    pub fn open(name: &str, path: PathBuf, ty: ElementType) -> Result<Self> {
        let mut file = crate::input::open(&path).with_context(|| format!("cannot read {name}"))?;
        if !name.to_lowercase().ends_with(".npy") {
            let (bytes, size) = (file.metadata()?.len() as usize, ty.bytes());
            ensure!(path.is_file() && bytes > 0, "{name} is empty, or no plain file");
            ensure!(
                bytes.is_multiple_of(size),
                "{name} has {bytes} bytes, which do not make whole elements of {ty}"
            );
            let mut start = [0; 6];
            ensure!(
                file.read_exact(&mut start).is_err() || start != *b"\x93NUMPY",
                "{name} is in NumPy's format, so its name must end in .npy"
            );
            // Its bytes are those of the buffer, so a vector of three has its padding.
            return Ok(Self {
                name: name.into(),
                path: std::path::absolute(path)?,
                elements: bytes / size,
                ty,
                stored_lanes: ty.stored_lanes(),
                data_offset: 0,
                is_big_endian: false,
            });
        }
        let mut start = Vec::new();
        (&mut file).take(MAX_HEADER_BYTES).read_to_end(&mut start)?;
        let mut rest = &start[..];
        let header =
            is_plain_header(&start).then(|| NpyHeader::from_reader(&mut rest).ok()).flatten();
        let header = header.with_context(|| {
            format!("{name} is not a .npy file of plain numbers; write it with numpy.save")
        })?;
        let DType::Plain(held) = header.dtype() else {
            bail!("{name} holds records, and not plain numbers")
        };
        let (held, (code, numpy_name)) = (held.to_string(), numpy_type(ty.scalar));
        let held_name = <Scalar as strum::IntoEnumIterator>::iter()
            .map(numpy_type)
            .find(|(code, _)| held[1..] == *code);
        ensure!(
            held[1..] == code,
            "{name} holds {}, and a buffer of {ty} needs {numpy_name}; save it with .astype(numpy.{numpy_name})",
            held_name.map_or(held.clone(), |(_, name)| name)
        );
        let shape = header.shape();
        ensure!(
            header.order() == Order::C || shape.iter().filter(|length| **length > 1).count() < 2,
            "{name} is in Fortran's order; save it with numpy.ascontiguousarray"
        );
        let scalars = shape.iter().fold(1u64, |product, length| product.saturating_mul(*length));
        let data_offset = (start.len() - rest.len()) as u64;
        let room = file.metadata()?.len().saturating_sub(data_offset) / ty.scalar.bytes() as u64;
        ensure!(room >= scalars, "{name} is cut short: it has {room} of its {scalars} numbers");
        ensure!(scalars > 0, "{name} is empty");
        ensure!(
            scalars.is_multiple_of(ty.lanes as u64),
            "{name} holds {scalars} numbers, which do not make whole elements of {ty}"
        );
        let elements = scalars as usize / ty.lanes;
        Ok(Self {
            name: name.into(),
            path: std::path::absolute(path)?,
            elements,
            ty,
            stored_lanes: ty.lanes,
            data_offset,
            is_big_endian: held.starts_with('>'),
        })
    }

    pub fn read(&self) -> std::io::Result<HostBuffer> {
        let (ty, size) = (self.ty, self.ty.scalar.bytes());
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.data_offset))?;
        let mut bytes = vec![0; self.elements * self.stored_lanes * size];
        file.read_exact(&mut bytes)?;
        if self.is_big_endian {
            bytes.chunks_mut(size).for_each(<[u8]>::reverse);
        }
        if self.stored_lanes < ty.stored_lanes() {
            let padded = |lanes: &[u8]| [lanes, &[0; 8][..size]].concat();
            bytes = bytes.chunks(ty.lanes * size).flat_map(padded).collect();
        }
        Ok(HostBuffer { ty, bytes })
    }
}
