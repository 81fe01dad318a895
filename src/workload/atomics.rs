//! Atomic operations in a loop, and the counters that they must leave in any order.

use super::launcher::arguments;
use super::pattern::Pattern;
use super::{
    Amount, Launcher, Made, Outcome, Pace, Parameter, Problem, Rig, Workload, expect_equal,
};
use crate::device::{Arg, Buffer};
use crate::result::Metric;

/// Operations in one iteration of `cl/atomics.cl`.
const REPEATS: u64 = 16;
/// Keeps the counters of a CPU's threads in different cache lines.
const CPU_SPACING: usize = 32;

/// Work-items on each address. 0 is all that can reach it.
const CONTENTION: Parameter = Parameter::new("contention", 1, [0, 1 << 30]);
const USED: Parameter = Parameter::new("USED", 0, [0, 1]);

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Min,
    Max,
    Exchange,
    CompareExchange,
    FloatAdd,
}

macro_rules! workloads {
    ($($name:literal: $operation:ident, $words:literal;)+) => {
        &[
            $(workloads!("global", $name, $operation, $words, false),)+
            $(workloads!("local", $name, $operation, $words, true),)+
            chain("global_atomic_chain", "global_add_chain"),
            chain("local_atomic_chain", "local_add_chain"),
        ]
    };
    ($space:literal, $name:literal, $operation:ident, $words:literal, $is_local:literal) => {{
        let retries = matches!(Operation::$operation, Operation::FloatAdd);
        Workload { pace: if retries { Pace::RetryingLoop } else { Pace::Loop }, ..Workload::new(concat!($space, "_atomic_", $name), concat!($space, "_", $name), Metric::PerClock, &[CONTENTION, USED], |rig| Atomics::create(rig, Operation::$operation, $words, $is_local)) }
    }};
}

pub const ALL: &[Workload] = workloads! {
    "add": Add, 1;
    "min": Min, 1;
    "max": Max, 1;
    "exchange": Exchange, 1;
    "compare_exchange": CompareExchange, 1;
    "float_add": FloatAdd, 1;
    "add64": Add, 2;
    "max64": Max, 2;
    "exchange64": Exchange, 2;
    "compare_exchange64": CompareExchange, 2;
};

const fn chain(name: &'static str, kernel: &'static str) -> Workload {
    Workload {
        name,
        kernel,
        metric: Metric::LatencyClocks,
        pace: Pace::Chain,
        parameters: &[],
        takes_lone_items: true,
        create: |rig| Ok(Box::new(Chain { returns: rig.output(1)?, counter: rig.buffer(1)? })),
    }
}

struct Atomics {
    operation: Operation,
    /// In each counter.
    words: usize,
    is_local: bool,
    is_used: bool,
    contention: usize,
    spacing: usize,
    counters: Buffer,
    returns: Buffer,
}

impl Atomics {
    fn create(rig: &mut Rig<'_>, operation: Operation, words: usize, is_local: bool) -> Made {
        let spacing = if rig.target.is_cpu && !is_local { CPU_SPACING } else { 1 };
        Ok(Box::new(Self {
            operation,
            words,
            is_local,
            is_used: rig.parameter(USED.name) == 1,
            contention: Some(rig.parameter(CONTENTION.name))
                .filter(|count| *count > 0)
                .unwrap_or(1 << 30),
            spacing,
            counters: rig.buffer(rig.work_items * spacing * words)?,
            returns: rig.output(rig.work_items * words)?,
        }))
    }

    fn repeats(&self) -> u64 {
        if self.operation == Operation::FloatAdd { 1 } else { REPEATS }
    }

