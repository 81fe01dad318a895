//! The cost of a launch, timed on the host with no events, which have a cost of their own.

use super::compare::expect_equal;
use super::implementation::{Created, Implementation, Instance};
use super::launcher::{Launcher, arguments};
use super::workspace::Workspace;
use crate::device::{Buffer, Geometry};
use crate::result::Metric;
use crate::workload::fault::Outcome;
use crate::workload::interface::Work;

pub const ALL: &[Implementation] = &[
    implementation("queued_launch", |workspace| {
        Ok(Box::new(Launches { count: 512, waits: false, counter: workspace.buffer(1)? }))
    }),
    implementation("round_trip_launch", |workspace| {
        Ok(Box::new(Launches { count: 64, waits: true, counter: workspace.buffer(1)? }))
    }),
];

const fn implementation(
    name: &'static str,
    create: fn(&mut Workspace) -> Created,
) -> Implementation {
    Implementation {
        takes_lone_items: false,
        ..Implementation::new(name, "count_launch", Metric::LatencySeconds, create)
    }
}

struct Launches {
    count: u32,
    /// Whether the host waits for each before it makes the next.
    waits: bool,
    counter: Buffer,
}

impl Instance for Launches {
    fn work(&self) -> Work {
        Work { steps: Some(self.count.into()), ..Work::default() }
    }

    fn restore(&self, launcher: &Launcher) -> Outcome {
        launcher.workspace.write(&self.counter, &[0])?;
        Ok(launcher.workspace.device().finish()?)
    }

    fn run(&self, launcher: &mut Launcher) -> Outcome {
        let (workspace, geometry) =
            (launcher.workspace.clone(), Geometry { groups: 1, ..launcher.geometry });
        let kernel = launcher.bound("count_launch", arguments![&self.counter])?;
        for _ in 0..self.count {
            kernel.enqueue_untimed(geometry)?;
            if self.waits {
                workspace.device().finish()?;
            }
        }
        Ok(())
    }

    fn verify(&self, launcher: &Launcher) -> Outcome {
        expect_equal(
            "the count of launches",
            launcher.workspace.read(&self.counter, 1)?[0],
            self.count,
        )
    }
}
