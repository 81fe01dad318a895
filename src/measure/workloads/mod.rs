//! Measures a workload at each problem and tuning, and finds the peak at its headline.

mod batch;
mod looped;
mod pilot;
pub mod plan;

use super::compiler::Compiler;
use super::plan::{KernelPlan, Place};
use super::sampling::{Instruments, LaunchLimit};
use super::{Fault, Programs, Progress, Report, derived, finals, soundness};
use crate::device::Program;
use crate::hardware::Target;
use crate::result::{
    BenchmarkResult, Metric, Params, Point, Status, describe_problem, describe_value,
};
use crate::workload::{Filler, Pace, Problem, Rig, SIZE, Workload};
use pilot::Known;
use std::collections::BTreeMap;

/// Tunings that are measured again at length, at most, while one of the others still leads.
const MAX_FINALISTS: usize = 4;

pub struct WorkloadSweeper<'a> {
    pub workload: &'static Workload,
    pub programs: Programs<'a>,
    pub compiler: &'a Compiler,
    pub filler: &'a Filler,
    pub target: &'a Target,
    pub instruments: &'a mut Instruments,
    pub launch_limit: LaunchLimit,
    pub is_quick: bool,
    /// One of several runs needs less precision of its own.
    pub is_later_run: bool,
    pub report: Report<'a>,
    /// For a batch, by all params but the size.
    pub known: BTreeMap<Params, Known>,
}

/// One way to run a problem.
#[derive(Clone)]
struct Tuning<'a> {
    kernel: &'a KernelPlan,
    place: &'a Place,
    /// The problem's and the tuning's.
    params: Params,
}

/// A problem on the device.
struct Loaded<'a> {
    rig: Rig<'a>,
    problem: Box<dyn Problem>,
}

