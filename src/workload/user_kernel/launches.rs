//! The launches of one tuning, with their kernels and arguments on the device.

use super::buffers::Buffers;
use super::signature;
use crate::device::{
    Arg, Buffer, Geometry, Kernel, KernelParameter, Passing, Program, Sampler, Signature, Timing,
    TypeMeaning,
};
use crate::input::suggestion;
use crate::suite::kernel::{Binding, Entry, Grid, Passed, Schedule};
use crate::suite::{KernelCall, UserKernel};
use crate::workload::context::Context;
use crate::workload::fault::{Fault, Outcome};
use crate::workload::interface::Launch;
use std::rc::Rc;

/// An argument, with whatever must stay alive for it.
enum Held {
    Memory(Buffer),
    Bytes(Vec<u8>),
    Local(usize),
    Sampler(Sampler),
}

struct ReadyLaunch {
    entry: usize,
    grid: Grid,
    arguments: Vec<Held>,
}

pub struct Launches {
    context: Rc<Context>,
    /// One for each entry.
    pub kernels: Vec<Box<dyn Kernel>>,
    launches: Vec<ReadyLaunch>,
    /// Structs that a kernel may change, each with its first contents.
    structs: Vec<(Buffer, Vec<u8>)>,
    /// For each buffer, whether any kernel may write to it.
    pub may_change: Vec<bool>,
    /// For the name of each buffer, the buffer that has it at the end.
    pub places: Vec<usize>,
    /// Whether the compiler has told the type of every argument.
    pub are_types_checked: bool,
    /// Launches that may wait in the queue at once.
    pub queue_depth: usize,
}

/// What `Launches::new` makes its launches of.
pub struct Job<'a> {
    pub declared: &'a UserKernel,
    pub call: &'a KernelCall,
    pub schedule: &'a Schedule,
    /// Those of the benchmark's arguments.
    pub bindings: &'a [Binding],
}

type Parameters<'a> = Option<&'a [KernelParameter]>;

fn find_kernel<'a>(
    program: &dyn Program,
    signatures: &'a [Signature],
    entry: &Entry,
) -> Outcome<(Box<dyn Kernel>, Parameters<'a>)> {
    let name = &entry.name.text;
    let kernel = program.kernel(name).map_err(|_| {
        let hint = suggestion(name, signatures.iter().map(|signature| signature.name.as_str()));
        Fault::mistake_at(entry.name.line, format!("the source has no kernel named `{name}`{hint}"))
    })?;
    let parameters = signatures
        .iter()
        .find(|signature| signature.name == *name)
        .and_then(|signature| signature.parameters.as_deref());
    let (taken, given) = (kernel.limits().arguments, entry.arguments.len());
    if taken != given {
        let names = parameters.map_or(String::new(), |all| {
            format!(" ({})", Vec::from_iter(all.iter().map(|one| one.name.as_str())).join(", "))
        });
        return Err(Fault::mistake_at(
            entry.arguments_line,
            format!("`{name}` takes {taken} arguments{names}, but is given {given}"),
        ));
    }
    Ok((kernel, parameters))
}

/// Without a `local` size, a kernel gets the groups that it requires.
fn with_required_group(grid: &Grid, kernel: &dyn Kernel) -> Grid {
    let required = kernel.limits().required_group.map(|sizes| sizes[..grid.global.len()].to_vec());
    Grid::new(grid.global.clone(), grid.local.clone().or(required))
}

