//! Sets a device's output against the host's.

use super::pattern::blocks;
use crate::workload::fault::{Fault, Outcome};
use multiversion::multiversion;
use rayon::prelude::*;
use std::fmt::Display;
use std::ops::Range;

pub fn wrong(what: impl Display) -> Fault {
    Fault::wrong_output(format!("wrong output: {what}"))
}

pub fn expect_equal<T: PartialEq + Display>(what: &str, found: T, expected: T) -> Outcome {
    if found == expected {
        Ok(())
    } else {
        Err(wrong(format!("{what} is {found}, and the host has {expected}")))
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn block_differs(first: usize, words: &[u32], expected: &impl Fn(usize) -> u32) -> bool {
    let mut differences = 0;
    for (at, word) in words.iter().enumerate() {
        differences |= word ^ expected(first + at);
    }
    differences != 0
}

/// `words` begin at index `first` of a buffer.
pub fn expect_words(
    first: usize,
    words: &[u32],
    expected: impl Fn(usize) -> u32 + Sync,
) -> Outcome {
    // Unlike a search, a fold is vectorised, so only a block that differs is searched.
    let differs =
        |block: &Range<usize>| block_differs(first + block.start, &words[block.clone()], &expected);
    let block = blocks(words.len()).find_first(differs);
    match block.and_then(|mut block| block.find(|at| words[*at] != expected(first + at))) {
        Some(at) => expect_equal(&format!("word {}", first + at), words[at], expected(first + at)),
        None => Ok(()),
    }
}

/// Fails unless `index_of` gives each number below the count of `items` once.
pub fn expect_permutation<T: Sync>(
    what: &str,
    items: &[T],
    index_of: impl Fn(&T) -> u32 + Sync,
) -> Outcome {
    let count = items.len();
    let mark = |share: &[T]| {
        let mut seen = vec![0u64; count.div_ceil(64)];
        for index in share.iter().map(|item| index_of(item) as usize).filter(|index| *index < count)
        {
            seen[index / 64] |= 1 << (index % 64);
        }
        seen
    };
    let join = |mut seen: Vec<u64>, more: Vec<u64>| {
        seen.iter_mut().zip(more).for_each(|(bits, more)| *bits |= more);
        seen
    };
    let share = count.div_ceil(rayon::current_num_threads()).max(1 << 16);
    let seen = items.par_chunks(share).map(mark).reduce_with(join).unwrap_or_default();
    // There are as many items as numbers, so one that is repeated or out of range leaves a gap.
    let gap = seen.iter().enumerate().find(|(_, bits)| **bits != !0);
    match gap
        .map(|(word, bits)| 64 * word + bits.trailing_ones() as usize)
        .filter(|index| *index < count)
    {
        Some(index) => {
            Err(wrong(format!("{what} {index} is missing, and another stands in its place")))
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_repeated_or_foreign_index_spoils_a_permutation() {
        let mut indices: Vec<u32> = (0..200_001).rev().collect();
        assert!(expect_permutation("item", &indices, |index| *index).is_ok());
        for instead in [7, 200_001] {
            indices[0] = instead;
            let fault = expect_permutation("item", &indices, |index| *index).unwrap_err();
            assert!(fault.message.contains("item 200000 is missing"), "{}", fault.message);
        }
    }
}
