//! Picks the peak among a problem's points, and has the worker test that it is sound.

use super::finalists;
use super::flat::is_flat;
use super::measurer::unpack;
use super::sweep::{Sweep, Trial};
use crate::hardware::Target;
use crate::measure::{Effort, Evidence, Measurement, Task, findings, is_lower_clock};
use crate::result::{ClockSource, Finding, FindingKind, Metric, Point, significant};
use crate::workload::{InstructionSize, LaunchKind, Outcome, Verification};

/// Points that are measured again at length, at most, while one of the others still leads.
const MAX_FINALISTS: usize = 8;
/// A loop's peak is sampled to this precision at best, and many of its points lie that close together.
const LOOP_TIE: f64 = 0.001;
/// A card that is near its power cap may reach it again soon after a rest.
const MAX_RESTS: usize = 3;

/// In clocks. The fastest first-level caches take four.
const LEAST_MEMORY_LATENCY: f64 = 2.0;

/// A rate that the device cannot issue. An audit may still show that its operations share instructions.
pub struct OverCeiling {
    /// How many times too high it is.
    pub excess: f64,
    pub finding: Finding,
}

impl OverCeiling {
    fn of(peak: &Measurement, ceiling: Option<f64>) -> Option<Self> {
        let (rate, ceiling) = peak.figure(Metric::PerClock).zip(ceiling)?;
        let clock = peak.clock_source.unwrap_or(ClockSource::Reported);
        let excess = rate / (ceiling * clock.ceiling_slack());
        (excess > 1.0)
            .then(|| Self { excess, finding: findings::over_ceiling(rate, ceiling, clock) })
    }
}

