//! A device as the planner sees it, with a working assumption for all that is unknown.

use super::profile::{self, Profile};
use super::{CompilerTraits, Core, Dialect, Mesa, Reported, identify, version_in_tenths};

#[derive(Clone, Debug)]
pub struct Target {
    pub core: Core,
    /// The names in tables that hold whichever chip the device is.
    pub traits: Vec<String>,
    pub profile: &'static Profile,
    /// As in the profile, unless the compiler is not the device's own.
    pub builds_chains_together: bool,
    pub compute_units: u32,
    pub clock_mhz: Option<u32>,
    pub warp_size: u32,
    pub max_warps: u32,
    pub max_group_size: u32,
    /// The limit for a kernel with `reqd_work_group_size`.
    pub max_declared_group_size: u32,
    /// For one work-group.
    pub local_bytes: Option<u64>,
    pub memory: Memory,
    /// The largest cache in front of global memory. A GPU's driver reports only the first level.
    pub cache_bytes: Option<u64>,
    pub cache_line_bytes: usize,
    pub has_images: bool,

    /// The size of a CPU's vector register.
    pub vector_bytes: u32,
    /// `None` once the compiler has refused it.
    pub dialect: Option<Dialect>,
    /// Whether the probe reads `cl_khr_kernel_clock`, which serves where there is no assembly.
    pub uses_kernel_clock: bool,
    pub mesa: Option<Mesa>,
    pub compiler: CompilerTraits,
    /// The version of OpenCL C, in tenths.
    pub language: u32,
    /// The value of `-cl-std` under which it has sub-group functions and packed dot products, if that takes one.
    pub later_standard: Option<&'static str>,
    extensions: Vec<String>,
}

/// What one benchmark may allocate.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub total_bytes: u64,
    /// All that there is, which only a user's own buffers may fill.
    pub device_bytes: u64,
    pub buffer_bytes: u64,
    /// Whether the host's copies come out of the same memory.
    pub is_shared: bool,
}

impl Memory {
    /// The rest is left to the desktop, and where memory is shared to the whole system.
    fn new(reported: &Reported, profile: &Profile) -> Self {
        let is_shared = profile.shares_host_cores || reported.shares_host_memory == Some(true);
        let all = reported.global_mem_bytes.unwrap_or(256 << 20);
        let total_bytes = if is_shared { (all / 4).min(1 << 30) } else { all / 2 };
        Self {
            total_bytes,
            device_bytes: all,
            buffer_bytes: reported.max_alloc_bytes.unwrap_or(all / 4),
            is_shared,
        }
    }
}

impl Target {
    pub fn new(reported: &Reported, compute_units: Option<u32>) -> Self {
        let identity = identify(reported);
        let traits = identity.certain_tags();
        let core = identity.core;
        let max_group_size = reported.max_work_group_size.unwrap_or(256).clamp(1, 1 << 16) as u32;
        let platform = reported.platform_name.as_deref().unwrap_or("");
        let profile = match platform {
            "Oclgrind" => &profile::SIMULATOR,
            _ if identity.is_cpu => &profile::CPU,
            _ => &profile::GPU,
        };
        let mesa = Mesa::of(reported);
        // Other drivers for the same cards go through SPIR-V, and may crash on assembly.
        let takes_assembly = |dialect: &Dialect| match dialect {
            Dialect::Ptx => platform.contains("NVIDIA"),
            Dialect::Amdgcn | Dialect::X86 => mesa != Some(Mesa::Rusticl),
        };
        let dialect = core.dialect.filter(takes_assembly);
        let extensions = reported.extensions.clone().unwrap_or_default();
        let has_kernel_clock = extensions.iter().any(|own| own == "cl_khr_kernel_clock");
        let version = reported.opencl_c_version.as_ref().or(reported.device_version.as_ref());
        Self {
            traits,
            profile,
            builds_chains_together: profile.builds_chains_together,
            compute_units: compute_units.or(identity.compute_units).unwrap_or(1),
            clock_mhz: identity.clock_mhz,
            warp_size: core.warp_size.unwrap_or(profile.warp_size).min(max_group_size),
            max_warps: core.max_warps.unwrap_or(profile.max_warps),
            max_group_size,
            max_declared_group_size: max_group_size
                .max(reported.max_declared_group_size.unwrap_or(0).min(1 << 16) as u32),
            local_bytes: reported.local_mem_bytes,
            cache_bytes: core
                .cache_kib
                .map(|kib| u64::from(kib) << 10)
                .max(reported.global_cache_bytes),
            cache_line_bytes: match reported.cache_line_bytes {
                Some(bytes @ (32 | 64 | 128 | 256)) => bytes as usize,
                _ => profile.cache_line_bytes,
            },
            memory: Memory::new(reported, profile),
            has_images: reported.has_images == Some(true),
            vector_bytes: 4 * reported.native_float_width.unwrap_or(4).clamp(4, 16),
            dialect,
            uses_kernel_clock: has_kernel_clock && profile.has_warps && dialect.is_none(),
            mesa,
            compiler: CompilerTraits::default(),
            language: version.and_then(|text| version_in_tenths(text)).unwrap_or(10),
            later_standard: match reported.device_version.as_deref().and_then(version_in_tenths) {
                Some(30..) => Some("CL3.0"),
                Some(20..) => Some("CL2.0"),
                _ => None,
            },
            extensions,
            core,
        }
    }

    pub fn with_compiler(mut self, compiler: CompilerTraits) -> Self {
        if let Some(size) = compiler.warp_size {
            // A wavefront's registers are allocated in blocks of the same size in bytes.
            let step = self.core.register_step.map(|step| step * self.warp_size / size);
            (self.core.register_step, self.core.warp_size, self.warp_size) =
                (step, Some(size), size);
        }
        Self { compiler, ..self }
    }

    /// What would help, where the driver lacks this extension or compiles this function badly.
    pub fn advice(&self, subject: &str) -> Option<&'static str> {
        self.mesa?.advice(subject)
    }

    /// Whether its driver can tell the names and types of a kernel's arguments.
    pub fn describes_arguments(&self) -> bool {
        self.language >= 12
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|own| own == name)
    }

    /// Only NVIDIA's assembly says on which unit a warp ran, and counting a whole launch's cycles needs that.
    pub fn observes_residency(&self) -> bool {
        self.core.has_counter && self.dialect == Some(Dialect::Ptx)
    }

    /// The most warps that every compute unit can hold at the same time.
    pub fn max_warps_on_all_units(&self) -> u32 {
        self.core.max_warps_on_all_units.unwrap_or(self.max_warps).min(self.max_warps)
    }

    /// The most operations of this size that one CU can issue in a clock.
    pub fn ceiling(&self, operand_bytes: usize) -> Option<f64> {
        let operand_bytes = operand_bytes as u32;
        let on_a_cpu =
            self.core.issue_width.map(|width| width * (self.vector_bytes / operand_bytes));
        // Narrow operands may be packed into one lane.
        on_a_cpu
            .or(self.core.issue_lanes.map(|lanes| lanes * (4 / operand_bytes).max(1)))
            .map(f64::from)
    }
}
