//! Latency: one work-item follows a random cycle, which no prefetcher can foresee.

use super::compare::expect_equal;
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::workspace::Workspace;
use crate::device::Buffer;
use crate::kernel::random;
use crate::lang::{ElementType, ImageFormat, Scalar};
use crate::result::{Metric, PAGES, STRIDE};
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::{LaunchKind, Work};
use std::cell::Cell;

/// In each iteration.
const HOPS: usize = 16;
/// Odd, so that no count of iterations short of it ends where it began.
const LOCAL_NODES: usize = 255;
/// A larger cycle is not read beforehand, as that would leave only a part of it in the cache.
const MAX_WARM_BYTES: usize = 64 << 20;
/// The most that a lone work-item reads beforehand. It fills any first cache, and the others keep
/// their contents from one launch to the next.
const MAX_LONE_WARM_NODES: usize = 4096;
/// The caches for constants have lines of 64 bytes on both AMD's cards and NVIDIA's.
const CONSTANT_NODE_WORDS: usize = 16;
const CONSTANT_BYTES: usize = 64 << 10;
/// Two texels of 16 bytes, which are the shortest line of any texture cache.
const IMAGE_NODE_WORDS: usize = 8;
/// The most addresses that a chase through pages may span.
const MAX_SPAN_BYTES: usize = 4 << 30;

pub const ALL: &[Implementation] = &[
    chase("global_chase", "chase", |workspace| {
        Chase::by_lines(workspace, workspace.line_bytes / 4, Warming::ByGroup)
    }),
    chase("scalar_chase", "chase_scalar", |workspace| {
        Chase::by_lines(workspace, workspace.line_bytes / 4, Warming::Alone)
    }),
    chase("constant_chase", "chase_constant", |workspace| {
        if workspace.size() > CONSTANT_BYTES {
            return Err(Fault::unsupported("OpenCL promises only 64 KiB of constant memory"));
        }
        Chase::by_lines(workspace, CONSTANT_NODE_WORDS, Warming::Alone)
    }),
    chase("image_chase", "chase_image", Chase::through_image),
    chase("line_chase", "chase_lines", Chase::in_pairs),
    chase("page_chase", "chase_pages", Chase::by_pages),
    Implementation {
        has_short_loop: true,
        least_instructions: |_| 1,
        ..chase("local_chase", "chase_local", |workspace| {
            let order = shuffled((0..LOCAL_NODES as u32).collect());
            Chase::in_buffer(workspace, order, 1, Warming::Alone)
        })
    },
];

const fn chase(
    name: &'static str,
    kernel: &'static str,
    create: fn(&mut Workspace) -> Created,
) -> Implementation {
    Implementation {
        kind: LaunchKind::Chain,
        least_instructions: |_| HOPS,
        ..Implementation::new(name, kernel, Metric::LatencyClocks, create)
    }
}

/// Who reads the cycle into the caches before it is timed.
#[derive(Clone, Copy, PartialEq)]
enum Warming {
    ByGroup,
    Alone,
}

struct Chase {
    node_words: usize,
    /// The place of each node in words, in the order of the cycle. There is an odd count of them.
    order: Vec<u32>,
    warming: Warming,
    /// Each run goes on from the one before, so that it does not find that run's lines cached.
    hops_made: Cell<usize>,
    next: Buffer,
    out: Buffer,
}

fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    (1..items.len()).for_each(|last| items.swap(last, random(last as u64) as usize % (last + 1)));
    items
}

/// A cycle through the first word of each node that fits in `bytes`.
fn even_cycle(bytes: usize, node_words: usize) -> Vec<u32> {
    let nodes = (bytes / 4 / node_words - 1) | 1;
    shuffled((0..nodes).map(|node| (node * node_words) as u32).collect())
}

/// Nodes that are a power of two apart would all fall into a few of a cache's sets. So each lies
/// somewhere within its own `node_words`, at a place that keeps the sets evenly filled.
/// `cl/chase.cl` does the same.
fn spread_place(node: usize, node_words: usize) -> u32 {
    let (node, node_words) = (node as u32, node_words as u32);
    let (quarter, parity) = (node_words / 4, |bits: u32| bits.count_ones() % 2);
    node * node_words
        + (2 * parity(node) + parity(node & 0x5555_5555)) * quarter
        + (node.wrapping_mul(0x9e37_79b1) >> 12 & (quarter - 1) & !15)
}