impl<'a> Sweep<'a, '_> {
    /// The trials from `first_trial` on are the problem's, and were sampled with `effort`. There is no peak if none of them ran.
    pub fn take_peak(&mut self, first_trial: usize, effort: Effort) -> Outcome {
        let metric = self.swept.metric;
        // A point beside which the clock could not be read may be the best, and can show it only per second.
        let lacks_clock = |sweep: &Self| {
            let mut trials = sweep.swept.trials[first_trial..].iter();
            trials.any(|trial| {
                trial.score(metric).is_none() && trial.score(metric.without_clock()).is_some()
            })
        };
        let mut peak = None;
        if !lacks_clock(self) {
            peak = self.find_peak(first_trial, effort, metric)?;
        }
        // A finalist may have lost its clock since.
        if lacks_clock(self) {
            peak = self.find_peak(first_trial, effort, metric.without_clock())?;
        }
        self.swept.peak = peak;
        peak.map_or(Ok(()), |peak| self.check_peak(peak, first_trial))
    }

    fn find_peak(
        &mut self,
        first_trial: usize,
        effort: Effort,
        metric: Metric,
    ) -> Outcome<Option<usize>> {
        let trials = self.swept.trials.iter().enumerate().skip(first_trial);
        let candidates =
            Vec::from_iter(trials.filter_map(|(index, trial)| Some((trial.score(metric)?, index))));
        let surveyed_mhz = self.clock_of_the_best(&candidates);
        let winner = if effort == Effort::Survey {
            self.measurer.announce("measuring the peak");
            // The other runs guard against luck, so one of several measures only its leader at length.
            let limit = if self.request.only.is_some() { 1 } else { MAX_FINALISTS };
            let tie = if self.kind.has_iterations() { LOOP_TIE } else { 0.0 };
            finalists::winner(candidates, limit, tie, |index| {
                self.swept.trials[index] = self.measure_again(index, self.final_effort())?;
                Ok(self.swept.trials[index].score(metric))
            })?
        } else {
            candidates.first().copied()
        };
        let Some((_, peak)) = winner else { return Ok(None) };
        self.lengthen_if_faster(peak, metric)?;
        self.repeat_if_clock_fell(peak, surveyed_mhz, metric)?;
        Ok(Some(peak))
    }

    /// The highest clock among the trials that share the best score. Each candidate is a score and its trial.
    fn clock_of_the_best(&self, candidates: &[(f64, usize)]) -> Option<f64> {
        let best = candidates.iter().map(|(score, _)| *score).reduce(f64::max);
        (candidates.iter().filter(|(score, _)| is_flat([Some(*score), best])))
            .filter_map(|(_, index)| self.swept.trials[*index].clock_mhz())
            .reduce(f64::max)
    }

    /// The sweep itself can bring a card to its power cap, which then lowers the clock for some tenths of a second.
    /// The rate per second would depend on whether that met the peak's samples, and the sensors show it too late. So
    /// if the clock has fallen since the survey, the peak is measured again after a rest, and the faster figure stands.
    fn repeat_if_clock_fell(
        &mut self,
        peak: usize,
        surveyed_mhz: Option<f64>,
        metric: Metric,
    ) -> Outcome {
        // Other drivers give only a probe's clock, and there a power cap counts as a disturbance.
        if self.kind != LaunchKind::Loop || !self.request.plan.target.observes_residency() {
            return Ok(());
        }
        for _ in 0..MAX_RESTS {
            let peak_mhz = self.swept.trials[peak].clock_mhz();
            if !peak_mhz.is_some_and(|mhz| is_lower_clock(mhz, surveyed_mhz)) {
                break;
            }
            self.measurer.perform(Task::Rest)?;
            let again = self.measure_again(peak, self.final_effort())?;
            let scores = |metric| [&self.swept.trials[peak], &again].map(|one| one.score(metric));
            let [before, after] = scores(metric.without_clock());
            // Samples that do less in each clock were disturbed, however high their clock.
            let per_clock = scores(metric);
            if after > before && (per_clock[1] > per_clock[0] || is_flat(per_clock)) {
                self.swept.trials[peak] = again;
            }
        }
        Ok(())
    }

    fn measure_again(&mut self, index: usize, effort: Effort) -> Outcome<Trial<'a>> {
        let trial = &self.swept.trials[index];
        self.measure(trial.kernel, trial.params.clone(), effort, f64::INFINITY)
    }

    /// A CPU's samples can agree closely and all be slow: its wide vector units take time to wake, and a
    /// neighbour on the same core slows them but not the probe. If a few long launches do better, the peak is
    /// measured again with such launches, and the faster figure stands.
    fn lengthen_if_faster(&mut self, peak: usize, metric: Metric) -> Outcome {
        if !self.request.plan.target.profile.shares_host_cores || self.kind != LaunchKind::Loop {
            return Ok(());
        }
        let trial = &self.swept.trials[peak];
        let task = Task::TryLongLaunches(trial.params.clone(), trial.outcome.clone()?.into());
        if unpack(self.measurer.perform(task), Evidence::try_as_flag)? {
            let longer = self.measure_again(peak, Effort::Long)?;
            if longer.score(metric) > self.swept.trials[peak].score(metric) {
                self.swept.trials[peak] = longer;
            }
        }
        Ok(())
    }

    fn check_peak(&mut self, peak: usize, first_trial: usize) -> Outcome {
        self.measurer.announce("checking the peak");
        let (params, measurement) =
            (self.swept.trials[peak].params.clone(), self.swept.trials[peak].outcome.clone()?);
        let answer =
            self.measurer.perform(Task::Verify(params.clone(), measurement.clone().into()));
        let check = unpack(answer, Evidence::try_as_peak_check)?;
        self.swept.is_verified = matches!(check.verification, Verification::Verified);
        if let Verification::Unverified(why) = &check.verification {
            self.swept.findings.push(findings::unverified(why));
        }
        self.swept
            .findings
            .extend(check.remarks.iter().map(|remark| Finding::new(FindingKind::Note, remark)));
        if self.kind.has_iterations()
            && let Some(launch) = &measurement.launch
        {
            self.measurer.perform(Task::CheckTiming(params, launch.iterations))?;
        }
        self.swept.latency_clocks = self.latency(first_trial)?;
        if self.kind == LaunchKind::Chain
            && let Some(clocks) = measurement.figure(Metric::LatencyClocks)
            && clocks < LEAST_MEMORY_LATENCY
        {
            self.swept.findings.push(findings::latency_of_a_register(clocks));
        }
        self.swept.over_ceiling = OverCeiling::of(&measurement, check.ceiling);
        Ok(())
    }

    /// From the point with one warp and one chain, if the kernel's operations wait for each other.
    fn latency(&mut self, first_trial: usize) -> Outcome<Option<f64>> {
        let (target, metric) = (self.request.plan.target, self.swept.metric);
        // Work-groups that share a thread each get only a share of its clocks.
        let threads =
            std::thread::available_parallelism().map_or(u32::MAX, |count| count.get() as u32);
        if target.profile.shares_host_cores && target.compute_units > threads {
            return Ok(None);
        }
        let lone_chain = self.swept.trials[first_trial..].iter().find_map(|trial| {
            let (instruction, point) = (trial.chained_instruction?, trial.to_point(metric));
            is_one_chain(&point, instruction, target).then_some((trial.kernel, point, instruction))
        });
        let Some((kernel, point, instruction)) = lone_chain else { return Ok(None) };
        let mut shortened = None;
        // Where the loop's instructions run beside the chain, they add nothing that must be taken out.
        // A linked expression is long beside them, and its shorter loop would still hold the links.
        if target.profile.short_loop_ops.is_none()
            && kernel.shortened().is_some()
            && kernel.relinked().is_none()
        {
            let answer = self.measurer.perform(Task::SampleShortened(point.params.clone()));
            shortened = Some(
                unpack(answer, Evidence::try_as_samples)?
                    .measurement?
                    .to_point(point.params.clone(), metric),
            );
        }
        Ok(chain_latency(&point, shortened.as_ref(), instruction, target))
    }
}

fn is_one_chain(point: &Point, instruction: InstructionSize, target: &Target) -> bool {
    let items = (instruction.warps * target.warp_size) as usize;
    point.param("warps") == Some(instruction.warps)
        && point.param("ilp").is_none_or(|chains| chains == 1)
        && point.launch.as_ref().is_some_and(|launch| launch.group_size == items)
}

/// The clocks of one instruction in a lone chain. Where the same chain was also timed in a shorter
/// loop, the difference leaves out the loop's own instructions.
fn chain_latency(
    point: &Point,
    shortened: Option<&Point>,
    instruction: InstructionSize,
    target: &Target,
) -> Option<f64> {
    let iteration = |point: &Point| -> Option<(f64, f64)> {
        let ops = point.launch.as_ref()?.ops_per_iteration;
        let clocks =
            ops * f64::from(instruction.warps * target.warp_size) / point.ops_per_clock_per_cu?;
        Some((
            clocks,
            ops / f64::from(point.param("width").unwrap_or(1)) / instruction.ops_per_item,
        ))
    };
    let (long, short) = (iteration(point)?, shortened.map_or(Some((0.0, 0.0)), iteration)?);
    Some(significant((long.0 - short.0) / (long.1 - short.1))).filter(|clocks| *clocks > 0.0)
}
