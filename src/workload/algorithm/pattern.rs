//! Input that the device makes for itself and the host can compute, so that no copy of it is needed.

use multiversion::multiversion;
use rayon::prelude::*;
use std::ops::Range;

/// Word `i` is `base + (random bits & mask) + (i >> ramp_shift)`, as in `cl/fill.cl`.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub base: u32,
    pub mask: u32,
    pub seed: u32,
    pub ramp_shift: u32,
}

impl Pattern {
    pub const RANDOM: Self = Self { base: 0, mask: !0, seed: crate::suite::SEED, ramp_shift: 31 };

    pub const fn constant(word: u32) -> Self {
        Self { base: word, mask: 0, ..Self::RANDOM }
    }

    #[inline]
    pub fn word(self, index: usize) -> u32 {
        let index = index as u32;
        let mut bits = index.wrapping_add(self.seed).wrapping_mul(0x9e37_79b1);
        bits = (bits ^ bits >> 15).wrapping_mul(0x85eb_ca6b);
        bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
        self.base
            .wrapping_add((bits ^ bits >> 16) & self.mask)
            .wrapping_add(index >> self.ramp_shift)
    }

    #[inline]
    pub fn sum_of(self, indices: impl Iterator<Item = usize>) -> u32 {
        indices.fold(0, |sum, index| sum.wrapping_add(self.word(index)))
    }

    /// The sum of the first `count` words that lie `stride` apart.
    pub fn sum(self, count: usize, stride: usize) -> u32 {
        let sums = blocks(count).map(|block| {
            fold_block(block, 0, |sum: u32, index| sum.wrapping_add(self.word(index * stride)))
        });
        sums.reduce(|| 0, u32::wrapping_add)
    }
}

/// Hashing a thousand million words is most of the host's work, and plain x86-64 has no vector multiply.
#[multiversion(targets("x86_64+avx2"))]
pub fn fold_block<T>(block: Range<usize>, start: T, add: impl Fn(T, usize) -> T) -> T {
    let mut total = start;
    for index in block {
        total = add(total, index);
    }
    total
}

const BLOCK_WORDS: usize = 1 << 16;

/// Sets `words`, which begin at index `first`, on all the host's threads.
pub fn compute_into(first: usize, words: &mut [u32], word: impl Fn(usize) -> u32 + Sync) {
    words.par_chunks_mut(BLOCK_WORDS).enumerate().for_each(|(block, words)| {
        words
            .iter_mut()
            .zip(first + block * BLOCK_WORDS..)
            .for_each(|(slot, index)| *slot = word(index));
    });
}

/// `0..count` in pieces for the host's threads.
pub fn blocks(count: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    (0..count.div_ceil(BLOCK_WORDS))
        .into_par_iter()
        .map(move |block| block * BLOCK_WORDS..count.min((block + 1) * BLOCK_WORDS))
}
