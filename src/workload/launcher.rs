//! Makes and times the launches of one run of a workload, at one tuning.

use super::{Outcome, Problem, Rig};
use crate::device::{Arg, Buffer, Geometry, Kernel, Launch, Program, Timing};
use crate::measure::Fault;
use crate::result::Params;
use std::collections::HashMap;
use std::time::Instant;

/// Local memory that a driver may take for itself: the oldest NVIDIA cards pass arguments in it.
const RESERVED_LOCAL_BYTES: usize = 256;

/// A kernel's arguments, from buffers, numbers and `Arg::Local`.
macro_rules! arguments {
    ($($argument:expr),* $(,)?) => { &[$($crate::device::Arg::from($argument)),*] };
}
pub(super) use arguments;

pub struct Launcher<'a> {
    pub rig: &'a Rig<'a>,
    /// A batch chooses its own count of groups for each launch.
    pub geometry: Geometry,
    pub iterations: u32,
    /// Where a loop's kernel may record its cycle counters.
    pub stamps: Option<Buffer>,
    /// Launches that may wait in the queue at once.
    pub queue_depth: usize,
    pub tuning: &'a Params,
    program: Program,
    kernels: HashMap<&'static str, Kernel>,
    launched: Vec<(Launch, Geometry)>,
    longest_wait: f64,
}

/// The times of one run.
pub struct Pass {
    /// `event` is the sum over the launches, and `wall` runs from the first call to the last end.
    pub timing: Timing,
    pub launches: usize,
    /// The longest launch by its event, and the longest wait for the queue by the host's clock.
    pub longest: Timing,
    /// Of the launch with the most work-items.
    pub geometry: Option<Geometry>,
}

impl<'a> Launcher<'a> {
    pub fn new(rig: &'a Rig<'a>, program: Program, tuning: &'a Params, geometry: Geometry) -> Self {
        Self {
            rig,
            geometry,
            iterations: 1,
            stamps: None,
            queue_depth: 1,
            tuning,
            program,
            kernels: HashMap::new(),
            launched: Vec::new(),
            longest_wait: 0.0,
        }
    }

    pub fn group_size(&self) -> usize {
        self.geometry.group_size
    }

    /// Indices for each group of a kernel that does little for each.
    pub fn flat_tile(&self) -> usize {
        (4 * self.group_size()).max(if self.rig.target.is_cpu { 4096 } else { 0 })
    }

    /// The largest power of two of elements, up to `wanted`, that a group's local memory holds.
    pub fn fitting_locally(
        &self,
        wanted: usize,
        element_bytes: usize,
        other_bytes: usize,
    ) -> usize {
        let room = self.local_limit().saturating_sub(RESERVED_LOCAL_BYTES + other_bytes);
        1 << (room / element_bytes).min(wanted).max(16).ilog2()
    }

    fn local_limit(&self) -> usize {
        self.rig.target.local_bytes.map_or(16 << 10, |bytes| bytes as usize)
    }

    pub fn kernel(&mut self, name: &'static str) -> Outcome<&Kernel> {
        if !self.kernels.contains_key(name) {
            let kernel = (self.rig.queue.kernel(&self.program, name))
                .map_err(|_| Fault::failed(format!("the source has no kernel named `{name}`")))?;
            self.kernels.insert(name, kernel);
        }
        Ok(&self.kernels[name])
    }

    /// The kernel with its arguments set, if the device can launch it.
    pub fn bound(&mut self, name: &'static str, arguments: &[Arg<'_>]) -> Outcome<&Kernel> {
        let (size, local_limit) = (self.group_size(), self.local_limit());
        let kernel = self.kernel(name)?;
        if kernel.arguments != arguments.len() {
            return Err(Fault::failed(format!(
                "`{name}` is given {} arguments, but takes {}; see the built-in kernel",
                arguments.len(),
                kernel.arguments
            )));
        }
        if let Some(most) = kernel.max_group_size.filter(|most| size > *most as usize) {
            return Err(Fault::skipped(format!("`{name}` allows groups of at most {most}")));
        }
        if kernel.required_group_size.is_some_and(|required| required as usize != size) {
            return Err(Fault::skipped(format!("`{name}` requires another size of work-group")));
        }
        let passed = arguments.iter().map(|argument| match argument {
            Arg::Local(bytes) => *bytes,
            _ => 0,
        });
        let local_bytes = kernel.local_bytes as usize + passed.sum::<usize>();
        if local_bytes > local_limit {
            return Err(Fault::skipped(format!(
                "it needs {local_bytes} bytes of local memory, and a group has at most {local_limit}"
            )));
        }
        for (index, argument) in arguments.iter().enumerate() {
            kernel.set(index, *argument)?;
        }
        Ok(kernel)
    }

    pub fn launch(&mut self, name: &'static str, groups: usize, arguments: &[Arg<'_>]) -> Outcome {
        let (queue, geometry) = (self.rig.queue, Geometry { groups, ..self.geometry });
        let kernel = self.bound(name, arguments)?;
        let start = Instant::now();
        let launch = queue.enqueue(kernel, geometry)?;
        self.launched.push((launch, geometry));
        if self.launched.len().is_multiple_of(self.queue_depth) {
            queue.finish()?;
            self.longest_wait = self.longest_wait.max(start.elapsed().as_secs_f64());
        }
        Ok(())
    }

    /// Launches the workload's kernel, whose arguments begin with the iterations and the stamps.
    pub fn launch_loop(&mut self, own: &[Arg<'_>]) -> Outcome {
        let stamps = self.stamps.clone().expect("a loop is given stamps");
        let arguments = [arguments![self.iterations, &stamps], own].concat();
        self.launch(self.rig.workload.kernel, self.geometry.groups, &arguments)
    }

    pub fn pass(&mut self, problem: &dyn Problem) -> Outcome<Pass> {
        problem.restore(self.rig)?;
        self.launched.clear();
        self.longest_wait = 0.0;
        let start = Instant::now();
        let outcome = problem.run(self);
        // Even after a refusal, no launch may be left running.
        self.rig.queue.finish()?;
        let wall = start.elapsed().as_secs_f64();
        outcome?;
        let events: Option<Vec<f64>> =
            self.launched.iter().map(|(launch, _)| launch.seconds()).collect();
        let events = events.filter(|events| !events.is_empty());
        Ok(Pass {
            timing: Timing { event: events.as_ref().map(|events| events.iter().sum()), wall },
            launches: self.launched.len(),
            longest: Timing {
                event: events.and_then(|events| events.into_iter().reduce(f64::max)),
                wall: self.longest_wait,
            },
            geometry: (self.launched.iter().map(|(_, geometry)| *geometry))
                .max_by_key(|one| one.groups),
        })
    }
}
