//! Predicts a loop's rate: that of its busiest pipe, or what its warps' latency allows.

use super::pipes::Pipes;
use crate::hardware::Core;
use crate::result::significant;
use std::collections::BTreeMap;

pub const LATENCY: &str = "latency";
pub const UNKNOWN: &str = "unknown";

/// One iteration of a timed loop.
pub struct Iteration<'a> {
    pub instructions: &'a BTreeMap<String, u32>,
    /// Of one work-item.
    pub ops: f64,
    pub lone_warp_clocks: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Prediction {
    /// A pipe's name, or `LATENCY`.
    pub limiter: String,
    pub ops_per_clock: f64,
    /// The limiter and its cause, in words.
    pub why: String,
}

/// `warps` is how many are resident on a compute unit. The error says why there is no prediction.
pub fn predict(
    pipes: &Pipes,
    core: &Core,
    iteration: &Iteration<'_>,
    warps: Option<u32>,
) -> Result<Prediction, String> {
    let mut costs = Vec::new();
    for (opcode, count) in iteration.instructions {
        let cost = pipes
            .cost(opcode)
            .ok_or_else(|| format!("the model lacks the instruction {opcode}"))?;
        costs.push((opcode, f64::from(*count), cost.turns));
    }
    let by_pipe = pipes.all().iter().map(|pipe| {
        let own = costs
            .iter()
            .filter_map(|(opcode, count, turns)| Some((*opcode, count * turns.get(&pipe.name)?)));
        let own = Vec::from_iter(own);
        (own.iter().map(|(_, turns)| turns).sum::<f64>(), pipe, own)
    });
    let (turns, pipe, users) = by_pipe
        .filter(|(turns, ..)| *turns > 0.0)
        .max_by(|a, b| (a.0 / a.1.lanes).total_cmp(&(b.0 / b.1.lanes)))
        .ok_or("the loop has no instructions")?;
    let by_throughput = iteration.ops * pipe.lanes / turns;

    if let Some(((clocks, warps), size)) = iteration.lone_warp_clocks.zip(warps).zip(core.warp_size)
    {
        let of_one_warp = iteration.ops * f64::from(size) / clocks;
        let needed = (by_throughput / of_one_warp).ceil();
        // A lone warp that is held up only by the same pipe gives the same rate, but for rounding.
        if f64::from(warps) * of_one_warp < 0.98 * by_throughput {
            let why = format!(
                "too few warps: each takes {:.1} clocks for an operation, so {warps} give this and about {needed} would fill {}",
                clocks / iteration.ops,
                pipe.what
            );
            let ops_per_clock = significant(f64::from(warps) * of_one_warp);
            return Ok(Prediction { limiter: LATENCY.into(), ops_per_clock, why });
        }
    }
    let (opcode, most) =
        users.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).expect("it has turns");
    let why = format!(
        "{}, which runs {} lanes a clock; each operation needs it {:.2} times, and {opcode} is {:.0}% of that",
        pipe.what,
        pipe.lanes,
        turns / iteration.ops,
        100.0 * most / turns
    );
    Ok(Prediction { limiter: pipe.name.clone(), ops_per_clock: significant(by_throughput), why })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn predicted(
        tags: &[&str],
        opcodes: &[(&str, u32)],
        warps: u32,
    ) -> Result<(String, f64), String> {
        let pipes = Pipes::of(&Vec::from_iter(tags.iter().map(ToString::to_string))).unwrap();
        let instructions =
            opcodes.iter().map(|(opcode, count)| (opcode.to_string(), *count)).collect();
        let iteration =
            Iteration { instructions: &instructions, ops: 1.0, lone_warp_clocks: Some(4.0) };
        let core = Core { warp_size: Some(32), ..Core::default() };
        predict(&pipes, &core, &iteration, Some(warps))
            .map(|found| (found.limiter, found.ops_per_clock))
    }

    #[test]
    fn the_busiest_pipe_or_the_latency_sets_the_rate() {
        let hopper =
            |opcodes: &[(&str, u32)], warps| predicted(&["hopper"], opcodes, warps).unwrap();
        assert_eq!(hopper(&[("LOP3.LUT", 4), ("IMAD", 2)], 64), ("alu".into(), 16.0));
        assert_eq!(hopper(&[("LOP3.LUT", 1), ("IMAD.HI.U32", 1)], 64), ("multiplier".into(), 32.0));
        assert_eq!(hopper(&[("LOP3.LUT", 1), ("FFMA", 3)], 64), ("issue".into(), 32.0));
        assert_eq!(hopper(&[("FFMA", 1)], 4), ("latency".into(), 32.0));
        assert!(predicted(&["hopper"], &[("LDG.E", 1)], 4).unwrap_err().contains("LDG.E"));
    }

    #[test]
    fn a_chips_traits_set_its_costs() {
        let rate = |tags: &[&str], opcode| predicted(tags, &[(opcode, 1)], 40).map(|found| found.1);
        assert_eq!(rate(&["fp64_1_4", "gcn"], "v_fma_f64"), Ok(16.0));
        assert_eq!(rate(&["fp64_1_16", "gcn"], "v_fma_f32"), Ok(16.0));
        assert_eq!(rate(&["fp64_1_4", "gcn"], "v_mul_hi_u32_u24"), Ok(64.0));
        assert!(rate(&["gcn"], "v_fma_f64").is_err());
        assert_eq!(rate(&["sm_30", "kepler"], "shl.b32"), Ok(32.0));
        assert_eq!(rate(&["sm_35", "kepler"], "shl.b32"), Ok(64.0));
    }
}
