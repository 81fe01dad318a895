use super::clock::Clock;
use super::fake::{Fake, MHZ};
use super::sampling::Instruments;
use super::session::judge_timer;
use super::sweep::Sweeper;
use super::*;
use crate::device::Geometry;
use crate::hardware::tests::{gtx_770, tahiti};
use crate::result::Status;
use crate::result::{BenchmarkResult, ClockSource, Metric, Timer};
use crate::suite::tests::benchmark;

const STEP: &str = "type = 'uint'\nstep = 'x *= x;'\nops = 1\n";
const ONE_WARP: Geometry = Geometry { groups: 8, group_size: 32 };

fn measure_with(keys: &str, clock: Clock, device: impl Fn(&str) -> Fake) -> BenchmarkResult {
    let (benchmark, target) = (benchmark(&format!("{STEP}{keys}")), gtx_770());
    let timer = judge_timer(&mut *device("probe").kernel(1, 256), ONE_WARP).unwrap_or(Timer::Wall);
    let mut instruments = Instruments { timer, clock };
    let mut sweeper = Sweeper {
        target: &target,
        instruments: &mut instruments,
        is_quick: false,
        report: &|_| {},
    };
    let plans = plan(&benchmark, &target, &Options::default());
    forms::choose(&benchmark, &plans, |plan, measured| {
        sweeper.run(plan, &device(&plan.form.name), measured)
    })
    .0
}

fn known_clock() -> Clock {
    Clock::Fixed(MHZ, ClockSource::Override)
}

fn measure(fake: &Fake) -> BenchmarkResult {
    measure_with("", known_clock(), |_| fake.clone())
}

fn assert_near(found: Option<f64>, expected: f64) {
    assert!((found.unwrap() / expected - 1.0).abs() < 1e-5, "{found:?} is not {expected}");
}

fn assert_suspect(measured: &BenchmarkResult, words: &str) {
    assert_eq!(measured.status, Status::Suspect);
    assert!(measured.reason.as_ref().unwrap().contains(words), "{:?}", measured.reason);
}

#[test]
fn the_sweep_finds_the_rate_the_warps_the_dip_and_the_latency() {
    let measured = measure(&Fake { loop_clocks: 20.0, ..Fake::default() });
    assert_eq!(measured.status, Status::Ok);
    assert_near(measured.rate(), 128.0);
    assert_near(measured.derived.latency_clocks, 8.0);
    assert_eq!((measured.derived.warps_needed, measured.derived.ilp_needed), (Some(8), Some(4)));
    let at_five =
        measured.points.iter().find(|point| (point.params["warps"], point.params["ilp"]) == (5, 8));
    assert_near(at_five.unwrap().ops_per_clock_per_cu, 80.0);
    assert!(measured.peak.unwrap().interval_95.is_some());
}

#[test]
fn a_broken_event_timer_gives_way_to_the_wall_clock() {
    let timers: [fn(f64) -> Option<f64>; 5] = [
        |time| Some(time * 42.0),
        |time| Some(time / 42.0),
        |time| Some(time * 0.9),
        |_| Some(1e-9),
        |_| None,
    ];
    for event in timers {
        let measured = measure(&Fake { event, ..Fake::default() });
        assert_near(measured.rate(), 128.0);
        assert_eq!(measured.peak.unwrap().launch.unwrap().timer, Timer::Wall);
    }
    assert_eq!(measure(&Fake::default()).peak.unwrap().launch.unwrap().timer, Timer::Event);
}

#[test]
fn a_folded_loop_is_suspect_even_below_the_ceiling() {
    assert_suspect(
        &measure(&Fake { lanes: 1.0, kept_ops: |_| 8.0, ..Fake::default() }),
        "folded the step",
    );
}

#[test]
fn a_time_that_does_not_follow_the_iterations_is_suspect() {
    assert_suspect(
        &measure(&Fake { run_iterations: |_| 1.0, ..Fake::default() }),
        "does not grow with",
    );
    let sublinear = Fake { run_iterations: |count| count.powf(0.7), ..Fake::default() };
    assert_suspect(&measure(&sublinear), "does not grow");
}

