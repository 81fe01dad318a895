//! The ways from OpenCL C to one target's code: clang, or the device's own driver.

use crate::audit::{Compiled, amd, nvidia, tools};
use crate::build::{BuildError, Pool, PoolSettings};
use crate::device::Source;
use crate::hardware::{Dialect, Reported, Target, identify};
use crate::suite::Benchmark;
use crate::worker::Listed;
use crate::workload::{FormPlan, Overrides, plan};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

const OFFLINE_EXTENSIONS: [&str; 7] = [
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
];

/// For opening the device, and for each build.
const DRIVER_LIMIT: Duration = Duration::from_secs(60);

enum Compiler {
    Clang(tools::Clang),
    Driver(Pool),
    Unavailable(String),
}

pub struct Toolchain {
    pub(super) name: String,
    pub(super) target: Target,
    /// The target's names in a suite's `instructions`, the narrowest first.
    pub(super) tags: Vec<String>,
    compiler: Compiler,
    /// Workloads share their programs.
    compiled: Mutex<HashMap<Arc<Source>, Slot>>,
}

type Slot = Arc<OnceLock<Result<Compiled, Obstacle>>>;

/// Why a program has no listing.
pub(super) enum Obstacle {
    Log(String),
    Tool(String),
}

impl Toolchain {
    fn new(name: &str, reported: &Reported, compiler: Compiler) -> Self {
        let tags = identify(reported).candidates().swap_remove(0).tags;
        Self {
            name: name.to_owned(),
            target: Target::new(reported, None),
            tags,
            compiler,
            compiled: Mutex::default(),
        }
    }

    pub fn target_names() -> impl Iterator<Item = &'static str> {
        let nvidia = [
            "sm_30", "sm_35", "sm_37", "sm_50", "sm_61", "sm_70", "sm_75", "sm_80", "sm_86",
            "sm_90",
        ];
        amd::TARGETS.into_iter().map(|(name, _)| name).chain(nvidia)
    }

    /// For one of `target_names`, with no card.
    pub fn offline(name: &str) -> Self {
        let capability: Option<u32> =
            name.strip_prefix("sm_").and_then(|digits| digits.parse().ok());
        let reported = Reported {
            platform_name: Some(if capability.is_some() { "NVIDIA" } else { "AMD" }.into()),
            device_name: name.into(),
            nv_compute_capability: capability
                .map(|tenths| format!("{}.{}", tenths / 10, tenths % 10)),
            max_work_group_size: Some(if capability.is_some() { 1024 } else { 256 }),
            opencl_c_version: Some("1.2".into()),
            has_images: Some(true),
            extensions: Some(OFFLINE_EXTENSIONS.map(Into::into).to_vec()),
            ..Reported::default()
        };
        let library = amd::TARGETS
            .iter()
            .find(|(known, _)| *known == name)
            .map_or(name, |(_, library)| library);
        let clang = capability.map_or_else(|| amd::clang(name, library), nvidia::clang);
        Self::new(name, &reported, clang.map_or_else(Compiler::Unavailable, Compiler::Clang))
    }

    /// Has the device's own driver build the benchmarks' programs.
    pub fn for_device(
        device: &Listed,
        benchmarks: &[Benchmark],
        is_verbose: bool,
    ) -> anyhow::Result<Self> {
        let reason =
            "only NVIDIA's and AMD's own machine code is read; --target audits theirs with no card";
        let mut toolchain = Self::new(
            &device.reported.device_name,
            &device.reported,
            Compiler::Unavailable(reason.into()),
        );
        let target = &toolchain.target;
        let Some(dialect @ (Dialect::Ptx | Dialect::Amdgcn)) = target.dialect else {
            return Ok(toolchain);
        };
        let pool = Pool::new(PoolSettings {
            saves_listings: dialect == Dialect::Amdgcn,
            ..PoolSettings::new(&device.address, &device.reported, DRIVER_LIMIT, is_verbose)
        });
        let sources_of = |benchmark: &Benchmark| {
            Vec::from_iter(
                plan(benchmark, target, &Overrides::default()).iter().flat_map(FormPlan::sources),
            )
        };
        let sources: Vec<Arc<Source>> = benchmarks.iter().flat_map(sources_of).collect();
        pool.submit(sources.iter().cloned());
        if let Some(Err(BuildError::NoCompiler(why))) =
            sources.first().and_then(|first| pool.get(first, None))
        {
            anyhow::bail!("device {} is not usable: {why}", device.number);
        }
        if dialect == Dialect::Ptx {
            toolchain.name = target.core.id.clone();
        }
        toolchain.compiler = Compiler::Driver(pool);
        Ok(toolchain)
    }

    /// Whichever thread needs a program first compiles it.
    pub(super) fn slot(&self, text: &Arc<Source>) -> Slot {
        self.compiled
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(text.clone())
            .or_default()
            .clone()
    }

    pub(super) fn compile(
        &self,
        text: &Arc<Source>,
        names: &[String],
    ) -> Result<Compiled, Obstacle> {
        match (&self.compiler, self.target.core.capability()) {
            (Compiler::Unavailable(why), _) => Err(why.clone()),
            (Compiler::Clang(clang), capability) => {
                let assembly = compile_with(clang, text).map_err(Obstacle::Log)?;
                match capability {
                    Some(capability) => nvidia::from_ptx(&assembly, capability),
                    None => Ok(amd::from_assembly(&assembly, &self.name, names)),
                }
            }
            (Compiler::Driver(pool), capability) => {
                let binary = pool.get(text, None).expect("there is no deadline").map_err(
                    |error| match error {
                        BuildError::Refused(log) => Obstacle::Log(log),
                        other => Obstacle::Tool(other.to_string()),
                    },
                )?;
                match capability {
                    Some(capability) => {
                        nvidia::from_ptx(&String::from_utf8_lossy(&binary.from_driver), capability)
                    }
                    None => amd::from_driver(&binary.from_driver, &binary.listings, names),
                }
            }
        }
        .map_err(Obstacle::Tool)
    }

    /// The compiler's complaints about one more program, where it can still be asked.
    pub(super) fn log_of(&self, text: Source) -> Option<String> {
        match &self.compiler {
            Compiler::Clang(clang) => compile_with(clang, &text).err(),
            Compiler::Driver(pool) => {
                pool.get(&Arc::new(text), None)?.err().map(|error| error.to_string())
            }
            Compiler::Unavailable(_) => None,
        }
    }
}

fn compile_with(clang: &tools::Clang, text: &Source) -> Result<String, String> {
    let include = text.include_folder.iter().flat_map(|folder| ["-I", folder]);
    // A vendor's own options mean nothing to clang.
    let options = text.options.split_whitespace().filter(|option| !option.starts_with("-cl-nv-"));
    clang.compile(&text.text, &options.chain(include).collect::<Vec<_>>())
}
