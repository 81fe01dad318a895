//! Learns an AMD compiler's traits from a few small programs, before anything is planned for it.

use super::probe::probe_plan;
use crate::audit::{LoopAudit, Reader, audit_kernel, tags_of};
use crate::build::Binary;
use crate::device::Source;
use crate::hardware::{CompilerTraits, Dialect, Mesa, Reported, Target};
use crate::suite;
use std::sync::Arc;

/// An instruction with its conversions and moves takes far fewer, and a routine far more.
const MOST_FOR_HARDWARE: f64 = 8.0;

/// `build` gives nothing for a program that does not compile.
pub fn survey_compiler(
    reported: &Reported,
    build: impl Fn(&Arc<Source>) -> Option<Arc<Binary>>,
) -> CompilerTraits {
    let target = Target::new(reported, None);
    let reader =
        if target.core.dialect == Some(Dialect::Amdgcn) { Reader::of(reported).ok() } else { None };
    let Some(reader) = reader else { return CompilerTraits::default() };
    let examine = |name: &str| -> Option<(Arc<Binary>, Option<LoopAudit>)> {
        let benchmark = suite::probe(name);
        let plan = probe_plan(&benchmark, &target);
        let kernel = plan.kernels.first()?;
        let binary = build(&plan.source(kernel))?;
        let audit = reader.disassemble(&[&binary]).remove(0).ok().map(|compiled| {
            let (shape, names) = (kernel.shape(), plan.kernel_names(kernel));
            audit_kernel(&target, &tags_of(reported), plan.form, &shape, &names, &compiled)
        });
        Some((binary, audit))
    };
    let is_emulated = |ty: &&str| {
        let audit = examine(&format!("fma_{ty}")).and_then(|(_, audit)| audit);
        audit.and_then(|audit| audit.instructions_per_op) > Some(MOST_FOR_HARDWARE)
    };
    // The other compilers are LLVM's, which has the instruction on every chip.
    let doubtful: &[&str] =
        if target.mesa == Some(Mesa::Rusticl) { &["float", "half"] } else { &[] };
    let (binary, audit) = examine(target.profile.probe).unzip();
    let has_two_sizes = target.core.family.as_deref() == Some("rdna");
    CompilerTraits {
        warp_size: (binary.and_then(|binary| binary.warp_size))
            .filter(|size| has_two_sizes && [32, 64].contains(size)),
        emulated_fma: doubtful.iter().copied().filter(is_emulated).map(Into::into).collect(),
        alters_probe: audit.flatten().is_some_and(|audit| audit.verdict.is_finding()),
        ..CompilerTraits::default()
    }
}
