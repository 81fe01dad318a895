//! Elements of any scalar type as bytes. Devices are taken to be little-endian, as every current one is.

/// Fills an output buffer before a checked launch, so that an element left unwritten shows.
pub const POISON: u8 = 0xa5;
/// This much poison follows each buffer of a user's kernel, to show a write past its end.
pub const GUARD_BYTES: usize = 64 << 10;

pub fn to_bytes(values: &[u64], size: usize) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(size)).collect()
}
