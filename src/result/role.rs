//! What a suite says about the meaning of a row, so that the code which reads results needs no list of ids.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The part that a row plays in summaries and answers.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    // One of the figures that people quote of a card.
    Summary,
    // Arithmetic on 32 bits, unless the name says otherwise.
    IntAdd,
    IntLogic,
    IntShift,
    IntMul,
    IntMad,
    Mul24,
    Mad24,
    FloatAdd,
    FloatMad,
    DoubleMad,
    IntDivide,
    IntRemainder,
    ConstantDivide,
    LongDivide,
    FloatDivide,
    DoubleDivide,
    // Marks a suite of math functions, whose names tell their spellings.
    MathFunction,
    // Atomics, and the rival ways of binning.
    LocalAtomicAdd,
    GlobalAtomicAdd,
    GlobalAtomicFloatAdd,
    BinningMethod,
    // Rival ways of summing and sorting, and the cost of an empty launch.
    SumInPasses,
    SumWithAtomics,
    SortMethod,
    LaunchCost,
    // Memory.
    MemoryLatency,
    LocalLatency,
    ScalarLatency,
    ConstantLatency,
    ImageLatency,
    LineSize,
    TlbReach,
    ConstantRead,
    ConstantDivergent,
    ImageRead,
    HostRead,
    CopyToDevice,
    CopyToHost,
    BothWays,
    CopyBesideKernel,
    GlobalRead,
    CacheRead,
    LocalRead,
    GlobalRoofline,
    LastCacheRoofline,
    FirstCacheRoofline,
    LocalRoofline,
    // A sweep of every count of warps in one group, whose dips show the schedulers.
    SchedulerDips,
    // The rate with just this many warps.
    Warps30,
    Warps32,
    // A kernel that holds about this many registers.
    Registers32,
    Registers64,
    Registers84,
    Registers128,
    // One of the steps that a suite mixes in pairs.
    InstructionClass,
}

/// A further figure to derive from a benchmark's measured points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Derivation {
    Schedulers,
    MostWarps,
    CacheLevels,
    LineSize,
    Tlbs,
    HiddenShare,
    NearPeakSize,
    Slowdown,
    Ridge,
    InstructionCaches,
}