fn spread_node_words(workspace: &Workspace) -> Outcome<usize> {
    match workspace.parameter(STRIDE) / 4 {
        ..4 => Err(Fault::unsupported("this chase needs a stride of at least 16 bytes")),
        words => Ok(words),
    }
}

impl Chase {
    fn by_lines(workspace: &mut Workspace, node_words: usize, warming: Warming) -> Created {
        Self::in_buffer(workspace, even_cycle(workspace.size(), node_words), node_words, warming)
    }

    /// Each node is followed by its neighbour, which is a hit if one fetch brings in both.
    fn in_pairs(workspace: &mut Workspace) -> Created {
        let node_words = spread_node_words(workspace)?;
        let nodes = ((workspace.size() / 4 / node_words).max(4) - 1) | 1;
        let pairs = shuffled((0..nodes.div_ceil(2)).collect());
        // Half of the pairs go downwards, so that fetching the next line is of no use.
        let visited = pairs.into_iter().flat_map(|pair| {
            let first = 2 * pair + random(pair as u64) as usize % 2;
            [first, first ^ 1]
        });
        let order = visited.filter(|node| *node < nodes).map(|node| spread_place(node, node_words));
        Self::in_buffer(workspace, order.collect(), node_words, Warming::ByGroup)
    }

    fn by_pages(workspace: &mut Workspace) -> Created {
        let (pages, node_words) = (workspace.parameter(PAGES), spread_node_words(workspace)?);
        if 4 * pages * node_words > MAX_SPAN_BYTES {
            return Err(Fault::unsupported("its pages would span more than 4 GiB"));
        }
        let places = (0..(pages - 1) | 1).map(|node| spread_place(node, node_words));
        Self::in_buffer(workspace, shuffled(places.collect()), node_words, Warming::ByGroup)
    }

    fn in_buffer(
        workspace: &mut Workspace,
        order: Vec<u32>,
        node_words: usize,
        warming: Warming,
    ) -> Created {
        let next = workspace.buffer(order.len() * node_words)?;
        workspace.link(&next, &order)?;
        Self::create(workspace, next, order, node_words, warming)
    }

    /// The image is about square, since a card lays its texels out in tiles.
    fn through_image(workspace: &mut Workspace) -> Created {
        let texels = workspace.size() / 16;
        workspace.claim_on_host(4 * texels)?;
        let width = 1 << (texels.ilog2() / 2);
        let height = texels / width;
        let order = even_cycle(16 * width * height, IMAGE_NODE_WORDS);
        let mut contents = vec![[0u32; 4]; width * height];
        for (place, after) in order.iter().zip(order.iter().cycle().skip(1)) {
            let (texel, width) = (after / 4, width as u32);
            contents[*place as usize / 4] = [texel % width, texel / width, 0, 0];
        }
        let format = ImageFormat::plain(ElementType { scalar: Scalar::Int, lanes: 4 });
        let image = workspace.image(format, [width, height], bytemuck::cast_slice(&contents))?;
        Self::create(workspace, image, order, IMAGE_NODE_WORDS, Warming::ByGroup)
    }

    fn create(
        workspace: &mut Workspace,
        next: Buffer,
        order: Vec<u32>,
        node_words: usize,
        warming: Warming,
    ) -> Created {
        let out = workspace.output(1 + workspace.work_items)?;
        Ok(Box::new(Self { node_words, order, warming, hops_made: Cell::new(0), next, out }))
    }

    fn place(&self) -> u32 {
        self.order[self.hops_made.get() % self.order.len()]
    }

    fn nodes_to_warm(&self, line_bytes: usize) -> usize {
        let nodes = self.order.len();
        match self.warming {
            Warming::Alone => nodes.min(MAX_LONE_WARM_NODES),
            Warming::ByGroup if nodes * line_bytes.min(4 * self.node_words) > MAX_WARM_BYTES => 0,
            Warming::ByGroup => nodes,
        }
    }
}

impl Instance for Chase {
    fn work(&self) -> Work {
        Work { steps: Some(HOPS as f64), ..Work::default() }
    }

    fn warms_with_a_group(&self) -> bool {
        self.warming == Warming::ByGroup
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let warm = self.nodes_to_warm(launcher.workspace.line_bytes);
        launcher.launch_loop(arguments![
            &self.out,
            &self.next,
            self.place(),
            warm,
            self.node_words
        ])?;
        self.hops_made.set(self.hops_made.get() + HOPS * launcher.iterations as usize);
        Ok(())
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        expect_equal(
            "the chase's last place",
            launcher.workspace.read(&self.out, 1)?[0],
            self.place(),
        )
    }
}
