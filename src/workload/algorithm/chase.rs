//! Latency: one work-item follows a random cycle, which no prefetcher can foresee.

use super::compare::expect_equal;
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::workspace::Workspace;
use crate::device::Buffer;
use crate::kernel::random;
use crate::result::Metric;
use crate::workload::fault::Outcome;
use crate::workload::interface::{LaunchKind, Work};
use std::cell::Cell;

/// In each iteration.
const HOPS: usize = 16;
/// Odd, so that no count of iterations short of it ends where it began.
const LOCAL_NODES: usize = 255;
/// A larger cycle is not read beforehand, as that would leave only a part of it in the cache.
const MAX_WARM_BYTES: usize = 64 << 20;

pub const ALL: &[Implementation] = &[
    Implementation {
        name: "global_chase",
        kernel: "chase",
        metric: Metric::LatencyClocks,
        kind: LaunchKind::Chain,
        takes_lone_items: true,
        has_short_loop: false,
        placements: 1,
        least_instructions: |_| 1,
        create: |workspace| {
            // A node to each cache line, and an odd count of them, as in local memory.
            let node_bytes = workspace.target().cache_line_bytes;
            Chase::create(workspace, workspace.size() / node_bytes - 1, node_bytes / 4)
        },
    },
    Implementation {
        kind: LaunchKind::Chain,
        has_short_loop: true,
        ..Implementation::new("local_chase", "chase_local", Metric::LatencyClocks, |workspace| {
            Chase::create(workspace, LOCAL_NODES, 1)
        })
    },
];

struct Chase {
    node_words: usize,
    /// The place of each node, in the order of the cycle.
    order: Vec<u32>,
    /// Each run goes on from the one before, so that it does not find that run's lines cached.
    hops_made: Cell<usize>,
    next: Buffer,
    out: Buffer,
}

impl Chase {
    fn create(workspace: &mut Workspace, nodes: usize, node_words: usize) -> Created {
        let (next, out) =
            (workspace.buffer(nodes * node_words)?, workspace.output(1 + workspace.work_items)?);
        workspace.claim_on_host(nodes * (node_words + 2))?;
        let mut order: Vec<u32> = (0..nodes).map(|node| (node * node_words) as u32).collect();
        (1..nodes).for_each(|last| order.swap(last, random(last as u64) as usize % (last + 1)));
        let mut successors = vec![0; nodes];
        for (place, after) in order.iter().zip(order.iter().cycle().skip(1)) {
            successors[*place as usize / node_words] = *after;
        }
        // Only a node's first word is ever read, so the others may as well be the same.
        let shift = node_words.ilog2();
        workspace.write_each(&next, nodes * node_words, |index| successors[index >> shift])?;
        Ok(Box::new(Self { node_words, order, hops_made: Cell::new(0), next, out }))
    }

    fn place(&self) -> u32 {
        self.order[self.hops_made.get() % self.order.len()]
    }
}

impl Instance for Chase {
    fn work(&self) -> Work {
        Work { steps: Some(HOPS as f64), ..Work::default() }
    }

    fn warms_with_a_group(&self) -> bool {
        true
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let warm = if self.next.bytes <= MAX_WARM_BYTES { self.order.len() } else { 0 };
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
