//! Measures one form of a benchmark over its plan, and judges the peak.

use super::geometry::Demands;
use super::plan::{FormPlan, KernelPlan, Place};
use super::sampling::{Approach, Effort, Instruments, warm_up};
use super::subjects::{Candidate, Check, Subject};
use super::{Fault, Progress, Report, derived, finals, soundness};
use crate::device::Geometry;
use crate::hardware::Target;
use crate::result::{BenchmarkResult, Metric, Params, Point, Status};
use crate::workload::Amount;

/// Points that are measured again at length, at most, while one of the others still leads.
const MAX_FINALISTS: usize = 8;
/// Operations per clock that scalar code on a CPU is not expected to pass.
const MAX_SCALAR_RATE: f64 = 4.0;

pub struct Sweeper<'a> {
    pub target: &'a Target,
    pub instruments: &'a mut Instruments,
    pub is_quick: bool,
    pub report: Report<'a>,
}

/// Where a point of the result was measured.
struct Site {
    kernel: usize,
    geometry: Geometry,
    point: usize,
}

impl Sweeper<'_> {
    /// Fills in `measured`. On a fault it keeps what was measured until then.
    pub fn run(
        &mut self,
        plan: &FormPlan<'_>,
        candidate: &dyn Candidate,
        measured: &mut BenchmarkResult,
    ) -> Result<(), Fault> {
        measured.metric = self.instruments.able(Metric::PerClock);
        let (mut subjects, mut sites) = (Vec::new(), Vec::new());
        let mut refusal = None;
        for (index, kernel) in plan.kernels.iter().enumerate() {
            let is_fast = |point: &Point| {
                point.ops_per_clock_per_cu.is_some_and(|rate| rate > MAX_SCALAR_RATE)
            };
            if kernel.is_last_resort && measured.points.iter().any(is_fast) {
                subjects.push(None);
                continue;
            }
            (self.report)(Progress::Activity(format!(
                "building for {} chains",
                kernel.variant.ilp
            )));
            // A kernel that has no place on the device may not even compile for it.
            let obstacles: Result<Vec<String>, ()> = kernel
                .places
                .iter()
                .map(|place| place.geometry(self.target).err().ok_or(()))
                .collect();
            let mut subject = match obstacles.ok().and_then(|reasons| reasons.into_iter().next()) {
                Some(reason) => Err(Fault::skipped(reason)),
                None => candidate.load(kernel),
            };
            let is_headline = (plan.form.sweep.headline.iter())
                .all(|(axis, value)| kernel.variant.defines.get(axis) == Some(value));
            let mut visit = Visit { is_warm: !sites.is_empty(), ..Visit::default() };
            for place in &kernel.places {
                let outcome = match &mut subject {
                    Ok(subject) => self.visit(&mut **subject, kernel, place, &mut visit),
                    Err(fault) => Err(fault.clone()),
                };
                let point = match outcome {
                    Ok((point, geometry)) => {
                        let site = Site { kernel: index, geometry, point: measured.points.len() };
                        sites.extend(is_headline.then_some(site));
                        point
                    }
                    Err(fault) if fault.status == Status::Skipped => {
                        let params = place.params(&kernel.variant, false);
                        let point = Point {
                            params,
                            reason: Some(fault.reason.clone()),
                            ..Point::default()
                        };
                        refusal.get_or_insert(fault);
                        point
                    }
                    Err(fault) => return Err(fault),
                };
                (self.report)(Progress::Point(Box::new(point.clone())));
                measured.points.push(point);
            }
            subjects.push(subject.ok());
        }
        let Some(best) = self.find_peak(&mut subjects, &sites, measured)? else {
            return Err(refusal.unwrap_or_else(|| {
                Fault::failed("the clock could not be read; give it with --clock-mhz")
            }));
        };
        if let Some(peak) = measured.rate().filter(|_| !self.is_quick) {
            let points = sites.iter().map(|site| &measured.points[site.point]);
            measured.derived = derived::saturation(points, peak, measured.metric);
        }
        let lone_chain = sites.iter().find(|site| {
            derived::is_one_chain(&measured.points[site.point], self.target)
                && subjects[site.kernel]
                    .as_ref()
                    .is_some_and(|subject| subject.facts().shows_latency)
        });
        let site = &sites[best];
        let subject = subjects[site.kernel].as_deref_mut().expect("a site has a subject");
        self.judge(subject, candidate, &plan.kernels[site.kernel], site.geometry, measured)?;
        if let Some(site) = lone_chain {
            let (kernel, point) = (&plan.kernels[site.kernel], &measured.points[site.point]);
            measured.derived.latency_clocks =
                self.latency(candidate, kernel, site.geometry, point)?;
        }
        Ok(())
    }

    fn visit(
        &mut self,
        subject: &mut dyn Subject,
        kernel: &KernelPlan,
        place: &Place,
        visit: &mut Visit,
    ) -> Result<(Point, Geometry), Fault> {
        let own = subject.facts().demands;
        let demands = Demands {
            max_group_size: own.max_group_size,
            group_size: own.group_size.or(place.demands.group_size),
            local_bytes: own.local_bytes.max(place.demands.local_bytes),
            ..place.demands
        };
        if place.demands.group_size.is_some_and(|size| Some(size) != demands.group_size) {
            return Err(Fault::skipped("the kernel requires another size of work-group"));
        }
        let geometry = Place { demands, ..*place }.geometry(self.target).map_err(Fault::skipped)?;
        (self.report)(Progress::Activity(format!(
            "{} warps, {} chains",
            place.warps().unwrap_or(1),
            kernel.variant.ilp
        )));
        visit.approach.reach(subject, geometry, self.instruments.timer)?;
        if !std::mem::replace(&mut visit.has_begun, true) {
            subject.check_output(geometry)?;
        }
        if !std::mem::replace(&mut visit.is_warm, true) {
            warm_up(subject, geometry, self.instruments.timer)?;
        }
        let params = place.params(&kernel.variant, false);
        Ok((self.measure(subject, geometry, params, false)?, geometry))
    }

    fn measure(
        &mut self,
        subject: &mut dyn Subject,
        geometry: Geometry,
        params: Params,
        is_final: bool,
    ) -> Result<Point, Fault> {
        let effort =
            Effort::new(self.target.is_cpu, subject.facts().counts_cycles, is_final, self.is_quick);
        let series = self.instruments.sample(subject, geometry, effort)?;
        let each = Amount { ops: Some(subject.facts().ops_per_iteration), ..Amount::default() };
        let (source, metric) =
            (self.instruments.clock.source(), self.instruments.able(Metric::PerClock));
        Ok(derived::point(params, &series, geometry, each, self.target, source, metric))
    }

    /// Gives the peak's site.
    fn find_peak(
        &mut self,
        subjects: &mut [Option<Box<dyn Subject>>],
        sites: &[Site],
        measured: &mut BenchmarkResult,
    ) -> Result<Option<usize>, Fault> {
        (self.report)(Progress::Activity("measuring the peak".into()));
        let metric = measured.metric;
        let entrants = (sites.iter().enumerate())
            .filter_map(|(index, site)| Some((measured.points[site.point].score(metric)?, index)));
        let best = finals::winner(entrants.collect(), MAX_FINALISTS, |index| {
            let site = &sites[index];
            let point = &mut measured.points[site.point];
            let subject = subjects[site.kernel].as_deref_mut().expect("a site has a subject");
            *point = self.measure(subject, site.geometry, point.params.clone(), true)?;
            Ok(point.score(metric))
        })?;
        measured.peak = best.map(|(_, index)| measured.points[sites[index].point].clone());
        Ok(best.map(|(_, index)| index))
    }

    fn latency(
        &mut self,
        candidate: &dyn Candidate,
        kernel: &KernelPlan,
        geometry: Geometry,
        point: &Point,
    ) -> Result<Option<f64>, Fault> {
        // A CPU runs the loop's instructions beside the chain, so they add nothing.
        let twin = if self.target.is_cpu { None } else { candidate.load_shortened(kernel)? };
        let shortened =
            twin.map(|mut twin| self.measure(&mut *twin, geometry, point.params.clone(), false));
        Ok(derived::latency(point, shortened.transpose()?.as_ref(), self.target))
    }

    fn judge(
        &mut self,
        subject: &mut dyn Subject,
        candidate: &dyn Candidate,
        kernel: &KernelPlan,
        geometry: Geometry,
        measured: &mut BenchmarkResult,
    ) -> Result<(), Fault> {
        (self.report)(Progress::Activity("checking the peak".into()));
        let peak = measured.peak.as_ref().expect("a peak was found");
        let iterations = peak.launch.as_ref().map_or(2, |launch| launch.iterations);
        let timer = self.instruments.timer;
        measured.kernel_hash = Some(subject.facts().hash.clone());
        let Check { is_verified, note } = subject.check_output(geometry)?;
        measured.notes.extend(note);
        measured.notes.extend(subject.check_long_launch(geometry, iterations)?);
        measured.verified = is_verified;
        if let Some(mut shortened) = candidate.load_shortened(kernel)? {
            soundness::time_follows_unrolling(
                subject,
                &mut *shortened,
                geometry,
                iterations,
                timer,
            )?;
        }
        soundness::time_follows_iterations(subject, geometry, iterations, timer)?;
        soundness::is_within_ceiling(peak, self.target, subject.facts().operand_bytes)
    }
}

/// What has been done with a kernel at the points before.
#[derive(Default)]
struct Visit {
    approach: Approach,
    has_begun: bool,
    is_warm: bool,
}
