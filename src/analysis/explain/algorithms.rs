//! Reductions with and without atomics, and the sorts.

use super::evidence::AnswerBuilder;
use super::table::Cell;
use super::words::{count_of, number, times};
use crate::result::{BenchmarkResult, Point, Role, SIZE, binary, name_of};

/// A smaller lead is a tie.
const LEAST_LEAD: f64 = 1.05;

/// The best point at each size, with the other axes as at the peak.
fn by_size(row: &BenchmarkResult) -> Vec<(i64, &Point)> {
    let Some(mut wanted) = row.peak.as_ref().map(|peak| row.problem_of(peak)) else {
        return Vec::new();
    };
    wanted.remove(SIZE);
    let points = row.best_points().into_iter().filter_map(|(mut problem, point)| {
        let size = problem.remove(SIZE)?;
        (problem == wanted && point.seconds.is_some()).then_some((size, point))
    });
    points.collect()
}

pub fn reduction(evidence: &mut AnswerBuilder<'_>) {
    let Some(rows @ [atomic, plain]) = evidence.rows([Role::SumWithAtomics, Role::SumInPasses])
    else {
        return;
    };
    let plain = by_size(plain);
    let times_of = |(size, point): (i64, &Point)| {
        let (_, other) = plain.iter().find(|(own, _)| *own == size)?;
        Some((size, point.seconds?, other.seconds?))
    };
    let sizes = Vec::from_iter(by_size(atomic).into_iter().filter_map(times_of));
    let Some(&(size, own, other)) = sizes.last() else { return };
    let gains_when_small = sizes[0].2 / sizes[0].1 > LEAST_LEAD;
    let verdict = match other / own {
        LEAST_LEAD.. => "Yes.",
        speed if speed * LEAST_LEAD < 1.0 => "No.",
        _ if gains_when_small => "For small inputs, where it saves a launch.",
        _ => "It makes little difference.",
    };
    let how = times(other / own);
    evidence.say(
        &rows,
        format!(
            "{verdict} For {} numbers, ending with atomics is {how} a second pass.",
            binary(size)
        ),
    );
    let cells = |(size, own, other): &(i64, f64, f64)| {
        [Cell::text(binary(*size)), Cell::number(own * 1e6), Cell::number(other * 1e6)]
    };
    evidence.tabulate(
        ["numbers", "with atomics, µs", "without, µs"],
        sizes.iter().map(cells).collect(),
    );
}

pub fn sorts(evidence: &mut AnswerBuilder<'_>) {
    let rows = evidence.all_rows(Role::SortMethod);
    let curves = Vec::from_iter(rows.iter().map(|row| (name_of(&row.id), by_size(row))));
    let mut sizes =
        Vec::from_iter(curves.iter().flat_map(|(_, curve)| curve.iter().map(|(size, _)| *size)));
    sizes.sort_unstable();
    sizes.retain(|size| curves.iter().all(|(_, curve)| curve.iter().any(|(own, _)| own == size)));
    let ([least, ..], [.., most]) = (&sizes[..], &sizes[..]) else { return };
    // What a user waits for is the time on the host, with the gaps between the launches.
    let ranked = |size: i64| {
        let at_size = curves.iter().filter_map(|(name, curve)| {
            let (_, point) = curve.iter().find(|(own, _)| *own == size)?;
            Some((*name, *point, point.wall_seconds.or(point.seconds)?))
        });
        let mut all = Vec::from_iter(at_size);
        all.sort_by(|a, b| a.2.total_cmp(&b.2));
        all
    };
    let (large, small) = (ranked(*most), ranked(*least));
    let mut verdict = format!(
        "{}, which sorts {} pairs in {} ms.",
        large[0].0,
        binary(*most),
        number(large[0].2 * 1e3)
    );
    if small[0].0 != large[0].0 {
        verdict += &format!(" For {} pairs, {} is the fastest.", binary(*least), small[0].0);
    }
    evidence.say(&rows, verdict);
    let mut table = Vec::new();
    for (size, ranking) in
        [(*most, &large), (*least, &small)].into_iter().take(if least == most { 1 } else { 2 })
    {
        table.extend(ranking.iter().map(|(name, point, wall)| {
            let launches = Cell::number(point.launch_count().map(|count| count as f64));
            let kernels = Cell::number(point.seconds.map(|seconds| seconds * 1e3));
            [
                Cell::text(format!("{name}, {}", binary(size))),
                Cell::number(wall * 1e3),
                kernels,
                launches,
            ]
        }));
    }
    evidence.tabulate(["sort, pairs", "ms in all", "ms in kernels", "launches"], table);
    let launch = evidence
        .optional(Role::LaunchCost)
        .and_then(|row| Some((row, row.peak.as_ref()?.latency_seconds?)));
    let busiest = small
        .iter()
        .filter_map(|(name, point, wall)| Some((point.launch_count()?, name, wall)))
        .max_by_key(|one| one.0);
    if let (Some((row, each)), Some((count, name, wall))) = (launch, busiest) {
        let sentence = format!(
            "An empty launch costs {} µs. For {} pairs {name} makes {}, which is {} ms of its {} ms.",
            number(each * 1e6),
            binary(*least),
            count_of(count, "launch"),
            number(count as f64 * each * 1e3),
            number(wall * 1e3)
        );
        evidence.say(&[row], sentence);
    }
}
