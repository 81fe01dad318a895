//! Elements of any scalar type as bytes. Devices are taken to be little-endian, as every current one is.

/// Fills an output buffer before a checked launch, so that an element left unwritten shows.
pub const POISON: u8 = 0xa5;

pub fn to_bytes(values: &[u64], size: usize) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes().into_iter().take(size)).collect()
}

pub fn element(bytes: &[u8], size: usize, index: usize) -> u64 {
    let mut word = [0; 8];
    word[..size].copy_from_slice(&bytes[index * size..][..size]);
    u64::from_le_bytes(word)
}