#[test]
fn a_rate_beyond_the_hardware_is_suspect_and_not_clamped() {
    let measured = measure(&Fake { lanes: 300.0, ..Fake::default() });
    assert_suspect(&measured, "more than the 256");
    assert_near(measured.rate(), 300.0);
}

#[test]
fn launches_stay_short_and_slow_points_keep_their_place() {
    let slow = Fake { lanes: 0.005, ..Fake::default() };
    let measured = measure(&slow);
    assert!(slow.longest_launch.get() < 0.05, "{}", slow.longest_launch.get());
    assert_near(measured.rate(), 0.005);
    let last = measured.points.last().unwrap();
    assert!(last.reason.as_ref().unwrap().contains("50 ms") && last.ops_per_second.is_none());
}

#[test]
fn without_a_clock_the_metric_is_per_second() {
    let measured = measure_with("", Clock::Unknown, |_| Fake::default());
    assert_eq!(measured.metric, Metric::PerSecond);
    assert_near(measured.rate(), 128.0 * 8.0 * MHZ * 1e6);
    assert!(measured.points.iter().all(|point| point.ops_per_clock_per_cu.is_none()));
}

#[test]
fn the_clock_is_inferred_from_a_chain_of_known_latency() {
    let probe = Fake::default().kernel(1, 256);
    let clock =
        Clock::probed(probe, ONE_WARP, Some(256.0 * 8.0), ClockSource::Inferred, Timer::Event);
    let peak = measure_with("", clock.unwrap(), |_| Fake::default()).peak.unwrap();
    assert_near(peak.clock_mhz, MHZ);
    assert_eq!(peak.clock_source, Some(ClockSource::Inferred));
}

#[test]
fn the_fastest_sound_form_for_the_hardware_wins() {
    let form = |name: &str| {
        format!("[[benchmark.form]]\nname = '{name}'\nstep = 'x *= x;'\nrequires = ['kepler']\n")
    };
    let device = |name: &str| match name {
        "folded" => Fake { kept_ops: |_| 1.0, ..Fake::default() },
        "slow" => Fake { lanes: 32.0, ..Fake::default() },
        "fast" => Fake { lanes: 64.0, ..Fake::default() },
        _ => Fake::default(),
    };
    let best = measure_with(&["slow", "folded", "fast"].map(form).concat(), known_clock(), device);
    assert_eq!((best.form.as_deref(), best.other_forms.len()), (Some("fast"), 2));
    let fallen_back = measure_with(&form("folded"), known_clock(), device);
    assert_eq!((fallen_back.form.as_deref(), fallen_back.status), (Some("portable"), Status::Ok));
}

#[test]
fn the_plan_runs_from_one_warp_to_the_most_that_fit() {
    let benchmark = benchmark(STEP);
    for (target, most) in [(tahiti(), 40), (gtx_770(), 64)] {
        let plans = plan(&benchmark, &target, &Options::default());
        let chains: Vec<u32> = plans[0].kernels.iter().map(|kernel| kernel.variant.ilp).collect();
        let warps: Vec<u32> =
            plans[0].kernels[0].places.iter().map(|place| place.warps().unwrap()).collect();
        assert_eq!(chains, [1, 2, 4, 8]);
        assert!(
            warps.starts_with(&[1, 2, 3, 4, 5]) && warps.contains(&17) && warps.ends_with(&[most])
        );
    }
}

#[test]
fn retries_that_grow_with_the_square_never_make_a_long_launch() {
    let fake = Fake { retries: true, lanes: 1.0, ..Fake::default() };
    let crowd = Geometry { groups: 1 << 14, group_size: 32 };
    let reached = sampling::Approach::default().reach(&mut *fake.kernel(1, 4), crowd, Timer::Event);
    assert_eq!(reached.unwrap_err().status, Status::Skipped);
    assert!((0.005..0.05).contains(&fake.longest_launch.get()), "{:?}", fake.longest_launch);
}
