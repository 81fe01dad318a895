//! All that is done differently on a CPU, on a GPU and in a simulator. A device gets one profile when
//! it is opened.

#[derive(Debug)]
pub struct Profile {
    /// The clock probe's name in `cl/probe.toml`.
    pub probe: &'static str,
    /// Whether warps share a compute unit. A CPU's thread runs one work-group at a time instead.
    pub has_warps: bool,
    /// Whether the device computes on the host's own cores, so that any host work slows it.
    pub shares_host_cores: bool,
    /// Assumed where the tables do not know the device.
    pub warp_size: u32,
    pub max_warps: u32,
    /// The clocks of a dependent add, where every such device has the same.
    pub add_latency: Option<u32>,
    /// Whether an idle device never runs far under the clock that its driver reports.
    pub holds_reported_clock: bool,

    /// Set where the compiler does not vectorise across work-items, so that steps use vector types.
    pub vector_registers: Option<ChainRegisters>,
    /// Set where the loop's own instructions run beside the step's, so that a short loop will do.
    pub short_loop_ops: Option<u32>,
    /// Whether all chain counts of a step share one program, since each build has a high fixed cost.
    pub builds_chains_together: bool,

    /// The launch's length and the number of samples at a point that may not be the peak.
    pub survey_seconds: f64,
    pub survey_samples: usize,
    /// The half-width of the interval, relative to the median, at which sampling may stop.
    pub loop_noise: f64,
    pub batch_noise: f64,
    /// How much of a final launch's length `--quick` keeps.
    pub quick_launch_share: f64,
    /// No point gets more samples than this, whatever its effort.
    pub most_samples: usize,

    /// Whether a function of one float may be tried on all four billion of them.
    pub scans_every_float: bool,

    pub looks_for_other_work: bool,
    /// The long launches by which other work is found: longer than the system's turns, and enough for a median.
    pub load_probe_seconds: f64,
    pub load_probe_launches: usize,
    /// How many times as long as it should their median may take on a free device.
    pub max_stretch: f64,

    /// Assumed where the driver gives no believable size.
    pub cache_line_bytes: usize,
    /// Whether groups of a single work-item suit the device.
    pub prefers_lone_items: bool,
    /// The fewest elements worth giving to one group: where each takes a few operations, and
    /// where they are only streamed through.
    pub least_tile: usize,
    pub least_stream_tile: usize,
    /// Words from one global atomic counter to the next, so that threads share no cache line.
    pub counter_spacing: usize,
}

/// How many values a step's chains can keep in registers.
#[derive(Debug)]
pub struct ChainRegisters {
    pub vectors: u32,
    pub scalars: u32,
}

pub const GPU: Profile = Profile {
    probe: "gpu",
    has_warps: true,
    shares_host_cores: false,
    warp_size: 32,
    max_warps: 64,
    add_latency: None,
    holds_reported_clock: false,
    vector_registers: None,
    short_loop_ops: None,
    builds_chains_together: false,
    survey_seconds: 1.5e-3,
    survey_samples: 3,
    loop_noise: 0.001,
    batch_noise: 0.002,
    quick_launch_share: 0.5,
    scans_every_float: true,
    most_samples: usize::MAX,
    looks_for_other_work: true,
    load_probe_seconds: 6e-3,
    load_probe_launches: 5,
    max_stretch: 1.03,
    cache_line_bytes: 128,
    prefers_lone_items: false,
    least_tile: 1,
    least_stream_tile: 1,
    counter_spacing: 1,
};

/// Oclgrind is there to find races and stray accesses, which one launch shows. It takes seconds to
/// interpret a launch, and its uneven times would read as other work on a GPU.
pub const SIMULATOR: Profile =
    Profile { most_samples: 1, looks_for_other_work: false, scans_every_float: false, ..GPU };

pub const CPU: Profile = Profile {
    probe: "cpu",
    has_warps: false,
    shares_host_cores: true,
    warp_size: 1,
    max_warps: 1,
    add_latency: Some(1),
    holds_reported_clock: true,
    // Of 16 vector registers the constants take some, and the loop takes many general ones.
    vector_registers: Some(ChainRegisters { vectors: 12, scalars: 8 }),
    short_loop_ops: Some(64),
    builds_chains_together: true,
    survey_seconds: 3e-3,
    survey_samples: 5,
    loop_noise: 0.01,
    batch_noise: 0.01,
    quick_launch_share: 1.0,
    scans_every_float: false,
    most_samples: usize::MAX,
    looks_for_other_work: true,
    load_probe_seconds: 12e-3,
    load_probe_launches: 3,
    max_stretch: 1.15,
    cache_line_bytes: 64,
    prefers_lone_items: true,
    least_tile: 1 << 12,
    least_stream_tile: 1 << 14,
    counter_spacing: 32,
};
