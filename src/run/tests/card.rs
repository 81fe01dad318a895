//! Measures a benchmark on a fake card, within the test's own process.

use crate::analysis::derive;
use crate::build::{Binary, Loader};
use crate::device::Device;
pub use crate::fake::card::{FakeCard, OtherWork};
use crate::hardware::{DeviceInfo, Reported};
use crate::measure::{Evidence, Job, Session, Settings, Task};
use crate::result::{BenchmarkResult, FindingKind, Metric, Origin, ResultFile};
use crate::run::measurer::{Measurer, unpack};
use crate::run::retry::RetryBudget;
use crate::run::row::{FormResult, form_result};
use crate::run::sweep::SweepRequest;
use crate::suite::{self, Benchmark};
use crate::workload::{FormPlan, Outcome};
use std::rc::Rc;
use std::sync::Arc;

pub const STEP: &str = "type = 'uint'\nstep = 'x = x * x + c;'\nops = 1\n";

/// A worker with no process of its own.
pub struct InProcess<'a> {
    card: &'a FakeCard,
    pub session: Session,
}

impl Measurer for InProcess<'_> {
    fn begin(&mut self, plan: &FormPlan<'_>) -> Outcome<Metric> {
        unpack(self.perform(Task::Begin(Job::of(plan))), Evidence::try_as_metric)
    }

    fn perform(&mut self, task: Task) -> Outcome<Evidence> {
        self.session.perform(task, &|_| {})
    }

    fn announce(&mut self, activity: &str) {
        self.card.activity.replace((activity.into(), 0));
    }
}

impl FakeCard {
    /// One that has no cycle counter, and whose clock is given.
    pub fn without_counter() -> Self {
        let card = Self::default();
        let settings =
            Settings { avoids_assembly: true, clock_mhz: Some(card.mhz), ..Settings::default() };
        Self { settings, ..card }
    }

    pub fn measure_form(&self, benchmark: &Benchmark, form: usize) -> FormResult {
        self.with_form(benchmark, form, |worker, plan| {
            let request = SweepRequest { plan, only: None };
            let swept = RetryBudget::default().sweep_undisturbed(request, None, worker);
            let FormResult { row, source_error } = form_result(plan, swept, None);
            let device = DeviceInfo::new(&Reported::default());
            let mut result =
                ResultFile { benchmarks: vec![row], ..ResultFile::new(Origin::Run, device) };
            derive(&mut result);
            FormResult { row: result.benchmarks.remove(0), source_error }
        })
    }

    /// Opens the card, and plans a form for it.
    pub fn with_form<T>(
        &self,
        benchmark: &Benchmark,
        form: usize,
        work: impl FnOnce(&mut InProcess<'_>, &FormPlan<'_>) -> T,
    ) -> T {
        self.activity.take();
        let device = self.open();
        let pool =
            Rc::new(|_: &_| Ok(Arc::new(Binary { from_driver: vec![1], ..Binary::default() })));
        let loader = Loader::new(device.clone(), Some(pool));
        let mut claimed = self.target.clone();
        claimed.compute_units = self.claimed_units.unwrap_or(claimed.compute_units);
        let session =
            Session::open(device.clone(), loader, claimed, self.settings.clone()).unwrap();
        let mut target = self.target.clone().with_compiler(self.settings.compiler.clone());
        target.compute_units = session.traits.compute_units;
        target.dialect = session.dialect();
        let plan =
            FormPlan::new(benchmark, &benchmark.forms[form], &target, &self.settings.overrides);
        let result = work(&mut InProcess { card: self, session }, &plan);
        self.seconds_spent.set(device.host_seconds());
        self.builds.set(device.builds.get());
        result
    }

    /// The benchmark with these keys.
    pub fn measure(&self, keys: &str) -> BenchmarkResult {
        self.measure_form(&suite::tests::benchmark(keys), 0).row
    }
}

#[track_caller]
pub fn assert_near(found: Option<f64>, expected: f64) {
    assert!((found.unwrap() / expected - 1.0).abs() < 1e-5, "{found:?} is not {expected}");
}

#[track_caller]
pub fn assert_ok(row: &BenchmarkResult) {
    assert_eq!(row.decisive_finding(), None);
}

/// The row has its status from a finding of this kind.
#[track_caller]
pub fn assert_finding(row: &BenchmarkResult, kind: FindingKind) {
    assert_eq!(
        (row.decisive_finding().map(|found| found.kind), row.status),
        (Some(kind), kind.status()),
        "{:?}",
        row.findings
    );
}

/// The same, where the finding must also tell the user this fact.
#[track_caller]
pub fn assert_finding_names(row: &BenchmarkResult, kind: FindingKind, fact: &str) {
    assert_finding(row, kind);
    assert!(row.reason.as_ref().unwrap().contains(fact), "{:?}", row.reason);
}
