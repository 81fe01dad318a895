//! The ways from OpenCL C to one target's code: clang, or the device's own driver.

use crate::audit::{Compiled, amd, nvidia, tools};
use crate::hardware::{Dialect, Reported, Target, identify};
use crate::kernel::ProgramText;
use crate::measure::{Options, Programs, plan};
use crate::suite::Benchmark;
use crate::worker::Binary;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

const OFFLINE_EXTENSIONS: [&str; 7] = [
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
];

enum Source {
    Clang(tools::Clang),
    /// What the driver built, or its log, for each program.
    Driver(HashMap<ProgramText, Result<Binary, String>>),
    Unavailable(String),
}

pub struct Toolchain {
    pub(super) name: String,
    pub(super) target: Target,
    /// The target's names in a suite's `instructions`, the narrowest first.
    pub(super) tags: Vec<String>,
    source: Source,
    /// Workloads share their programs.
    compiled: Mutex<HashMap<ProgramText, Slot>>,
}

type Slot = Arc<OnceLock<Result<Compiled, Obstacle>>>;

/// Why a program has no listing.
pub(super) enum Obstacle {
    Log(String),
    Tool(String),
}

impl Toolchain {
    fn new(name: &str, reported: &Reported, source: Source) -> Self {
        let tags = identify(reported).candidates().swap_remove(0).tags;
        Self {
            name: name.to_owned(),
            target: Target::new(reported, None),
            tags,
            source,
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
        Self::new(name, &reported, clang.map_or_else(Source::Unavailable, Source::Clang))
    }

    /// `build` has the device's driver compile the programs.
    pub fn for_device(
        reported: &Reported,
        benchmarks: &[Benchmark],
        build: impl FnOnce(&[ProgramText], bool) -> anyhow::Result<Vec<Result<Binary, String>>>,
    ) -> anyhow::Result<Self> {
        let reason =
            "only NVIDIA's and AMD's own machine code is read; --target audits theirs with no card";
        let mut toolchain =
            Self::new(&reported.device_name, reported, Source::Unavailable(reason.into()));
        let target = &toolchain.target;
        if let Some(dialect @ (Dialect::Ptx | Dialect::Amdgcn)) = target.dialect {
            let mut texts = Vec::new();
            for benchmark in benchmarks {
                let plans = plan(benchmark, target, &Options::default());
                texts.extend(
                    plans.iter().flat_map(|plan| Programs::new(benchmark, plan, target).all()),
                );
            }
            let mut seen = HashSet::new();
            texts.retain(|text| seen.insert(text.clone()));
            let binaries = build(&texts, dialect == Dialect::Amdgcn)?;
            if dialect == Dialect::Ptx {
                toolchain.name = target.core.id.clone();
            }
            toolchain.source = Source::Driver(texts.into_iter().zip(binaries).collect());
        }
        Ok(toolchain)
    }

    /// Whichever thread needs a program first compiles it.
    pub(super) fn slot(&self, text: &ProgramText) -> Slot {
        self.compiled
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(text.clone())
            .or_default()
            .clone()
    }

    pub(super) fn compile(
        &self,
        text: &ProgramText,
        names: &[String],
    ) -> Result<Compiled, Obstacle> {
        match (&self.source, self.target.core.capability()) {
            (Source::Unavailable(why), _) => Err(why.clone()),
            (Source::Clang(clang), capability) => {
                let assembly = compile_with(clang, text).map_err(Obstacle::Log)?;
                match capability {
                    Some(capability) => nvidia::from_ptx(&assembly, capability),
                    None => Ok(amd::from_assembly(&assembly, &self.name, names)),
                }
            }
            (Source::Driver(binaries), capability) => {
                let binary = binaries[text].as_ref().map_err(|log| Obstacle::Log(log.clone()))?;
                match capability {
                    Some(capability) => {
                        nvidia::from_ptx(&String::from_utf8_lossy(&binary.bytes), capability)
                    }
                    None => amd::from_driver(&binary.bytes, &binary.saved, names),
                }
            }
        }
        .map_err(Obstacle::Tool)
    }

    /// The compiler's complaints about one more program, where it can still be asked.
    pub(super) fn log_of(&self, text: &ProgramText) -> Option<String> {
        match &self.source {
            Source::Clang(clang) => compile_with(clang, text).err(),
            _ => None,
        }
    }
}

fn compile_with(clang: &tools::Clang, text: &ProgramText) -> Result<String, String> {
    let include = text.include_folder.iter().flat_map(|folder| ["-I", folder]);
    // A vendor's own options mean nothing to clang.
    let options = text.options.split_whitespace().filter(|option| !option.starts_with("-cl-nv-"));
    clang.compile(&text.source, &options.chain(include).collect::<Vec<_>>())
}
