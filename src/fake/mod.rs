//! Stand-ins that make tests exact. Only the tests' build has them.
//!
//! A test of the executable chooses one by a variable of its environment:
//!
//! - `GPUBENCH_FAKE_CARD` names one of the cards in `chosen_card`, which then is the only device.
//! - With `GPUBENCH_EXACT_TIMES`, a real driver runs the kernels, and a formula gives their times.

// Unit tests use more of the card's faults than the executable offers.
#![cfg_attr(not(test), allow(dead_code))]

pub mod card;
pub mod devices;
mod exact_times;

use crate::device::{Meters, Reading};
use crate::hardware::{Reported, Target};
use crate::workload::{FormPlan, KernelPlan, Launchable, Outcome};
use card::{FakeCard, OtherWork};
use exact_times::ExactTimes;

/// The card that `GPUBENCH_FAKE_CARD` names, with what its driver reports.
pub fn chosen_card() -> Option<(Reported, FakeCard)> {
    let name = std::env::var("GPUBENCH_FAKE_CARD").ok()?;
    let sound = FakeCard::default();
    let card = match name.as_str() {
        "sound" => sound,
        "folding" => FakeCard { kept_ops: |_| 8.0, lanes: 1.0, ..sound },
        "past-its-limit" => FakeCard { lanes: 320.0, ..sound },
        "breaks-after-5-s" => FakeCard { breaks_at: 5.0, ..sound },
        "with-power-sensor" => {
            FakeCard { meters: |_, _| Meters { watts: Some(200.0), ..Meters::default() }, ..sound }
        }
        "shared" => FakeCard {
            other_work: Some(OtherWork::TakesTurns { turn: 1e-3, from: 0.0, until: f64::INFINITY }),
            sensors: |_| Reading { computing_processes: 9, ..Reading::default() },
            ..sound
        },
        "slow-tahiti" => {
            let reported = devices::gpu("AMD Accelerated Parallel Processing", "Tahiti", 32, 256);
            let target = Target::new(&reported, None);
            return Some((reported, FakeCard { target, lanes: 16.0, latency: 4.0, ..sound }));
        }
        _ => panic!("there is no fake card named {name}"),
    };
    Some((devices::gtx_770_reported(), card))
}

/// Lets the stand-ins see a kernel as `bind` makes it ready to launch.
pub fn intercept(
    plan: &FormPlan<'_>,
    kernel: &KernelPlan,
    bind: impl FnOnce() -> Outcome<Box<dyn Launchable>>,
) -> Outcome<Box<dyn Launchable>> {
    card::learn_step(plan, kernel);
    if std::env::var_os("GPUBENCH_EXACT_TIMES").is_none() {
        return bind();
    }
    Ok(Box::new(ExactTimes::new(plan, bind()?)))
}
