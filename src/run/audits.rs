//! Audits the binary that gave the peak of each step, and of each workload that names its instructions.

use crate::audit::{Disassembler, LoopAudit, Reader, audit_kernel, tags_of};
use crate::build::Binary;
use crate::device::without_paths;
use crate::hardware::Reported;
use crate::workload::{FormPlan, KernelPlan};
use std::sync::Arc;

pub struct Audits {
    /// `None` if the device's binaries cannot be read.
    pub disassembler: Option<Arc<Disassembler>>,
    tags: Vec<String>,
    /// Why they cannot.
    obstacle: Option<&'static str>,
    /// The first reason for which a step had no audit, and the first for which it had a lesser one.
    gap: Option<String>,
    caveat: Option<String>,
}

impl Audits {
    pub fn new(reported: &Reported) -> Self {
        let reader = Reader::of(reported);
        Self {
            disassembler: reader.ok().map(Disassembler::new),
            tags: tags_of(reported),
            obstacle: reader.err(),
            gap: None,
            caveat: None,
        }
    }

    /// Waits for the listing of the binary that the worker loaded. Its disassembly began when it was built.
    pub fn audit(
        &mut self,
        plan: &FormPlan<'_>,
        kernel: &KernelPlan,
        binary: impl FnOnce() -> Option<Arc<Binary>>,
    ) -> Option<LoopAudit> {
        let started = self
            .disassembler
            .as_ref()
            .and_then(|own| Some(own.start(&plan.source(kernel), &binary()?)));
        let Some(disassembly) = started else {
            self.gap.get_or_insert(self.obstacle.unwrap_or("the driver gave no binary").into());
            return None;
        };
        let compiled = match disassembly.outcome.wait() {
            Ok(compiled) => compiled,
            Err(why) => {
                self.gap.get_or_insert(why.clone());
                return None;
            }
        };
        let mut audit = audit_kernel(
            plan.target,
            &self.tags,
            plan.form,
            &kernel.shape(),
            &plan.kernel_names(kernel),
            compiled,
        );
        self.caveat = self.caveat.take().or(audit.caveat.take());
        audit.reason = audit.reason.as_deref().map(without_paths);
        Some(audit)
    }

    /// What the result says once, for all its rows.
    pub fn notes(&self) -> Vec<String> {
        let gap =
            self.gap.iter().map(|why| format!("the timed loops were not audited, since {why}"));
        let caveat = self.caveat.iter().map(|caveat| format!("in the audits, {caveat}"));
        gap.chain(caveat).map(|note| without_paths(&note)).collect()
    }
}

/// A disassembler that outlived the run would disturb the next one, and leave its files behind.
impl Drop for Audits {
    fn drop(&mut self) {
        if let Some(disassembler) = &self.disassembler {
            disassembler.wait_until_idle();
        }
    }
}

#[cfg(test)]
mod tests;
