//! What an audit means for a row's status.

use crate::audit::LoopAudit;
use crate::result::{Audit, BenchmarkResult, Status, Verdict};
use crate::workload::FormPlan;

/// `over_ceiling` is how many times too high the row's rate was, if it is suspect only for that.
pub fn hold_to_audit(
    plan: &FormPlan<'_>,
    row: &mut BenchmarkResult,
    audit: LoopAudit,
    over_ceiling: Option<f64>,
) {
    let shortfall = driver_shortfall(plan, &audit);
    if row.status == Status::Failed {
        // What the driver made of the step may be the cause, and no later run will show it.
        row.notes.extend(shortfall);
        return;
    }
    // The ceiling is one of instructions, so fused operations may pass it.
    let issued = over_ceiling.zip(audit.instructions_per_op).map(|(excess, share)| excess * share);
    if audit.verdict == Verdict::Fused && issued.is_some_and(|issued| issued <= 1.0) {
        (row.status, row.reason) = (Status::Ok, None);
    }
    let fold = (audit.verdict == Verdict::Folded).then(|| {
        format!(
            "the timed loop lacks some of the counted work: {}; check `ops`, and feed each \
             result into the next operation, as in `x += y; y += x;`",
            audit.reason.as_deref().unwrap_or("it was folded")
        )
    });
    let is_the_drivers = plan.benchmark.is_built_in && shortfall.is_some();
    let reason = if is_the_drivers { shortfall } else { fold.or(shortfall) };
    if row.status == Status::Ok && reason.is_some() {
        (row.status, row.reason) = (Status::Suspect, reason);
    } else if plan.form.step().is_some_and(|step| step.calls_emulated_fma(&plan.target.compiler)) {
        row.notes.extend(plan.target.advice("fma").map(Into::into));
    }
    row.audit = Some(audit.into());
}

/// What to say of a form that may be emulated, unless its audit found one instruction for each operation.
pub fn emulation(audit: Option<&Audit>) -> Option<String> {
    /// The loop's own instructions add a little.
    const ONE_INSTRUCTION: f64 = 1.2;
    match audit.and_then(|audit| Some((audit.verdict, audit.instructions_per_op?))) {
        Some((_, count)) if count > ONE_INSTRUCTION => Some(format!(
            "this is not the rate of one instruction: each operation takes {count:.1}"
        )),
        Some((Verdict::AsExpected, _)) => None,
        _ => Some(
            "this is the cost of the operation in OpenCL C, which may be several instructions here"
                .into(),
        ),
    }
}

/// Why the row is not the rate of the instruction that it is named for, and what would help. A user's
/// own step is taken to ask what its code costs, unless it claims a row of the vendors' tables.
fn driver_shortfall(plan: &FormPlan<'_>, audit: &LoopAudit) -> Option<String> {
    let stands_for_hardware = plan.benchmark.is_built_in || plan.benchmark.row.is_some();
    let found =
        audit.reason.as_ref().filter(|_| audit.lacks_named_instructions && stands_for_hardware)?;
    let advice = plan.advice().map_or(String::new(), |text| format!("; {text}"));
    Some(format!(
        "this is the rate of the driver's code, and not of the instruction: {found}{advice}"
    ))
}
