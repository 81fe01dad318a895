//! Holds the device at a peak that has been found, for its energy or for a soak.

use super::energy::{self, Draw};
use super::instruments::Instruments;
use super::repeater::Repeater;
use super::settings::Progress;
use super::soak::{self, Soaker};
use crate::result::{Params, Soak};
use crate::workload::{Fault, FormPlan};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Hold {
    Energy,
    Soak { seconds: f64 },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Held {
    pub draw: Option<Draw>,
    pub soak: Option<Soak>,
    pub fault: Option<Fault>,
}

impl Hold {
    pub(super) fn run(
        self,
        plan: &FormPlan<'_>,
        peak: &Params,
        instruments: &mut Instruments,
        report: &dyn Fn(Progress),
    ) -> Held {
        let mut held = Held::default();
        let outcome = match self {
            Self::Energy => Repeater::new(plan, peak, instruments, energy::LAUNCH_SECONDS)
                .and_then(|mut repeater| {
                    energy::at_peak(&*instruments.context.device, &mut repeater)
                })
                .map(|draw| held.draw = Some(draw)),
            Self::Soak { seconds } => Repeater::new(plan, peak, instruments, soak::LAUNCH_SECONDS)
                .and_then(|repeater| {
                    let (metric, record) =
                        (plan.workload.metric().without_clock(), held.soak.insert(Soak::default()));
                    Soaker { instruments, repeater, metric, record }
                        .run(seconds, &|so_far| report(Progress::Soak(so_far.clone())))
                }),
        };
        Held { fault: outcome.err(), ..held }
    }
}
