//! The launches of a benchmark in their order, once every axis has a value.

use super::quantity::{LineError, Quantity};
use super::resolve::{Binding, Grid, LoopShape};
use super::{Argument, ArgumentKind, KernelCall};
use crate::suite::{Defines, Snippet};
use serde::{Deserialize, Serialize};

pub const MAX_LAUNCHES: usize = 10_000;

/// One `[[benchmark.launch]]`, or the only launch of a benchmark that has none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub name: Snippet,
    /// `None` if its warps are swept.
    pub global: Option<Vec<Quantity>>,
    pub local: Option<Vec<Quantity>>,
    /// Each counter with its first and its last value, the outermost first.
    pub repeat: Vec<(String, [Quantity; 2])>,
    pub arguments: Vec<Passed<Argument>>,
    pub arguments_line: usize,
    /// The two of the benchmark's arguments whose names change places after each launch.
    pub swap: Option<[usize; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Passed<T> {
    /// An index into the benchmark's arguments.
    Shared(usize),
    Own(T),
}

#[derive(Clone, Debug)]
pub struct ScheduledLaunch {
    /// An index into the entries.
    pub entry: usize,
    pub grid: Grid,
    pub arguments: Vec<Passed<Binding>>,
}

#[derive(Clone, Debug)]
pub struct Schedule {
    /// Never empty.
    pub launches: Vec<ScheduledLaunch>,
    /// For the name of each of the benchmark's arguments, the argument that it stands for by now.
    pub places: Vec<usize>,
    /// Values of counters that have been tried, also those that led to no launch.
    pub steps: usize,
}

impl Entry {
    pub fn quantities(&self) -> impl Iterator<Item = &Quantity> {
        let own = self.arguments.iter().flat_map(|passed| match passed {
            Passed::Own(argument) => argument.kind.quantities(),
            Passed::Shared(_) => Vec::new(),
        });
        self.global
            .iter()
            .chain(&self.local)
            .flatten()
            .chain(self.repeat.iter().flat_map(|(_, ends)| ends))
            .chain(own)
    }

    /// The declaration of each of its arguments. `shared` are the benchmark's.
    pub fn declared<'a>(&'a self, shared: &'a [Argument]) -> impl Iterator<Item = &'a Argument> {
        self.arguments.iter().map(|passed| match passed {
            Passed::Shared(index) => &shared[*index],
            Passed::Own(argument) => argument,
        })
    }
}

impl KernelCall {
    /// `bindings` are those of the benchmark's arguments.
    pub fn schedule(
        &self,
        axes: &Defines,
        shape: LoopShape,
        bindings: &[Binding],
    ) -> Result<Schedule, LineError> {
        let mut schedule =
            Schedule { launches: Vec::new(), places: (0..bindings.len()).collect(), steps: 0 };
        for (index, entry) in self.entries.iter().enumerate() {
            if entry.swap.is_some_and(|[a, b]| bindings[a].extent() != bindings[b].extent()) {
                return Err(LineError {
                    line: entry.name.line,
                    message: "`swap` takes two buffers of the same size".into(),
                });
            }
            schedule.add((index, entry), 0, &mut axes.clone(), shape)?;
        }
        if schedule.launches.is_empty() {
            return Err(LineError {
                line: self.main().name.line,
                message: "every `repeat` is empty, so nothing is launched".into(),
            });
        }
        Ok(schedule)
    }
}

impl Schedule {
    /// The first `known` counters of the entry have their values among `axes`.
    fn add(
        &mut self,
        (index, entry): (usize, &Entry),
        known: usize,
        axes: &mut Defines,
        shape: LoopShape,
    ) -> Result<(), LineError> {
        self.steps += 1;
        if self.launches.len() == MAX_LAUNCHES || self.steps > 10 * MAX_LAUNCHES {
            return Err(LineError {
                line: entry.name.line,
                message: format!(
                    "a job has at most {MAX_LAUNCHES} launches, and this one has more"
                ),
            });
        }
        if let Some((counter, [first, last])) = entry.repeat.get(known) {
            for value in first.whole(axes)?..=last.whole(axes)? {
                axes.insert(counter.clone(), value);
                self.add((index, entry), known + 1, axes, shape)?;
            }
            axes.remove(counter);
            return Ok(());
        }
        let pass = |passed: &Passed<Argument>| match passed {
            Passed::Shared(name) => Ok(Passed::Shared(self.places[*name])),
            Passed::Own(Argument { kind: ArgumentKind::Buffer(_), .. }) => {
                unreachable!("a launch has no buffers of its own")
            }
            Passed::Own(argument) => argument.kind.bind(axes, shape).map(Passed::Own),
        };
        let arguments = entry.arguments.iter().map(pass).collect::<Result<_, _>>()?;
        self.launches.push(ScheduledLaunch {
            entry: index,
            grid: entry.grid(axes, shape)?,
            arguments,
        });
        if let Some([a, b]) = entry.swap {
            self.places.swap(a, b);
        }
        Ok(())
    }
}