    /// The counter after `sharers` work-items made `each` operations, and the sum of what those
    /// returned where it does not depend on their order. Both wrap at 64 bits.
    fn expected(&self, first_sharer: usize, sharers: u64, each: u64) -> (u64, Option<u64>) {
        let below = |count: u64| (u128::from(count) * u128::from(count - 1) / 2) as u64;
        let (unit, all) = (0x1_0000_0001u64, sharers * each);
        let last = unit.wrapping_mul(each);
        let alone = (sharers == 1).then(|| unit.wrapping_mul(below(each)));
        match self.operation {
            Operation::Add => {
                let amount = (2 * first_sharer as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                (amount.wrapping_mul(all), Some(amount.wrapping_mul(below(all))))
            }
            Operation::Min => (!last, alone.map(|sum| sum.wrapping_add(each).wrapping_neg())),
            Operation::Max | Operation::CompareExchange => (last, alone),
            Operation::Exchange => {
                let written = unit.wrapping_mul(below(each + 1)).wrapping_mul(sharers);
                (last, Some(written.wrapping_sub(last)))
            }
            // A float stops growing by ones at 2^24.
            Operation::FloatAdd => ((all.min(1 << 24) as f32).to_bits().into(), None),
        }
    }

    fn values(&self, rig: &Rig<'_>, buffer: &Buffer, count: usize) -> Outcome<Vec<u64>> {
        let words = rig.read(buffer, count * self.words)?;
        let value =
            |halves: &[u32]| halves.iter().rfold(0, |high, low| high << 32 | u64::from(*low));
        Ok(words.chunks(self.words).map(value).collect())
    }
}

impl Problem for Atomics {
    fn amount(&self) -> Amount {
        let count = Some(self.repeats() as f64);
        Amount { ops: count, items: count, ..Amount::default() }
    }

    fn restore(&self, rig: &Rig<'_>) -> Outcome {
        rig.fill(
            &self.counters,
            Pattern::constant(if self.operation == Operation::Min { !0 } else { 0 }),
        )
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        let last = match self.is_local {
            true => Arg::Local(4 * self.words * launcher.group_size()),
            false => self.spacing.into(),
        };
        launcher.launch_loop(arguments![&self.returns, &self.counters, self.contention, last])
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let items = launcher.geometry.work_items();
        let counters = self.values(launcher.rig, &self.counters, items * self.spacing)?;
        let returns = self.values(launcher.rig, &self.returns, items)?;
        let reach = if self.is_local { launcher.group_size() } else { items };
        let each = u64::from(launcher.iterations) * self.repeats();
        let mask = u64::MAX >> (64 - 32 * self.words);
        for start in (0..items).step_by(reach) {
            for first in (start..start + reach).step_by(self.contention) {
                let sharers = self.contention.min(start + reach - first);
                let (counter, returned) = self.expected(first, sharers as u64, each);
                let place =
                    if self.is_local { first } else { first / self.contention * self.spacing };
                expect_equal("a counter", counters[place], counter & mask)?;
                if let Some(returned) = returned.filter(|_| self.is_used) {
                    let sum = returns[first..][..sharers]
                        .iter()
                        .fold(0u64, |sum, one| sum.wrapping_add(*one));
                    expect_equal("the sum of the returned values", sum & mask, returned & mask)?;
                }
            }
        }
        Ok(())
    }
}

struct Chain {
    returns: Buffer,
    counter: Buffer,
}

impl Problem for Chain {
    fn amount(&self) -> Amount {
        Amount { steps: Some(REPEATS as f64), ..Amount::default() }
    }

    fn restore(&self, rig: &Rig<'_>) -> Outcome {
        rig.write(&self.counter, &[0])
    }

    fn run(&self, launcher: &mut Launcher<'_>) -> Outcome {
        launcher.launch_loop(arguments![&self.returns, &self.counter])
    }

    fn verify(&self, launcher: &Launcher<'_>) -> Outcome {
        let adds = 0..u64::from(launcher.iterations) * REPEATS;
        let (counter, last) =
            adds.fold((0u32, 1), |(counter, last), _| (counter.wrapping_add(last), counter));
        expect_equal("the counter", launcher.rig.read(&self.counter, 1)?[0], counter)?;
        expect_equal("the last returned value", launcher.rig.read(&self.returns, 1)?[0], last)
    }
}
