//! The ways from OpenCL C to one target's code: clang, or the device's own driver.

use crate::audit::{Clang, Compiled, Reader, amd, nvidia, tags_of};
use crate::build::{Binary, BuildError, Diagnostic, Pool, PoolSettings};
use crate::device::Source;
use crate::hardware::{Reported, Target};
use crate::measure::survey_compiler;
use crate::suite::Benchmark;
use crate::worker::Listed;
use crate::workload::{FormPlan, Overrides, plan};
use std::collections::HashMap;
use std::path::Path;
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

enum ToolchainCompiler {
    Clang(Clang),
    /// The error says why the driver's binaries cannot be read.
    Driver(Pool, Result<Reader, String>),
    Unavailable(String),
}

pub struct Toolchain {
    pub(super) name: String,
    pub(super) target: Target,
    /// The target's names in a suite's `instructions`, the narrowest first.
    pub(super) tags: Vec<String>,
    compiler: ToolchainCompiler,
    /// Workloads share their programs.
    compiled: Mutex<HashMap<Arc<Source>, CompiledOnce>>,
}

type CompiledOnce = Arc<OnceLock<Result<Compiled, ListingError>>>;

/// Why a program has no listing.
pub(super) enum ListingError {
    Log(String),
    Tool(String),
}

impl Toolchain {
    fn new(name: &str, reported: &Reported, compiler: ToolchainCompiler) -> Self {
        Self {
            name: name.to_owned(),
            target: Target::new(reported, None),
            tags: tags_of(reported),
            compiler,
            compiled: Mutex::default(),
        }
    }

    pub fn target_names() -> impl Iterator<Item = &'static str> {
        let nvidia = [
            "sm_30", "sm_35", "sm_37", "sm_50", "sm_61", "sm_70", "sm_75", "sm_80", "sm_86",
            "sm_89", "sm_90",
        ];
        amd::TARGETS.into_iter().chain(nvidia)
    }

    /// For one of `target_names`, with no card.
    pub fn offline(name: &str, clang: Option<&Path>) -> Self {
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
        let target = capability.map_or_else(|| amd::clang_target(name), nvidia::clang_target);
        let clang = Clang::new(&target, clang);
        let mut toolchain = Self::new(
            name,
            &reported,
            clang.map_or_else(ToolchainCompiler::Unavailable, ToolchainCompiler::Clang),
        );
        // Most of clang's time goes on reading libclc, once for each program.
        toolchain.target.builds_chains_together = true;
        toolchain
    }

    /// Has the device's own driver build the benchmarks' programs.
    pub fn for_device(
        device: &Listed,
        benchmarks: &[Benchmark],
        is_verbose: bool,
    ) -> anyhow::Result<Self> {
        let Listed { address, reported, .. } = device;
        let reader =
            Reader::of(reported).map_err(|why| format!("{why}; --target audits it with no card"));
        let pool = Pool::new(PoolSettings {
            saves_listings: matches!(reader, Ok(Reader::Amd)),
            ..PoolSettings::new(address, reported, DRIVER_LIMIT, is_verbose)
        });
        let name = match reader {
            Ok(Reader::Nvidia { .. }) => Target::new(reported, None).core.id,
            _ => reported.device_name.clone(),
        };
        let traits = survey_compiler(reported, |source| pool.get(source).ok());
        let mut toolchain = Self::new(&name, reported, ToolchainCompiler::Driver(pool, reader));
        toolchain.target = toolchain.target.with_compiler(traits);
        let sources_of = |benchmark: &Benchmark| {
            let plans = plan(benchmark, &toolchain.target, &Overrides::default());
            Vec::from_iter(plans.iter().flat_map(FormPlan::sources))
        };
        let built = benchmarks.iter().filter(|one| toolchain.reason_not_to_build(one).is_none());
        let sources: Vec<Arc<Source>> = built.flat_map(sources_of).collect();
        if let (ToolchainCompiler::Driver(pool, _), Some(first)) =
            (&toolchain.compiler, sources.first())
        {
            pool.submit(sources.iter().cloned());
            if let Err(BuildError::NoCompiler(why)) = pool.get(first) {
                anyhow::bail!("device {} is not usable: {why}", device.number);
            }
        }
        Ok(toolchain)
    }

    pub(super) fn clang_name(&self) -> Option<String> {
        match &self.compiler {
            ToolchainCompiler::Clang(clang) => Some(clang.name.clone()),
            _ => None,
        }
    }

    /// Code that cannot be read is built only to find a user's mistakes.
    pub(super) fn reason_not_to_build(&self, benchmark: &Benchmark) -> Option<String> {
        match &self.compiler {
            ToolchainCompiler::Driver(_, Err(why)) if benchmark.is_built_in => Some(why.clone()),
            _ => None,
        }
    }

    /// Whichever thread needs a program first compiles it.
    pub(super) fn slot(&self, text: &Arc<Source>) -> CompiledOnce {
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
    ) -> Result<Compiled, ListingError> {
        match (&self.compiler, self.target.core.capability()) {
            (ToolchainCompiler::Unavailable(why), _) => Err(why.clone()),
            (ToolchainCompiler::Clang(clang), capability) => {
                let assembly =
                    compile_with(clang, text, &[]).map_err(|log| blame(clang, text, log))?;
                match capability {
                    Some(capability) => nvidia::from_ptx(&assembly, capability),
                    None => Ok(amd::from_assembly(&assembly, &self.name)),
                }
            }
            (ToolchainCompiler::Driver(pool, reader), _) => {
                let binary = pool.get(text).map_err(|error| match error {
                    BuildError::Refused(log) => ListingError::Log(log),
                    other => ListingError::Tool(other.to_string()),
                })?;
                reader.clone().and_then(|reader| read(reader, &binary, names))
            }
        }
        .map_err(ListingError::Tool)
    }

    /// The compiler's complaints about one more program, where it can still be asked.
    pub(super) fn log_of(&self, text: Source) -> Option<String> {
        match &self.compiler {
            ToolchainCompiler::Clang(clang) => compile_with(clang, &text, &[]).err(),
            ToolchainCompiler::Driver(pool, _) => {
                pool.get(&Arc::new(text)).err().map(|error| error.to_string())
            }
            ToolchainCompiler::Unavailable(_) => None,
        }
    }
}

