//! Bilinear samples of a cached image.

use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::on_chip::{PHASE_STEP, expect_sums, sum_over_phases};
use super::pattern::Pattern;
use super::workspace::Workspace;
use crate::device::Buffer;
use crate::lang::{ElementType, ImageFormat, Scalar};
use crate::result::Metric;
use crate::workload::fault::Outcome;
use crate::workload::interface::{LaunchKind, Work};

/// In each iteration, as in `cl/on_chip.cl`.
const SAMPLES: usize = 16;
/// The image has two rows of this many texels, each of four channels.
const WIDTH: usize = 160;

pub const ALL: &[Implementation] = &[Implementation {
    kind: LaunchKind::Loop,
    ..Implementation::new("image_filtered", "sample_image", Metric::PerClock, Filtering::create)
}];

/// Every channel is 0 or 1, and every sample lies where four texels meet. So the right answers are
/// whole quarters in every format, however few bits the hardware filters with.
struct Filtering {
    image: Buffer,
    sums: Buffer,
}

/// Channels are counted through the whole image.
fn is_lit(channel: usize) -> bool {
    Pattern::RANDOM.word(channel) >> 31 == 1
}

impl Filtering {
    fn create(workspace: &mut Workspace) -> Created {
        let (scalar, one): (_, &[u8]) = match workspace.parameter("texel_bytes") {
            4 => (Scalar::Uchar, &[0xff]),
            8 => (Scalar::Half, &0x3c00u16.to_ne_bytes()),
            _ => (Scalar::Float, &1f32.to_ne_bytes()),
        };
        let mut contents = vec![0; 2 * WIDTH * 4 * one.len()];
        for (index, channel) in contents.chunks_mut(one.len()).enumerate() {
            if is_lit(index) {
                channel.copy_from_slice(one);
            }
        }
        let format = ImageFormat {
            is_normalized: scalar == Scalar::Uchar,
            ..ImageFormat::plain(ElementType { scalar, lanes: 4 })
        };
        let image = workspace.image(format, [WIDTH, 2], &contents)?;
        Ok(Box::new(Self { image, sums: workspace.output(workspace.work_items)? }))
    }
}

impl Instance for Filtering {
    fn work(&self) -> Work {
        Work::ops(SAMPLES as f64)
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        launcher.launch_loop(arguments![&self.sums, 1u32, PHASE_STEP, &self.image])
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        // One iteration's samples cover each texel of a strip once.
        let lit_in_strip = |first: usize| {
            let channels = (0..2)
                .flat_map(|row| 4 * (row * WIDTH + first)..4 * (row * WIDTH + first + 2 * SAMPLES));
            channels.filter(|index| is_lit(*index)).count() as u32
        };
        let iterations = launcher.iterations as usize;
        expect_sums(launcher, &self.sums, |lane| sum_over_phases(lane, iterations, lit_in_strip))
    }
}