impl<'a> WorkloadSweeper<'a> {
    /// Fills in `measured`. On a fault it keeps what was measured until then.
    pub fn run(&mut self, measured: &mut BenchmarkResult) -> Result<(), Fault> {
        measured.metric = self.metric();
        let headline = &self.programs.plan.form.sweep.headline;
        let mut problems: BTreeMap<Params, Vec<Tuning<'a>>> = BTreeMap::new();
        for kernel in &self.programs.plan.kernels {
            let mut problem = kernel.variant.defines.clone();
            problem.retain(|axis, _| headline.contains_key(axis));
            let tuning = |place: &'a Place| Tuning {
                kernel,
                place,
                params: place.params(&kernel.variant, true),
            };
            problems.entry(problem).or_default().extend(kernel.places.iter().map(tuning));
        }
        for (problem, tunings) in &problems {
            if problem != headline && !tunings[0].kernel.is_last_resort {
                self.sweep(problem, tunings, false, measured)?;
            }
        }
        let mut refusal = None;
        for (problem, tunings) in
            problems.iter().rev().filter(|(problem, _)| plan::may_stand_in(problem, headline))
        {
            let skipped = self.sweep(problem, tunings, true, measured)?;
            if measured.peak.is_some() {
                measured.notes.extend(refusal.map(|fault: Fault| {
                    let wanted = describe_value(SIZE, headline[SIZE]);
                    format!("the peak is at a smaller size than {wanted}, where {}", fault.reason)
                }));
                return Ok(());
            }
            refusal = refusal.or(skipped);
        }
        let sizes = problems.keys().filter_map(|problem| problem.get(SIZE));
        if let Some((fault, least)) = refusal.as_mut().zip(sizes.min()) {
            fault.reason += &format!(
                "; the least size here is {}, and --problem can give another",
                describe_value(SIZE, *least)
            );
        }
        Err(refusal.unwrap_or_else(|| {
            Fault::failed("the clock could not be read; give it with --clock-mhz")
        }))
    }

    fn metric(&self) -> Metric {
        self.instruments.able(self.workload.metric)
    }

    fn load<'p>(&self, problem: &'p Params, work_items: usize) -> Result<Loaded<'p>, Fault>
    where
        'a: 'p,
    {
        let mut rig = Rig::new(
            &self.compiler.queue,
            self.target,
            self.filler,
            self.workload,
            problem,
            work_items,
        );
        let problem = (self.workload.create)(&mut rig)?;
        Ok(Loaded { rig, problem })
    }

    fn program(&self, tuning: &Tuning<'_>) -> Result<Program, Fault> {
        self.programs.build(self.compiler, tuning.kernel)
    }

    /// Adds one problem's points, and gives the first reason for which one was skipped.
    fn sweep(
        &mut self,
        problem: &Params,
        tunings: &[Tuning<'a>],
        finds_peak: bool,
        measured: &mut BenchmarkResult,
    ) -> Result<Option<Fault>, Fault> {
        let launches = tunings.iter().filter_map(|tuning| tuning.place.geometry(self.target).ok());
        let work_items = launches.map(|geometry| geometry.work_items()).max().unwrap_or(1);
        // The input is made only once some tuning can use it.
        let mut loaded: Option<Result<Loaded<'_>, Fault>> = None;
        let (mut refusal, mut finalists) = (None, Vec::new());
        let stops_at_first = self.is_quick && !self.loops();
        let is_final = finds_peak && (stops_at_first || tunings.len() == 1);
        for tuning in tunings {
            let mut is_too_long = false;
            let outcome = self.check_fit(problem, tuning).and_then(|()| {
                self.check_length(problem, tuning).inspect_err(|_| is_too_long = true)?;
                let loaded = loaded.get_or_insert_with(|| self.load(problem, work_items));
                self.measure(loaded.as_ref().map_err(Fault::clone)?, tuning, is_final)
            });
            let point = match outcome {
                Ok(point) => point,
                Err(fault) if fault.status == Status::Skipped => {
                    let reason = Some(fault.reason.clone());
                    refusal.get_or_insert(fault);
                    Point { params: tuning.params.clone(), reason, ..Point::default() }
                }
                Err(fault) if problem.is_empty() => return Err(fault),
                Err(fault) => {
                    return Err(Fault {
                        reason: format!("at {}, {}", describe_problem(problem), fault.reason),
                        ..fault
                    });
                }
            };
            (self.report)(Progress::Point(Box::new(point.clone())));
            let score = point.score(measured.metric);
            finalists.extend(score.map(|score| (score, tuning)));
            match measured.points.iter_mut().find(|earlier| earlier.params == point.params) {
                Some(earlier) => *earlier = point,
                None => measured.points.push(point),
            }
            if stops_at_first && (score.is_some() || is_too_long) {
                break;
            }
        }
        if let Some(Ok(loaded)) = loaded.filter(|_| finds_peak && !finalists.is_empty()) {
            self.find_peak(&loaded, &finalists, is_final, measured)?;
        }
        Ok(refusal)
    }

    fn loops(&self) -> bool {
        !matches!(self.workload.pace, Pace::Batch { .. } | Pace::Copy)
    }

    fn check_fit(&self, problem: &Params, tuning: &Tuning<'_>) -> Result<(), Fault> {
        tuning.place.geometry(self.target).map_err(Fault::skipped)?;
        (self.report)(Progress::Activity("building".into()));
        self.program(tuning)?;
        (self.report)(Progress::Activity(describe_problem(problem)));
        Ok(())
    }

    fn check_length(&mut self, problem: &Params, tuning: &Tuning<'_>) -> Result<(), Fault> {
        match (self.workload.pace, self.workload.parameter(SIZE)) {
            (Pace::Batch { power }, Some(size)) => self.approach(problem, tuning, size, power),
            _ => Ok(()),
        }
    }

    fn measure(
        &mut self,
        loaded: &Loaded<'_>,
        tuning: &Tuning<'_>,
        is_final: bool,
    ) -> Result<Point, Fault> {
        loaded.rig.poison_outputs()?;
        if self.loops() {
            self.measure_loop(loaded, tuning, is_final)
        } else {
            self.measure_batch(loaded, tuning, is_final)
        }
    }

    /// `is_final` says that the finalists had no rival, and so were measured at length already.
    fn find_peak(
        &mut self,
        loaded: &Loaded<'_>,
        finalists: &[(f64, &Tuning<'_>)],
        is_final: bool,
        measured: &mut BenchmarkResult,
    ) -> Result<(), Fault> {
        (self.report)(Progress::Activity("measuring the peak".into()));
        let limit = if self.is_later_run { 1 } else { MAX_FINALISTS };
        let best = match is_final {
            true => finalists.first().copied(),
            false => finals::winner(finalists.to_vec(), limit, |tuning| {
                let point = self.measure(loaded, tuning, true)?;
                let score = point.score(measured.metric);
                match measured.points.iter_mut().find(|earlier| earlier.params == point.params) {
                    Some(earlier) => *earlier = point,
                    None => measured.points.push(point),
                }
                Ok(score)
            })?,
        };
        let Some((score, tuning)) = best else { return Ok(()) };
        let kept = measured.points.iter().find(|point| point.params == tuning.params);
        let peak = kept.expect("each finalist's point is kept").clone();
        measured.kernel_hash = Some(self.programs.of(tuning.kernel).hash());
        measured.verified = true;
        measured.peak = Some(peak.clone());
        if !self.is_quick {
            let is_rival =
                |point: &&Point| finalists.iter().any(|(_, rival)| rival.params == point.params);
            measured.derived = derived::saturation(
                measured.points.iter().filter(is_rival),
                score,
                measured.metric,
            );
        }
        if self.loops() {
            self.judge_loop(loaded, tuning, &peak)?;
        }
        soundness::is_within_ceiling(&peak, self.target, 4)
    }
}
