//! The cost of a launch, timed on the host with no events, which have a cost of their own.

use super::launcher::arguments;
use super::{Amount, Launcher, Made, Outcome, Problem, Rig, Workload, expect_equal};
use crate::device::{Buffer, Geometry};
use crate::result::Metric;

pub const ALL: &[Workload] = &[
    workload("queued_launch", |rig| {
        Ok(Box::new(Launches { count: 512, waits: false, counter: rig.buffer(1)? }))
    }),
    workload("round_trip_launch", |rig| {
        Ok(Box::new(Launches { count: 64, waits: true, counter: rig.buffer(1)? }))
    }),
];

const fn workload(name: &'static str, create: fn(&mut Rig<'_>) -> Made) -> Workload {
    Workload {
        takes_lone_items: false,
        ..Workload::new(name, "count_launch", Metric::LatencySeconds, &[], create)
    }
}

struct Launches {
    count: u32,
    /// Whether the host waits for each before it makes the next.
    waits: bool,
    counter: Buffer,
}

impl Problem for Launches {
    fn amount(&self) -> Amount {
        Amount { steps: Some(self.count.into()), ..Amount::default() }
    }

    fn restore(&self, rig: &Rig<'_>) -> Outcome {
        rig.write(&self.counter, &[0])?;
        Ok(rig.queue.finish()?)
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        let (queue, geometry) = (launcher.rig.queue, Geometry { groups: 1, ..launcher.geometry });
        let kernel = launcher.bound("count_launch", arguments![&self.counter])?;
        for _ in 0..self.count {
            queue.enqueue_untimed(kernel, geometry)?;
            if self.waits {
                queue.finish()?;
            }
        }
        Ok(())
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        expect_equal("the count of launches", launcher.rig.read(&self.counter, 1)?[0], self.count)
    }
}