/// As a run reads it, but with two more ways for a driver that keeps its machine code to itself.
fn read(reader: Reader, binary: &Binary, names: &[String]) -> Result<Compiled, String> {
    match reader {
        Reader::Nvidia { capability } if binary.cubin.is_empty() => {
            nvidia::from_ptx(&String::from_utf8_lossy(&binary.from_driver), capability)
        }
        Reader::Nvidia { .. } | Reader::Mesa(_) => reader.disassemble(&[binary]).remove(0),
        Reader::Amd => amd::from_object(&binary.from_driver).or_else(|why| {
            amd::from_saved(&binary.listings, names)
                .ok_or_else(|| format!("the driver saved no listing, and {why}"))
        }),
    }
}

/// Valid OpenCL C that clang cannot translate shows a gap in clang or libclc, and no mistake.
fn blame(clang: &Clang, text: &Source, log: String) -> ListingError {
    if log.contains("inline asm") || compile_with(clang, text, &["-fsyntax-only"]).is_err() {
        return ListingError::Log(log);
    }
    let message = Diagnostic::new(&log, "").message;
    ListingError::Tool(format!("clang and libclc cannot compile it for this target: {message}"))
}

fn compile_with(clang: &Clang, text: &Source, more: &[&str]) -> Result<String, String> {
    let include = text.folder.iter().flat_map(|[_, own]| ["-I", own]);
    // A vendor's own options mean nothing to clang.
    let options = text.options.split_whitespace().filter(|option| !option.starts_with("-cl-nv-"));
    clang.compile(
        &text.text,
        &options.chain(include).chain(more.iter().copied()).collect::<Vec<_>>(),
        text.folder.as_ref().map(|[suite, _]| Path::new(suite)),
    )
}