impl Launches {
    pub fn new(
        context: &Rc<Context>,
        job: &Job<'_>,
        program: &dyn Program,
        signatures: &[Signature],
        buffers: &Buffers,
    ) -> Outcome<Self> {
        let Job { declared, call, schedule, bindings } = *job;
        let found = call.entries.iter().map(|entry| find_kernel(program, signatures, entry));
        let (kernels, parameters): (Vec<_>, Vec<Parameters<'_>>) = found.collect::<Outcome<_>>()?;
        // A timed loop's arguments may have other types than its signature shows, such as vectors of WIDTH.
        for (entry, parameters) in
            call.entries.iter().zip(&parameters).filter(|_| !declared.has_loop())
        {
            parameters.map_or(Ok(()), |parameters| {
                signature::check(entry, &declared.arguments, parameters, declared.is_job)
            })?;
        }
        let number_of = |argument: usize| {
            declared.buffers().position(|(index, _)| index == argument).expect("it is a buffer")
        };
        let mut own = Self {
            context: context.clone(),
            kernels,
            launches: Vec::new(),
            structs: Vec::new(),
            may_change: vec![false; buffers.on_device.len()],
            places: declared
                .buffers()
                .map(|(index, _)| number_of(schedule.places[index]))
                .collect(),
            are_types_checked: parameters.iter().all(|all| {
                all.is_some_and(|all| all.iter().all(|one| one.meaning != TypeMeaning::Unknown))
            }),
            queue_depth: 1,
        };
        for launch in &schedule.launches {
            let mut arguments = Vec::new();
            for (index, passed) in launch.arguments.iter().enumerate() {
                let parameter = parameters[launch.entry].map(|all| &all[index]);
                arguments.push(match passed {
                    Passed::Shared(argument) if bindings[*argument].extent().is_some() => {
                        own.may_change[number_of(*argument)] |=
                            parameter.is_none_or(|own| !own.is_constant);
                        Held::Memory(buffers.on_device[number_of(*argument)].clone())
                    }
                    Passed::Shared(argument) => own.hold(&bindings[*argument], parameter)?,
                    Passed::Own(binding) => own.hold(binding, parameter)?,
                });
            }
            let ready = ReadyLaunch {
                entry: launch.entry,
                grid: with_required_group(&launch.grid, &*own.kernels[launch.entry]),
                arguments,
            };
            own.set_arguments(&ready).map_err(|fault| {
                let entry = &call.entries[launch.entry];
                Fault::mistake_at(
                    entry.arguments_line,
                    format!("`{}` takes another type: {}", entry.name.text, fault.message),
                )
            })?;
            own.launches.push(ready);
        }
        Ok(own)
    }

    fn hold(&mut self, binding: &Binding, parameter: Option<&KernelParameter>) -> Outcome<Held> {
        let device = &self.context.device;
        Ok(match binding {
            Binding::Struct(bytes)
                if parameter.is_some_and(|own| own.passing == Passing::Buffer) =>
            {
                let buffer = device.buffer(bytes.len())?;
                device.write(&buffer, 0, bytes)?;
                self.structs.extend(
                    parameter
                        .filter(|own| !own.is_constant)
                        .map(|_| (buffer.clone(), bytes.clone())),
                );
                Held::Memory(buffer)
            }
            Binding::Struct(bytes) => Held::Bytes(bytes.clone()),
            Binding::Value(ty, lanes) => Held::Bytes(ty.to_bytes(lanes)),
            Binding::Local { bytes } => Held::Local(*bytes),
            Binding::Sampler(settings) => Held::Sampler(
                device.sampler(*settings).map_err(|error| Fault::unsupported(error.to_string()))?,
            ),
            Binding::Buffer(_) => unreachable!("buffers are shared"),
        })
    }

    fn set_arguments(&self, launch: &ReadyLaunch) -> Outcome {
        for (index, held) in launch.arguments.iter().enumerate() {
            let argument = match held {
                Held::Memory(buffer) => Arg::Buffer(buffer),
                Held::Bytes(bytes) => Arg::Bytes(bytes),
                Held::Local(bytes) => Arg::Local(*bytes),
                Held::Sampler(sampler) => Arg::Sampler(sampler),
            };
            self.kernels[launch.entry]
                .set(index, argument)
                .map_err(|error| Fault::mistake(error.to_string()))?;
        }
        Ok(())
    }

    /// That of the launch with the most work-items.
    pub fn largest_grid(&self) -> &Grid {
        self.launches
            .iter()
            .map(|launch| &launch.grid)
            .max_by_key(|grid| grid.work_items())
            .expect("a schedule is never empty")
    }

    /// The most local memory that a group of any launch has.
    pub fn local_bytes(&self) -> u64 {
        let passed = |held: &Held| if let Held::Local(bytes) = held { *bytes as u64 } else { 0 };
        let of_launch = |launch: &ReadyLaunch| launch.arguments.iter().map(passed).sum::<u64>();
        // A driver may count the local arguments that have been set as the kernel's own, but these limits were read before.
        self.launches
            .iter()
            .map(|launch| self.kernels[launch.entry].limits().local_bytes + of_launch(launch))
            .max()
            .unwrap_or(0)
    }

    pub fn count_of(&self, entry: usize) -> usize {
        self.launches.iter().filter(|launch| launch.entry == entry).count()
    }

    /// Runs all the launches to their end. Also gives each entry's time, if the driver's events tell it.
    pub fn run(&self) -> Outcome<(Launch, Option<Vec<f64>>)> {
        let device = &self.context.device;
        self.structs.iter().try_for_each(|(buffer, bytes)| device.write(buffer, 0, bytes))?;
        let (start, mut events, mut longest_wait) = (device.host_seconds(), Vec::new(), 0.0_f64);
        let mut last_wait = start;
        for launch in &self.launches {
            if self.launches.len() > 1 {
                self.set_arguments(launch)?;
            }
            let enqueued = self.kernels[launch.entry]
                .enqueue_grid(&launch.grid.global, launch.grid.local.as_deref());
            // A launch that the driver refuses has not run, and so has damaged nothing.
            let event = enqueued.map_err(|error| {
                let _ = device.finish();
                Fault::unsupported(format!("{error}; the group may not suit the kernel's registers or its `reqd_work_group_size`"))
            })?;
            if (events.len() + 1).is_multiple_of(self.queue_depth)
                || events.len() + 1 == self.launches.len()
            {
                event.wait()?;
                let now = device.host_seconds();
                longest_wait = longest_wait.max(now - std::mem::replace(&mut last_wait, now));
            }
            events.push(event);
        }
        let times: Option<Vec<f64>> = events.iter().map(|event| event.seconds()).collect();
        let of_entry = |times: &[f64], entry: usize| {
            self.launches
                .iter()
                .zip(times)
                .filter(|(launch, _)| launch.entry == entry)
                .map(|(_, seconds)| seconds)
                .sum()
        };
        let grid = self.largest_grid();
        let launch = Launch {
            timing: Timing {
                event: times.as_ref().map(|times| times.iter().sum()),
                wall: last_wait - start,
            },
            cycles: None,
            kernels: events.len(),
            longest: Timing {
                event: times.as_ref().and_then(|times| times.iter().copied().reduce(f64::max)),
                wall: longest_wait,
            },
            largest: grid
                .group_size()
                .map(|group_size| Geometry { groups: grid.work_items() / group_size, group_size }),
        };
        Ok((
            launch,
            times.map(|times| {
                (0..self.kernels.len()).map(|entry| of_entry(&times, entry)).collect()
            }),
        ))
    }
}
