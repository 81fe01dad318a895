//! What a worker is asked to do, and the evidence with which it answers. It judges none of that evidence.
//!
//! A point is named by its params, which are the same in the parent's plan and in the worker's.

use super::clock::UsualClock;
use super::disturbance::Load;
use super::energy::PowerDraw;
use super::instruments::Effort;
use super::measurement::Measurement;
use crate::build::Binary;
use crate::hardware::CompilerTraits;
use crate::result::{Energy, Metric, Params, Soak};
use crate::suite::Benchmark;
use crate::workload::Overrides;
use crate::workload::{ExpressionResults, FormPlan, InstructionSize, Outcome, Verification};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use strum::EnumTryAs;

#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    /// Makes this the form that the next tasks are about.
    Begin(Arc<Job>),
    /// Makes the data of this point's problem.
    Load(Params),
    Sample {
        point: Params,
        effort: Effort,
        tuning: Option<AmongTunings>,
    },
    /// Samples the same step in a shorter loop.
    SampleShortened(Params),
    /// Tells whether a few long launches are clearly faster than these samples.
    TryLongLaunches(Params, Box<Measurement>),
    /// Leaves the device idle for a moment. The next samples then wait until its clock is back at the usual rate.
    Rest,
    /// Checks the output of a peak with these samples.
    Verify(Params, Box<Measurement>),
    /// Tests that the time follows the work, in a loop of this many iterations.
    CheckTiming(Params, u32),
    /// `own_processes` are those of this run that have the device open.
    LookForLoad {
        pause_seconds: f64,
        has_doubts: bool,
        own_processes: usize,
    },
    /// Evaluates the expression of this point on many inputs.
    Evaluate(Params),
    /// Gives the binary that was loaded for this point.
    Binary(Params),
    SaveKernels,
    HasPowerSensor,
    IdlePower,
    Energy(Params),
    Soak {
        point: Params,
        seconds: f64,
    },
}

/// What a user's tuning is set against.
#[derive(Clone, Serialize, Deserialize)]
pub struct AmongTunings {
    /// The best time so far.
    pub fastest_seconds: f64,
    /// The first that ran. Where nothing says what is right, the others' outputs are compared with its own.
    pub first_tuning: Option<Params>,
}

/// One form of a benchmark.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub benchmark: Benchmark,
    /// An index into the benchmark's forms.
    pub form: usize,
    pub overrides: Overrides,
    /// The parent goes on learning about the compiler after the worker has opened the device.
    pub compiler: CompilerTraits,
}

impl Job {
    pub fn of(plan: &FormPlan<'_>) -> Arc<Self> {
        Arc::new(Self {
            benchmark: plan.benchmark.clone(),
            form: plan.form_index(),
            overrides: plan.overrides.clone(),
            compiler: plan.target.compiler.clone(),
        })
    }
}

#[derive(Serialize, Deserialize, EnumTryAs)]
pub enum Evidence {
    Done,
    Flag(bool),
    /// The form's metric, which is per second if the device has no known clock.
    Metric(Metric),
    Samples(Box<Samples>),
    PeakCheck(PeakCheck),
    Results(ExpressionResults),
    LoadCheck(LoadCheck),
    Binary(Arc<Binary>),
    IdlePower(Energy),
    PowerDraw(PowerDraw),
    Soak(Soak),
}

#[derive(Serialize, Deserialize)]
pub struct Samples {
    /// Whether the output of short launches was right, by a check that could have failed.
    pub is_verified: bool,
    /// Set if one chain's time is that of its operations, one after another.
    pub chained_instruction: Option<InstructionSize>,
    /// The error is for times that do not follow the work. The output is right all the same.
    pub measurement: Outcome<Measurement>,
}

#[derive(Serialize, Deserialize)]
pub struct PeakCheck {
    pub verification: Verification,
    pub remarks: Vec<String>,
    /// The most such operations that one compute unit can issue in a clock.
    pub ceiling: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct LoadCheck {
    pub load: Load,
    pub usual_clock: UsualClock,
    /// The time since the form began, or since the last such check.
    pub seconds: f64,
}
