//! What limits each step and each user's kernel of a result.

use super::kernel_limit;
use crate::hardware::Core;
use crate::model::Pipes;
use crate::model::limiter::{Iteration, UNKNOWN, predict};
use crate::result::UNNAMED;
use crate::result::{BenchmarkResult, Point, ResultFile, Status, significant};
use crate::suite::Algorithm;
use serde::Serialize;

/// The model names a limiter only if its rate is within this fraction of the measured one.
const AGREEMENT: f64 = 0.1;

#[derive(Default, Serialize)]
pub struct Limit {
    pub id: String,
    pub limiter: String,
    /// A model's figure.
    pub predicted_ops_per_clock_per_cu: Option<f64>,
    pub measured_ops_per_clock_per_cu: Option<f64>,
    /// The measured rate over the one that the limiter allows.
    pub ratio: Option<f64>,
    pub why: String,
    /// The other rows that it rests on.
    pub ids: Vec<String>,
    pub model_source: Option<&'static str>,
    /// For a user's kernel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roofline: Option<kernel_limit::RooflinePlace>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occupancy: Option<kernel_limit::KernelOccupancy>,
}

impl Limit {
    pub(super) fn unknown(row: &BenchmarkResult, why: String) -> Self {
        let measured = row.sound_peak().and_then(|peak| peak.ops_per_clock_per_cu);
        Self {
            id: row.id.clone(),
            limiter: UNKNOWN.into(),
            measured_ops_per_clock_per_cu: measured,
            why,
            ..Self::default()
        }
    }
}

/// For each row that `is_wanted`, and is a step or has a place on the roofline. `same_card` are all the results of this
/// model, any of which may have its roofline.
pub fn limits(
    result: &ResultFile,
    same_card: &[&ResultFile],
    is_wanted: impl Fn(&BenchmarkResult) -> bool,
) -> Vec<Limit> {
    let identity = result.device.identity();
    let pipes = Pipes::of(&identity.certain_tags());
    let limit = |row: &BenchmarkResult| match row.status {
        Status::Ok if row.workload.is_some() && row.mark().is_some() => {
            Limit::unknown(row, "the figure is not that of the hardware".into())
        }
        Status::Ok if row.tuned.is_some() || row.workload.is_some() => {
            kernel_limit::of_kernel(result, same_card, &identity.core, row)
        }
        Status::Ok => of_step(pipes.as_ref(), &identity.core, row)
            .unwrap_or_else(|why| Limit::unknown(row, why)),
        status => Limit::unknown(row, format!("the row is {status}")),
    };
    result
        .benchmarks
        .iter()
        .filter(|row| (row.workload.is_none() || is_on_roofline(row)) && is_wanted(row))
        .map(limit)
        .collect()
}

/// Whether a built-in algorithm runs kernels of a fixed work, and counts their multiply-adds or their bytes.
fn is_on_roofline(row: &BenchmarkResult) -> bool {
    let has_kernel =
        row.workload.as_deref().and_then(Algorithm::named).is_some_and(|own| own.has_kernel);
    let has_work = |peak: &Point| {
        peak.seconds.is_some() && peak.ops_per_second.or(peak.bytes_per_second).is_some()
    };
    has_kernel && row.peak.as_ref().is_some_and(has_work)
}

fn of_step(pipes: Option<&Pipes>, core: &Core, row: &BenchmarkResult) -> Result<Limit, String> {
    let pipes = pipes.ok_or("there is no model of this device's pipes")?;
    let audit = row.audit.as_ref().filter(|audit| audit.instructions_per_op.is_some());
    let audit = audit.ok_or("the result has no audit of its loop; `gpubench inspect` says why")?;
    if audit.instructions.contains_key(UNNAMED) {
        return Err(
            "its opcodes were not read, which takes NVIDIA's nvdisasm on the PATH of the run"
                .into(),
        );
    }
    let peak = row.peak.as_ref().ok_or("it has no peak")?;
    let (launch, measured) =
        peak.launch.as_ref().zip(peak.ops_per_clock_per_cu).ok_or("it has no rate per clock")?;
    let iteration = Iteration {
        instructions: &audit.instructions,
        ops: launch.ops_per_iteration,
        lone_warp_clocks: audit.lone_warp_clocks,
    };
    let predicted = predict(pipes, core, &iteration, peak.param("warps"))?;
    let ratio = measured / predicted.ops_per_clock;
    let (limiter, why) = if (ratio - 1.0).abs() <= AGREEMENT {
        (predicted.limiter, predicted.why)
    } else {
        (
            UNKNOWN.into(),
            format!("the measurement does not bear out the model, which names {}", predicted.why),
        )
    };
    Ok(Limit {
        limiter,
        predicted_ops_per_clock_per_cu: Some(predicted.ops_per_clock),
        ratio: Some(significant(ratio)),
        model_source: Some(pipes.source()),
        ..Limit::unknown(row, why)
    })
}
