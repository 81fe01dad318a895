//! Short hashes, by which kernels, benchmarks and lock files are told apart.

use sha2::{Digest, Sha256};

/// The first 16 hexadecimal digits of the SHA-256 of these parts, one after another.
pub fn short_hash(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let hash = parts.into_iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    hash[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
