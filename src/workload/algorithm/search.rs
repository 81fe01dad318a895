//! Every place of a short string in a large text.

use super::compare::expect_words;
use super::implementation::{Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::pattern::Pattern;
use crate::device::Buffer;
use crate::result::Metric;
use crate::workload::fault::Outcome;
use crate::workload::interface::Work;

/// Four letters, as in DNA, so that partial matches are common and a whole one comes every 64 KiB.
const TEXT: Pattern =
    Pattern { base: u32::from_le_bytes(*b"aaaa"), mask: 0x0303_0303, ..Pattern::RANDOM };
/// Places for each word of the output.
const STRETCH: usize = 32;
/// The needle is the text from this byte, so there is a match across two stretches at any size.
const NEEDLE_PLACE: usize = 29;

pub const ALL: &[Implementation] = &[
    implementation("search_by_bytes", "search_bytes"),
    implementation("search_by_words", "search_words"),
];

const fn implementation(name: &'static str, kernel: &'static str) -> Implementation {
    Implementation::new(name, kernel, Metric::BytesPerSecond, |workspace| {
        let stretches = workspace.size() / STRETCH;
        // The last places read on past the size.
        let text = workspace.input(workspace.size() / 4 + 4, TEXT)?;
        Ok(Box::new(TextSearch { stretches, text, found: workspace.output(stretches)? }))
    })
}

/// The eight bytes at each place of a stretch.
fn windows(stretch: usize) -> impl Iterator<Item = u64> {
    let words: [[u8; 4]; 10] =
        std::array::from_fn(|word| TEXT.word(stretch * STRETCH / 4 + word).to_le_bytes());
    (0..STRETCH).map(move |place| {
        u64::from_le_bytes(*words.as_flattened()[place..].first_chunk().expect("eight follow"))
    })
}

fn needle() -> u64 {
    windows(0).nth(NEEDLE_PLACE).expect("it is within the stretch")
}

struct TextSearch {
    stretches: usize,
    text: Buffer,
    found: Buffer,
}

impl Instance for TextSearch {
    fn work(&self) -> Work {
        Work { bytes: Some((self.stretches * STRETCH) as f64), ..Work::default() }
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let (tile, needle) = (launcher.flat_tile(), needle());
        launcher.launch(
            launcher.main_kernel,
            self.stretches.div_ceil(tile),
            arguments![
                &self.text,
                self.stretches,
                tile,
                needle as u32,
                (needle >> 32) as u32,
                &self.found
            ],
        )
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        let needle = needle();
        let matches = |stretch: usize| {
            windows(stretch)
                .enumerate()
                .fold(0, |bits, (place, window)| bits | u32::from(window == needle) << place)
        };
        launcher.workspace.check_pieces(&self.found, self.stretches, |first, words| {
            expect_words(first, words, matches)
        })
    }
}
