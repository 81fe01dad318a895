//! A card for the fake device: warp schedulers with a latency, and faults on request.

use super::devices::gtx_770;
use crate::device::fake::{FakeDevice, FakeLaunch, KernelModel};
use crate::device::{Meters, Reading, Source};
use crate::hardware::Target;
use crate::kernel::{Layout, ROWS, Reference};
use crate::measure::Settings;
use crate::suite::Step;
use crate::workload::{FormPlan, KernelPlan};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// A kernel that is not a step: its name, how many arguments it takes, and what plays it.
type OtherKernel = (&'static str, usize, fn(&FakeLaunch<'_>) -> f64);

/// How long an H100 lets one process run while another waits.
const OUR_TURN_SECONDS: f64 = 2.1e-3;

#[derive(Clone, Copy)]
pub enum OtherWork {
    /// Between these two times another process always has work, and its turns are this long.
    TakesTurns { turn: f64, from: f64, until: f64 },
    /// A desktop draws one frame in each period.
    Draws { frame: f64, period: f64 },
}

#[derive(Clone)]
pub struct FakeCard {
    pub target: Target,
    pub settings: Settings,
    /// The count of compute units that its driver gives, if that is not the true one.
    pub claimed_units: Option<u32>,
    /// The clock at which it really runs.
    pub mhz: f64,
    /// The share of that clock which its power cap leaves to a kernel that is not the probe.
    pub capped_share: f64,
    /// The share of that clock which is left to every step, the probe included, by the activity in hand and the time.
    pub throttled_share: fn(&str, f64) -> f64,
    /// Operations per clock per CU when nothing waits.
    pub lanes: f64,
    pub latency: f64,
    /// Clocks that a warp spends on the loop itself, in each iteration.
    pub loop_clocks: f64,
    /// Clocks that a CU spends on each of its warps before the loop, such as for loads.
    pub set_up_clocks: f64,
    /// The share of those that other warps' loops hide, once the loops are long enough.
    pub hidden_set_up: f64,
    pub launch_seconds: f64,
    /// Each unit's classes of operation, by a part of their kernels' names, with the lanes that they get.
    pub units: &'static [&'static [(&'static str, f64)]],
    /// What the counter makes of the true number of clocks since it began.
    pub counter: fn(u64) -> u64,
    /// How much longer the last CU takes than the others.
    pub slowest_unit: f64,
    /// What the event timer makes of the true time.
    pub event: fn(f64) -> Option<f64>,
    /// What the call and the wait for its end add on the host's clock, by the length of the launch.
    pub call_seconds: fn(f64) -> f64,
    /// What the compiler leaves of a loop's operations.
    pub kept_ops: fn(f64) -> f64,
    /// How many iterations' time a loop takes.
    pub timed_iterations: fn(f64) -> f64,
    /// Multiplies a launch's time, by the activity in hand and the number of the launch within it.
    pub luck: fn(&str, usize) -> f64,
    /// The same for the probe, which `luck` leaves alone.
    pub probe_luck: fn(&str, usize) -> f64,
    /// A kernel that is not the probe runs at half speed for this long.
    pub waking_seconds: f64,
    /// How long the first launch of a kernel with each size of group waits for the driver's compiler.
    pub build_seconds: f64,
    /// After the pause for a new kernel it runs at half its clock, until it has been busy for this long.
    pub governor_seconds: f64,
    /// Multiplies a step's time, by its program's text and options.
    pub compiler_cost: fn(&Source) -> f64,
    pub other_work: Option<OtherWork>,
    /// By the time.
    pub sensors: fn(f64) -> Reading,
    /// By the time, and by how much of it went to launches.
    pub meters: fn(f64, f64) -> Meters,
    /// Multiplies a launch's time, by when it is made.
    pub heat: fn(f64) -> f64,
    /// Multiplies the time that operations take to be issued, and not their latency, by when a launch is made.
    /// It begins with the sweep.
    pub neighbour: fn(f64) -> f64,
    /// From this time on, one work-item of each step gives a wrong value.
    pub breaks_at: f64,
    pub seconds_spent: Rc<Cell<f64>>,
    pub loads_binaries: bool,
    pub clears_memory: bool,
    pub other_kernels: &'static [OtherKernel],
    pub longest_launch: Rc<Cell<f64>>,
    pub builds: Rc<Cell<usize>>,
    /// What the sweep is doing, and how many launches it has made for that.
    pub activity: Rc<RefCell<(String, usize)>>,
}

impl Default for FakeCard {
    fn default() -> Self {
        Self {
            target: gtx_770(),
            settings: Settings::default(),
            claimed_units: None,
            mhz: 1100.0,
            capped_share: 1.0,
            throttled_share: |_, _| 1.0,
            lanes: 128.0,
            latency: 8.0,
            loop_clocks: 0.0,
            set_up_clocks: 0.0,
            hidden_set_up: 0.0,
            launch_seconds: 200e-6,
            units: &[],
            counter: |clocks| clocks,
            slowest_unit: 1.0,
            event: Some,
            kept_ops: |ops| ops,
            timed_iterations: |iterations| iterations,
            luck: |_, _| 1.0,
            probe_luck: |_, _| 1.0,
            waking_seconds: 0.0,
            build_seconds: 0.0,
            governor_seconds: 0.0,
            compiler_cost: |_| 1.0,
            other_work: None,
            sensors: |_| Reading::default(),
            meters: |_, _| Meters::default(),
            heat: |_| 1.0,
            call_seconds: |_| 0.0,
            neighbour: |_| 1.0,
            breaks_at: f64::INFINITY,
            seconds_spent: Rc::default(),
            loads_binaries: true,
            clears_memory: false,
            other_kernels: &[],
            longest_launch: Rc::default(),
            builds: Rc::default(),
            activity: Rc::default(),
        }
    }
}

struct StepKernel {
    step: Step,
    layout: Layout,
    ops: f64,
    /// Each row's words, after one iteration and after two.
    outputs: [std::cell::OnceCell<Vec<u32>>; 2],
}

struct Running {
    card: FakeCard,
    busy_seconds: Cell<f64>,
    /// The kernels that have been launched, each with its size of group.
    built: RefCell<HashSet<(String, usize)>>,
    /// How long the launch in hand waits for its build.
    build_wait: Cell<f64>,
    /// What `busy_seconds` must reach before the clock is back up.
    slow_until: Cell<f64>,
}

impl FakeCard {
    /// The card's time starts at 0.
    pub fn open(&self) -> Rc<FakeDevice> {
        Rc::new(FakeDevice::new(Rc::new(Running {
            card: self.clone(),
            busy_seconds: Cell::default(),
            built: RefCell::default(),
            build_wait: Cell::default(),
            slow_until: Cell::default(),
        })))
    }
}

thread_local! {
    /// The steps that have been bound, by their kernels' names. A fake has no compiler to learn them from.
    static STEPS: RefCell<HashMap<String, Rc<StepKernel>>> = RefCell::default();
}

/// Tells this thread's fake cards what a kernel computes, if it is a step's.
pub fn learn_step(plan: &FormPlan<'_>, kernel: &KernelPlan) {
    if let (Some(step), Some(layout)) = (plan.form.step(), &kernel.layout) {
        let ops =
            plan.form.ops.evaluate(&kernel.variant.defines).unwrap() * f64::from(layout.steps());
        let learnt = StepKernel {
            step: step.clone(),
            layout: layout.clone(),
            ops,
            outputs: Default::default(),
        };
        STEPS.with_borrow_mut(|steps| {
            steps.insert(plan.workload.kernel_name(kernel), Rc::new(learnt))
        });
    }
}

impl StepKernel {
    /// Only the first two iterations are ever compared with the host's.
    fn rows(&self, iterations: u32) -> &[u32] {
        let iterations = iterations.min(2);
        self.outputs[iterations as usize - 1].get_or_init(|| {
            let reference = Reference::new(&self.step, &self.layout).unwrap();
            let (inputs, _) = reference.safe_inputs(32).unwrap();
            let outputs = reference.run(&inputs, 0..ROWS, 0, iterations).unwrap().into_iter();
            let values =
                outputs.flat_map(|output| [output.first_step].into_iter().chain(output.digests));
            values.map(|value| value.possible_bits() as u32).collect()
        })
    }
}

impl Running {
    fn run_step(&self, kernel: &StepKernel, launch: &FakeLaunch<'_>) -> f64 {
        let (items, iterations) = (launch.geometry.work_items(), launch.word(4));
        let rows = kernel.rows(iterations);
        launch.write(0, 0, &rows.repeat(items.div_ceil(ROWS))[..items * rows.len() / ROWS]);
        launch.write(1, 0, &vec![iterations; items]);
        if launch.now >= self.card.breaks_at {
            launch.write(0, 0, &[rows[0] ^ 1]);
        }

        // The faults are the benchmark's, and leave the probe alone.
        let sound = || FakeCard {
            target: self.card.target.clone(),
            latency: self.card.latency,
            lanes: if self.card.target.profile.has_warps { 128.0 } else { 2.0 },
            luck: self.card.probe_luck,
            ..FakeCard::default()
        };
        let card = &if launch.kernel.contains("probe") { sound() } else { self.card.clone() };
        let Target { compute_units, warp_size, core, .. } = &card.target;
        let (units, schedulers) = (*compute_units as usize, core.schedulers.unwrap_or(1) as usize);
        let warps = items.div_ceil(*warp_size as usize);
        let group_warps = launch.geometry.group_size.div_ceil(*warp_size as usize);
        let busiest = (launch.geometry.groups.div_ceil(units) * group_warps).div_ceil(schedulers);
        let ops = (card.kept_ops)(kernel.ops);
        let classes = 1.0 + launch.kernel.matches("_and_").count() as f64;
        let time_on = |unit: &&[(&str, f64)]| {
            let used = unit.iter().filter(|(name, _)| launch.kernel.contains(name));
            used.map(|(_, lanes)| 1.0 / lanes / classes).sum::<f64>()
        };
        let lanes = 1.0 / card.units.iter().map(time_on).fold(1.0 / card.lanes, f64::max);
        let issuing = ops * (busiest * schedulers) as f64 * f64::from(*warp_size) / lanes;
        let waiting = ops * card.latency / f64::from(kernel.layout.variant.ilp) + card.loop_clocks;
        let (activity, count) = &mut *self.card.activity.borrow_mut();
        *count += 1;
        let clocks = (issuing
            * if activity.is_empty() { 1.0 } else { (self.card.neighbour)(launch.now) })
        .max(waiting)
            * (card.timed_iterations)(iterations.into())
            * (card.heat)(launch.now)
            * (self.card.compiler_cost)(launch.source)
            * (card.luck)(activity, *count);

        let waking = clocks.min(card.waking_seconds * self.card.mhz * 1e6);
        let set_up = card.set_up_clocks * warps.div_ceil(units) as f64;
        let clocks = clocks + waking + set_up - clocks.min(card.hidden_set_up * set_up);

        if launch.source.text.contains("#define GB_WARP_SIZE") {
            // The counter runs on while another process has its turn.
            let (hertz, fixed) = (self.card.mhz * 1e6, self.card.launch_seconds);
            let clocks = (self.share_device(launch.now, fixed + clocks / hertz)[1] - fixed) * hertz;
            let stamp = |warp: usize| {
                let unit = warp * *warp_size as usize / launch.geometry.group_size % units;
                // Each CU's counter starts somewhere else.
                let start = ((unit as u64 + 1) << 40) + (launch.now * hertz) as u64;
                let span = clocks * if unit + 1 == units { card.slowest_unit } else { 1.0 };
                let [start, end] = [start, start + span.round() as u64].map(self.card.counter);
                [start, end, unit as u64]
            };
            launch.write(2, 0, &Vec::from_iter((0..warps).map(stamp)));
        }
        let slowdown = if self.busy_seconds.get() < self.slow_until.get() { 2.0 } else { 1.0 };
        let share = card.capped_share * (self.card.throttled_share)(activity, launch.now);
        let mhz = share * self.card.mhz;
        slowdown * clocks * card.slowest_unit / (mhz * 1e6)
    }
}

impl KernelModel for Running {
    fn arguments(&self, kernel: &str) -> usize {
        self.card.other_kernels.iter().find(|other| other.0 == kernel).map_or(10, |other| other.1)
    }

    fn run(&self, launch: &FakeLaunch<'_>) -> f64 {
        let is_new =
            self.built.borrow_mut().insert((launch.kernel.into(), launch.geometry.group_size));
        if is_new && !launch.kernel.contains("probe") {
            self.slow_until.set(self.busy_seconds.get() + self.card.governor_seconds);
        }
        let seconds = self.card.launch_seconds
            + match self.card.other_kernels.iter().find(|other| other.0 == launch.kernel) {
                Some((_, _, run)) => run(launch),
                None => {
                    self.run_step(&STEPS.with_borrow(|steps| steps[launch.kernel].clone()), launch)
                }
            };
        self.build_wait.set(if is_new { self.card.build_seconds } else { 0.0 });
        self.busy_seconds.set(self.busy_seconds.get() + seconds);
        self.card.longest_launch.set(self.card.longest_launch.get().max(seconds));
        seconds
    }

    fn event(&self, seconds: f64) -> Option<f64> {
        (self.card.event)(seconds)
    }

    fn share_device(&self, now: f64, seconds: f64) -> [f64; 2] {
        match self.card.other_work {
            Some(OtherWork::TakesTurns { turn, from, until }) if (from..until).contains(&now) => {
                [turn, seconds + turn * (seconds / OUR_TURN_SECONDS).floor()]
            }
            Some(OtherWork::Draws { frame, period }) => [
                0.0,
                seconds + frame * (((now + seconds) / period).floor() - (now / period).floor()),
            ],
            _ => [self.build_wait.get() + (self.card.call_seconds)(seconds), seconds],
        }
    }

    fn sensors(&self, now: f64) -> Reading {
        (self.card.sensors)(now)
    }

    fn meters(&self, now: f64) -> Meters {
        (self.card.meters)(now, self.busy_seconds.get())
    }

    fn clears_memory(&self) -> bool {
        self.card.clears_memory
    }

    fn loads_binaries(&self) -> bool {
        self.card.loads_binaries
    }
}
