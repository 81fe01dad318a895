//! Audits the binary that gave the peak of each step, and of each workload that names its instructions.
//!
//! NVIDIA's disassembler takes longer to start than a step takes to measure, so it is waited for
//! only when the status depends on it: when a loop has fewer instructions than operations. Any
//! other row is audited by its loop's length at first, and gets its opcodes when the run ends.

use super::audit_status::hold_to_audit;
use crate::audit::{
    Compiled, Disassembler, Disassembly, LoopAudit, Reader, UNNAMED, audit_kernel, tags_of,
};
use crate::build::Binary;
use crate::device::{Source, without_paths};
use crate::hardware::Reported;
use crate::result::{BenchmarkResult, Status};
use crate::workload::{FormPlan, KernelPlan};
use std::collections::HashMap;
use std::sync::Arc;

pub struct Audits {
    pub disassembler: Option<Arc<Disassembler>>,
    tags: Vec<String>,
    /// For each audit that lacks its opcodes, by its row's id and `kernel_hash`.
    unfinished: HashMap<(String, Option<String>), Arc<Disassembly>>,
    /// Why the device's binaries cannot be read, if they cannot.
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
            unfinished: HashMap::new(),
            obstacle: reader.err(),
            gap: None,
            caveat: None,
        }
    }

    /// Gives a form's row its audit, and the status that follows from it. `binary` is what the worker
    /// loaded. `over_ceiling` is how many times too high the rate was, if the row is suspect only for that.
    pub fn add(
        &mut self,
        plan: &FormPlan<'_>,
        row: &mut BenchmarkResult,
        binary: Option<&Arc<Binary>>,
        over_ceiling: Option<f64>,
    ) {
        let Some(kernel) = plan.audited_kernel(row) else { return };
        let (Some(disassembler), Some(binary)) = (&self.disassembler, binary) else {
            if row.status != Status::Failed {
                self.gap.get_or_insert(self.obstacle.unwrap_or("the driver gave no binary").into());
            }
            return;
        };
        let job = disassembler.start(&plan.source(kernel), binary);
        let by_length = (job.outcome.get().is_none())
            .then(|| disassembler.reader.count(binary))
            .flatten()
            .map(|counted| self.judge(plan, kernel, &counted))
            .filter(|audit| audit.has_every_instruction && !audit.verdict.is_finding());
        let audit = match by_length {
            Some(audit) => {
                self.unfinished.insert(key(row), job);
                Some(audit)
            }
            None => self.read(plan, kernel, job.outcome.wait()),
        };
        audit.into_iter().for_each(|audit| hold_to_audit(plan, row, audit, over_ceiling));
    }

    /// Whether the row's audit still lacks its opcodes.
    pub fn is_unfinished(&self, row: &BenchmarkResult) -> bool {
        Self::lacks_opcodes(row) && self.unfinished.contains_key(&key(row))
    }

    pub fn lacks_opcodes(row: &BenchmarkResult) -> bool {
        row.audit.as_ref().is_some_and(|audit| audit.instructions.contains_key(UNNAMED))
    }

    /// Takes up the audit of a row that another run has left unfinished.
    pub fn reopen(&mut self, row: &BenchmarkResult, source: &Arc<Source>, binary: &Arc<Binary>) {
        let job = self.disassembler.as_ref().map(|disassembler| disassembler.start(source, binary));
        self.unfinished.extend(job.map(|job| (key(row), job)));
    }

    /// Gives such a row its opcodes.
    pub fn finish(&mut self, plan: &FormPlan<'_>, row: &mut BenchmarkResult) {
        if let Some((kernel, job)) = plan.audited_kernel(row).zip(self.unfinished.remove(&key(row)))
            && let Some(audit) = self.read(plan, kernel, job.outcome.wait())
        {
            hold_to_audit(plan, row, audit, None);
        }
    }

    /// What the result says once, for all its rows.
    pub fn notes(&self) -> Vec<String> {
        let gap =
            self.gap.iter().map(|why| format!("the timed loops were not audited, since {why}"));
        let caveat = self.caveat.iter().map(|caveat| format!("in the audits, {caveat}"));
        gap.chain(caveat).map(|note| without_paths(&note)).collect()
    }

    fn judge(&self, plan: &FormPlan<'_>, kernel: &KernelPlan, compiled: &Compiled) -> LoopAudit {
        let (shape, names) = (kernel.shape(), plan.kernel_names(kernel));
        audit_kernel(plan.target, &self.tags, plan.form, &shape, &names, compiled)
    }

    fn read(
        &mut self,
        plan: &FormPlan<'_>,
        kernel: &KernelPlan,
        outcome: &Result<Compiled, String>,
    ) -> Option<LoopAudit> {
        let compiled =
            outcome.as_ref().inspect_err(|why| _ = self.gap.get_or_insert((*why).clone()));
        let mut audit = self.judge(plan, kernel, compiled.ok()?);
        self.caveat = self.caveat.take().or(audit.caveat.take());
        audit.reason = audit.reason.as_deref().map(without_paths);
        Some(audit)
    }
}

/// A disassembler that outlived the run would disturb the next one, and leave its files behind.
impl Drop for Audits {
    fn drop(&mut self) {
        self.disassembler.iter().for_each(|disassembler| disassembler.wait_until_idle());
    }
}

fn key(row: &BenchmarkResult) -> (String, Option<String>) {
    (row.id.clone(), row.kernel_hash.clone())
}

#[cfg(test)]
mod tests;
