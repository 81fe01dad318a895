//! Picks the peak among a problem's tunings, tests that it is sound, and reads the rest off the curve.

use super::instruments::{Effort, LONG_LAUNCH_SECONDS};
use super::trials::{ProblemSweep, Sweep, Tuning};
use super::{derived, finals, looped, soundness};
use crate::device::Geometry;
use crate::result::{Metric, Point};
use crate::workload::{LaunchKind, Outcome, Properties, Verification};

/// Tunings that are measured again at length, at most, while one of the others still leads.
const MAX_FINALISTS: usize = 8;
/// A loop's peak is sampled to this precision at best, and many of its tunings lie that close together.
const LOOP_TIE: f64 = 0.001;

impl Sweep<'_> {
    /// `effort` is that with which the tunings were surveyed. The row gets no peak if none of them ran.
    pub fn take_peak(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        effort: Effort,
        first_trial: usize,
    ) -> Outcome {
        let metric = self.row.metric;
        // A tuning beside which the clock could not be read may be the best, and can show it only by the second.
        let lacks_clock = |sweep: &Self| {
            sweep.trials[first_trial..].iter().any(|trial| trial.lacks_clock_for(metric))
        };
        let mut peak = None;
        if !lacks_clock(self) {
            peak = self.find_peak(problem, effort, metric)?;
        }
        // A finalist may have lost its clock since.
        if lacks_clock(self) {
            peak = self.find_peak(problem, effort, metric.without_clock())?;
        }
        peak.map_or(Ok(()), |peak| self.judge(problem, peak, first_trial))
    }

    fn find_peak(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        effort: Effort,
        metric: Metric,
    ) -> Outcome<Option<Tuning>> {
        let scored = problem
            .tunings
            .iter()
            .filter_map(|tuning| Some((self.trials[tuning.trial].score(metric)?, *tuning)));
        let entrants: Vec<(f64, Tuning)> = scored.collect();
        if effort != Effort::Survey {
            return entrants
                .first()
                .map(|(_, tuning)| self.lengthen_if_faster(problem, *tuning, metric))
                .transpose();
        }
        self.announce("measuring the peak");
        // The other runs guard against luck, so one of several measures only its leader at length.
        let limit = if self.settings.earlier_runs > 0 { 1 } else { MAX_FINALISTS };
        let tie = if self.kind.has_iterations() { LOOP_TIE } else { 0.0 };
        let winner = finals::winner(entrants, limit, tie, |tuning| {
            self.trials[tuning.trial].outcome = match self.kind {
                LaunchKind::AsWritten => {
                    self.measure_entrant(problem, tuning, self.final_effort())?
                }
                _ => Ok(self.measure(problem, tuning, self.final_effort())?),
            };
            Ok(self.trials[tuning.trial].score(metric))
        })?;
        winner.map(|(_, tuning)| self.lengthen_if_faster(problem, tuning, metric)).transpose()
    }

    /// A CPU's samples can agree closely and all be slow: its wide vector units take time to wake, and a
    /// neighbour on the same core slows them but not the probe. If a few long launches do better, the peak is
    /// measured again with such launches, and the faster figure stands.
    fn lengthen_if_faster(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        peak: Tuning,
        metric: Metric,
    ) -> Outcome<Tuning> {
        if !self.plan.target.profile.shares_host_cores || self.kind != LaunchKind::Loop {
            return Ok(peak);
        }
        let measurement = self.trials[peak.trial].outcome.clone()?;
        let launchable =
            problem.kernels[peak.kernel].launchable.as_deref_mut().expect("the peak was measured");
        let geometry = launchable.begin_point(peak.occupancy, self.plan.target)?;
        let launches = if self.settings.overrides.quick { 1 } else { 3 };
        if soundness::is_faster_at_length(
            launchable,
            geometry,
            &measurement,
            self.instruments.stopwatch,
            LONG_LAUNCH_SECONDS,
            launches,
        )? {
            let longer = self.measure(problem, peak, Effort::Long)?;
            if longer.score(metric) > measurement.score(metric) {
                self.trials[peak.trial].outcome = Ok(longer);
            }
        }
        Ok(peak)
    }

    /// Records the peak, tests that it is sound, and reads the rest off the problem's points.
    fn judge(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        peak: Tuning,
        first_trial: usize,
    ) -> Outcome {
        self.announce("checking the peak");
        let (metric, target, stopwatch) =
            (self.row.metric, self.plan.target, self.instruments.stopwatch);
        let (points, kernel) = (self.points(first_trial), problem.kernels[peak.kernel].plan);
        let measurement = self.trials[peak.trial].outcome.clone()?;
        self.row.peak = Some(points[peak.trial - first_trial].clone());
        self.row.kernel_hash = Some(self.plan.source(kernel).digest());
        if let Some(score) = measurement.score(metric).filter(|_| !self.settings.overrides.quick) {
            self.row.derived = derived::saturation(points.iter(), score, metric);
        }

        let mut shortened = kernel.shortened().map(|twin| self.bind(problem, &twin)).transpose()?;
        let launchable =
            problem.kernels[peak.kernel].launchable.as_deref_mut().expect("the peak was measured");
        let geometry = match (self.kind.has_iterations(), &measurement.launch) {
            (true, _) | (_, None) => launchable.begin_point(peak.occupancy, target)?,
            (false, Some(launch)) => {
                Geometry { groups: launch.groups, group_size: launch.group_size }
            }
        };
        let verification = launchable.verify(geometry)?;
        if let Verification::Unverified(why) = &verification {
            self.row.notes.push(format!("not verified: {why}"));
        }
        let iterations = measurement
            .launch
            .as_ref()
            .map(|launch| launch.iterations)
            .filter(|_| self.kind.has_iterations());
        if let Some(iterations) = iterations {
            self.row.notes.extend(launchable.check_long_launch(geometry, iterations)?);
        }
        self.row.verified = matches!(verification, Verification::Verified);
        if let Some(iterations) = iterations {
            soundness::time_follows_work(
                launchable,
                shortened.as_deref_mut(),
                geometry,
                iterations,
                stopwatch,
            )?;
            self.instruments.mark_busy();
        }
        let seconds = measurement.figure(Metric::Seconds).unwrap_or(0.0);
        self.row.notes.extend(launchable.remarks(seconds, &|timing| stopwatch.seconds(timing)));
        let Properties { operand_bytes, instruction, .. } = *launchable.properties();
        self.row.derived.latency_clocks = self.latency(problem, &points, first_trial)?;
        // This comes last, since an audit may still show that the operations share instructions.
        soundness::is_within_ceiling(
            &measurement,
            target.ceiling(operand_bytes).map(|issued| issued * instruction.ops_per_item),
        )
    }

    /// From the point with one warp and one chain, if the kernel's operations wait for each other.
    fn latency(
        &mut self,
        problem: &mut ProblemSweep<'_>,
        points: &[Point],
        first_trial: usize,
    ) -> Outcome<Option<f64>> {
        let target = self.plan.target;
        let lone_chain = |tuning: &Tuning| {
            let kernel = problem.kernels[tuning.kernel].launchable.as_ref()?.properties();
            let is_lone = derived::is_one_chain(
                &points[tuning.trial - first_trial],
                kernel.instruction,
                target,
            );
            (is_lone && kernel.shows_latency).then_some((*tuning, kernel.instruction))
        };
        let Some((tuning, instruction)) = problem.tunings.iter().find_map(lone_chain) else {
            return Ok(None);
        };
        let point = &points[tuning.trial - first_trial];
        // Where the loop's instructions run beside the chain, they add nothing that must be taken out.
        let twin = problem.kernels[tuning.kernel]
            .plan
            .shortened()
            .filter(|_| target.profile.short_loop_ops.is_none());
        let mut shortened = None;
        if let Some(twin) = twin {
            let mut launchable = self.bind(problem, &twin)?;
            let geometry = launchable.begin_point(tuning.occupancy, target)?;
            let measurement =
                looped::sample(self.instruments, &mut *launchable, geometry, Effort::Survey)?;
            shortened = Some(measurement.to_point(point.params.clone(), self.row.metric));
        }
        Ok(derived::latency(point, shortened.as_ref(), instruction, target))
    }
}
