//! Latency: one work-item follows a random cycle, which no prefetcher can foresee.

use super::launcher::arguments;
use super::{
    Amount, Launcher, Made, Outcome, Pace, Parameter, Problem, Rig, SIZE, Workload, expect_equal,
};
use crate::device::Buffer;
use crate::kernel::random;
use crate::result::Metric;
use std::cell::Cell;

/// In each iteration.
const HOPS: usize = 16;
/// Odd, so that no count of iterations short of it ends where it began.
const LOCAL_NODES: usize = 255;
/// A larger cycle is not read beforehand, as that would leave only a part of it in the cache.
const MAX_WARM_BYTES: usize = 64 << 20;

pub const ALL: &[Workload] = &[
    Workload {
        name: "global_chase",
        kernel: "chase",
        metric: Metric::LatencyClocks,
        pace: Pace::Chain,
        parameters: &[Parameter::new(SIZE, 1 << 24, [1024, 1 << 32]).multiple_of(1024)],
        takes_lone_items: true,
        create: |rig| {
            // A node to each cache line, and an odd count of them, as in local memory.
            let node_bytes = if rig.target.is_cpu { 64 } else { 128 };
            Chase::create(rig, rig.size() / node_bytes - 1, node_bytes / 4)
        },
    },
    Workload {
        pace: Pace::Chain,
        ..Workload::new("local_chase", "chase_local", Metric::LatencyClocks, &[], |rig| {
            Chase::create(rig, LOCAL_NODES, 1)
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
    fn create(rig: &mut Rig<'_>, nodes: usize, node_words: usize) -> Made {
        let (next, out) = (rig.buffer(nodes * node_words)?, rig.output(1 + rig.work_items)?);
        rig.claim_on_host(nodes * (node_words + 1))?;
        let mut order: Vec<u32> = (0..nodes).map(|node| (node * node_words) as u32).collect();
        (1..nodes).for_each(|last| order.swap(last, random(last as u64) as usize % (last + 1)));
        let mut words = vec![0; nodes * node_words];
        for (place, after) in order.iter().zip(order.iter().cycle().skip(1)) {
            words[*place as usize] = *after;
        }
        rig.write(&next, &words)?;
        Ok(Box::new(Self { node_words, order, hops_made: Cell::new(0), next, out }))
    }

    fn place(&self) -> u32 {
        self.order[self.hops_made.get() % self.order.len()]
    }
}

impl Problem for Chase {
    fn amount(&self) -> Amount {
        Amount { steps: Some(HOPS as f64), ..Amount::default() }
    }

    fn warms_with_a_group(&self) -> bool {
        true
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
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

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        expect_equal("the chase's last place", launcher.rig.read(&self.out, 1)?[0], self.place())
    }
}
