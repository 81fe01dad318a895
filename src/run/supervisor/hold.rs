//! The parent's side of holding the device at a peak.

use super::{LEAST_PATIENCE, Supervisor, explain};
use crate::build::{Built, Pool};
use crate::device::Source;
use crate::measure::{Held, Hold, Progress};
use crate::result::{Energy, Params, Soak, Status};
use crate::run::request::Observer;
use crate::worker::{Attendant, Worker};
use crate::workload::Fault;
use anyhow::{Result, anyhow, bail};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Gives the worker new time with each report, so that a soak may last and a hang may not.
struct WhileReporting<'a> {
    pool: &'a Pool,
    patience: Duration,
    last_sign: Instant,
    on_soak: &'a mut dyn FnMut(Soak),
}

impl Attendant for WhileReporting<'_> {
    fn deadline(&self) -> Instant {
        self.last_sign + self.patience
    }

    fn binary(&mut self, source: &Arc<Source>) -> Option<Built> {
        self.pool.get(source, Some(self.deadline()))
    }

    fn report(&mut self, progress: Progress) {
        if let Progress::Soak(so_far) = progress {
            (self.on_soak)(so_far);
        }
        self.last_sign = Instant::now();
    }
}

impl Supervisor<'_> {
    /// The device must be open.
    fn attend<T>(
        &mut self,
        on_soak: &mut dyn FnMut(Soak),
        ask: impl FnOnce(&mut Worker, &mut dyn Attendant) -> T,
    ) -> T {
        let (pool, patience) = (&self.builds.pool, self.request.timeout + LEAST_PATIENCE);
        let worker = self.worker.as_mut().expect("it has just been opened");
        ask(worker, &mut WhileReporting { pool, patience, last_sign: Instant::now(), on_soak })
    }

    pub fn require_power_sensor(&mut self, observer: &mut dyn Observer) -> Result<()> {
        self.open(observer)?;
        if !self.attend(&mut drop, Worker::has_power_sensor).unwrap_or(false) {
            bail!(
                "--energy needs a power sensor, and none was found for device {}; NVIDIA's are read through \
                 NVML, and AMD's through amdgpu on Linux. Nothing was measured",
                self.device.number
            );
        }
        Ok(())
    }

    pub fn idle_power(&mut self, observer: &mut dyn Observer) -> Result<Energy> {
        self.open(observer)?;
        self.builds.wait_until_idle();
        let answer = self.attend(&mut drop, Worker::idle_power);
        let why = |loss| explain(&loss, "", self.request.timeout);
        answer
            .map_err(why)
            .and_then(|energy| energy.map_err(|fault| fault.reason))
            .map_err(|why| anyhow!("the idle power could not be read: {why}"))
    }

    /// A worker that crashes or hangs gives a fault. The error is for a device that cannot be opened.
    pub fn hold(
        &mut self,
        (index, form, peak): (usize, usize, &Params),
        hold: Hold,
        observer: &mut dyn Observer,
        on_soak: &mut dyn FnMut(Soak, &mut dyn Observer),
    ) -> Result<Held> {
        self.open(observer)?;
        self.is_used = true;
        let (benchmark, mut latest) = (&self.request.benchmarks[index], None);
        let keep = &mut |so_far: Soak| on_soak(latest.insert(so_far).clone(), observer);
        let outcome = self
            .attend(keep, |worker, attendant| worker.hold(benchmark, form, peak, hold, attendant));
        let held = outcome.unwrap_or_else(|loss| Held {
            draw: None,
            soak: latest,
            fault: Some(Fault::failed(explain(&loss, "", self.request.timeout))),
        });
        if held.fault.as_ref().is_some_and(|fault| fault.status == Status::Failed) {
            self.stop_worker();
        }
        Ok(held)
    }
}
