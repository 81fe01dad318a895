//! Makes and times the launches of one run of a workload, at one tuning.

use super::workspace::Workspace;
use crate::device::{Arg, Buffer, Event, Geometry, Kernel, Program, Timing};
use crate::result::Params;
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::Launch;
use std::collections::HashMap;
use std::rc::Rc;

/// Local memory that a driver may take for itself: the oldest NVIDIA cards pass arguments in it.
const RESERVED_LOCAL_BYTES: usize = 256;

/// A kernel's arguments, from buffers, numbers and `Arg::Local`.
macro_rules! arguments {
    ($($argument:expr),* $(,)?) => { &[$($crate::device::Arg::from($argument)),*] };
}
pub(super) use arguments;

pub struct Launcher {
    pub workspace: Rc<Workspace>,
    pub main_kernel: &'static str,
    /// A batch chooses its own count of groups for each launch.
    pub geometry: Geometry,
    pub iterations: u32,
    /// Where a loop's kernel may record its cycle counters.
    pub stamps: Option<Buffer>,
    /// Launches that may wait in the queue at once.
    pub queue_depth: usize,
    pub tuning: Params,
    program: Rc<dyn Program>,
    kernels: HashMap<&'static str, Box<dyn Kernel>>,
    launched: Vec<(Box<dyn Event>, Geometry)>,
    longest_wait: f64,
}

impl Launcher {
    pub fn new(
        workspace: Rc<Workspace>,
        program: Rc<dyn Program>,
        main_kernel: &'static str,
        tuning: Params,
    ) -> Self {
        Self {
            workspace,
            main_kernel,
            geometry: Geometry { groups: 1, group_size: 1 },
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
        (4 * self.group_size()).max(self.workspace.target().profile.least_tile)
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
        self.workspace.target().local_bytes.map_or(16 << 10, |bytes| bytes as usize)
    }

    pub fn kernel(&mut self, name: &'static str) -> Outcome<&dyn Kernel> {
        if !self.kernels.contains_key(name) {
            let kernel = self
                .program
                .kernel(name)
                .map_err(|_| Fault::mistake(format!("the source has no kernel named `{name}`")))?;
            self.kernels.insert(name, kernel);
        }
        Ok(&*self.kernels[name])
    }

    /// The kernel with its arguments set, if the device can launch it.
    pub fn bound(&mut self, name: &'static str, arguments: &[Arg<'_>]) -> Outcome<&dyn Kernel> {
        let (size, local_limit) = (self.group_size(), self.local_limit());
        let kernel = self.kernel(name)?;
        let limits = kernel.limits();
        if limits.arguments != arguments.len() {
            return Err(Fault::mistake(format!(
                "`{name}` is given {} arguments, but takes {}; see the built-in kernel",
                arguments.len(),
                limits.arguments
            )));
        }
        if let Some(most) = limits.max_group_size.filter(|most| size > *most as usize) {
            return Err(Fault::unsupported(format!("`{name}` allows groups of at most {most}")));
        }
        if limits.required_group_size().is_some_and(|required| required as usize != size) {
            return Err(Fault::unsupported(format!(
                "`{name}` requires another size of work-group"
            )));
        }
        let passed = arguments.iter().map(|argument| match argument {
            Arg::Local(bytes) => *bytes,
            _ => 0,
        });
        let local_bytes = limits.local_bytes as usize + passed.sum::<usize>();
        if local_bytes > local_limit {
            return Err(Fault::unsupported(format!(
                "it needs {local_bytes} bytes of local memory, and a group has at most {local_limit}"
            )));
        }
        for (index, argument) in arguments.iter().enumerate() {
            kernel.set(index, *argument)?;
        }
        Ok(kernel)
    }

    pub fn launch(&mut self, name: &'static str, groups: usize, arguments: &[Arg<'_>]) -> Outcome {
        let (workspace, geometry) = (self.workspace.clone(), Geometry { groups, ..self.geometry });
        let (device, kernel) = (workspace.device(), self.bound(name, arguments)?);
        let start = device.host_seconds();
        let event = kernel.enqueue(geometry)?;
        self.launched.push((event, geometry));
        if self.launched.len().is_multiple_of(self.queue_depth) {
            device.finish()?;
            self.longest_wait = self.longest_wait.max(device.host_seconds() - start);
        }
        Ok(())
    }

    /// Launches the workload's kernel, whose arguments begin with the iterations and the stamps.
    pub fn launch_loop(&mut self, own: &[Arg<'_>]) -> Outcome {
        let stamps = self.stamps.clone().expect("a loop is given stamps");
        let arguments = [arguments![self.iterations, &stamps], own].concat();
        self.launch(self.main_kernel, self.geometry.groups, &arguments)
    }

    /// Times all that `run` does.
    pub fn time(&mut self, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome<Launch> {
        self.launched.clear();
        self.longest_wait = 0.0;
        let start = self.workspace.device().host_seconds();
        let outcome = run(self);
        // Even after a refusal, no launch may be left running.
        self.workspace.device().finish()?;
        let wall = self.workspace.device().host_seconds() - start;
        outcome?;
        let events: Option<Vec<f64>> =
            self.launched.iter().map(|(event, _)| event.seconds()).collect();
        let events = events.filter(|events| !events.is_empty());
        Ok(Launch {
            timing: Timing { event: events.as_ref().map(|events| events.iter().sum()), wall },
            cycles: None,
            kernels: self.launched.len(),
            longest: Timing {
                event: events.and_then(|events| events.into_iter().reduce(f64::max)),
                wall: self.longest_wait,
            },
            largest: self
                .launched
                .iter()
                .map(|(_, geometry)| *geometry)
                .max_by_key(|one| one.groups),
        })
    }
}
