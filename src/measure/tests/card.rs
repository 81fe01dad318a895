//! Measures a benchmark on a fake card, within the test's own process.

use crate::build::{Binary, Loader};
use crate::device::Device;
pub use crate::fake::card::{Card, OtherWork};
use crate::measure::{FormResult, Progress, Session, Settings};
use crate::result::{BenchmarkResult, Status};
use crate::suite::{self, Benchmark};
use std::rc::Rc;
use std::sync::Arc;

pub const STEP: &str = "type = 'uint'\nstep = 'x = x * x + c;'\nops = 1\n";

impl Card {
    /// One that has no cycle counter, and whose clock is given.
    pub fn without_counter() -> Self {
        let card = Self::default();
        let settings =
            Settings { avoids_assembly: true, clock_mhz: Some(card.mhz), ..Settings::default() };
        Self { settings, ..card }
    }

    pub fn measure_form(&self, benchmark: &Benchmark, form: usize) -> FormResult {
        self.with_session(benchmark, |session, report| {
            session.measure(benchmark, form, None, &[], 1, report)
        })
    }

    pub fn with_session<T>(
        &self,
        _: &Benchmark,
        work: impl FnOnce(&mut Session, &dyn Fn(Progress)) -> T,
    ) -> T {
        self.activity.take();
        let device = self.open();
        let pool =
            Rc::new(|_: &_| Ok(Arc::new(Binary { from_driver: vec![1], ..Binary::default() })));
        let loader = Loader::new(device.clone(), Some(pool));
        let mut session =
            Session::open(device.clone(), loader, self.target.clone(), self.settings.clone())
                .unwrap();
        let result = work(&mut session, &|progress| {
            if let Progress::Activity(activity) = progress {
                self.activity.replace((activity, 0));
            }
        });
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
pub fn assert_status(row: &BenchmarkResult, status: Status, words: &str) {
    assert_eq!(row.status, status, "{:?}", row.reason);
    assert!(row.reason.as_deref().unwrap_or("").contains(words), "{:?}", row.reason);
}
