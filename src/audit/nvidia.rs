//! NVIDIA's code, read as far from PTX towards named machine instructions as is possible.

use super::clang::ClangTarget;
use super::cubin::{self, CubinKernel};
use super::listing::{Compiled, Listing, ListingKind, number_after};
use super::{kepler, ptx, sass, tools};
use crate::build::{Binary, special_target};
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

pub fn clang_target(capability: u32) -> ClangTarget {
    // clang 15 knows nothing past sm_86, and PTX for an older card assembles for a newer one.
    let architecture = format!("-march=sm_{}", capability.min(80));
    let extensions = "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics";
    let arguments = [&architecture, "-Xclang", extensions];
    ClangTarget {
        arguments: arguments.map(Into::into).into(),
        libraries: &[("nvptx64--nvidiacl.bc", "nvptx64-nvidia-nvcl")],
        additions: include_str!("../../cl/libclc_nvptx.cl"),
    }
}

/// Assembles and disassembles the PTX. If `ptxas` is missing or fails, the listings stay PTX.
pub fn from_ptx(ptx: &str, capability: u32) -> Result<Compiled, String> {
    // libclc has no image functions, so their calls stay unlinked.
    static IMAGE_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?m)^\.func +\(.*\) (?:__translate_sampler_initializer|_Z\d+(?:read|get)_image)",
        )
        .expect("valid")
    });
    let (target, ptx) =
        special_target::uncover(ptx).unwrap_or((format!("sm_{capability}"), ptx.into()));
    let (ptx, architecture) = (ptx.as_str(), format!("-arch={target}"));
    let unlinked = IMAGE_FUNCTION.replace_all(ptx.trim_end_matches('\0'), ".extern $0");
    let mut arguments = vec!["-v", &architecture, "-o", "k.cubin", "k.ptx"];
    if matches!(unlinked, Cow::Owned(_)) {
        arguments.push("--compile-only");
    }
    let assemble = |text: &str| {
        let folder = tools::scratch("k.ptx", text.as_bytes())?;
        let (out, err) = tools::run_any("ptxas", &arguments, folder.path())?;
        Ok::<_, String>((
            std::fs::read(folder.path().join("k.cubin")).unwrap_or_default(),
            out + &err,
        ))
    };
    let assembled = assemble(&unlinked)
        .or_else(|_| assemble(&with_newest_header(&unlinked, &target, capability)));
    let (cubin, report) = match assembled {
        Ok(assembled) => assembled,
        Err(_) if capability < 35 => {
            return only_ptx(ptx, "this target needs the ptxas of CUDA 10");
        }
        Err(why) => return only_ptx(ptx, &why),
    };
    let binary = Binary { from_driver: ptx.into(), cubin, ..Binary::default() };
    let mut compiled = disassemble(&[&binary], capability).remove(0)?;
    for part in report.split("Compiling entry function '").skip(1) {
        if let Some(listing) =
            part.split('\'').next().and_then(|name| compiled.listings.get_mut(name))
        {
            listing.registers = number_after(part, "Used");
            listing.spill_bytes = number_after(part, "stack frame,");
        }
    }
    Ok(compiled)
}

/// clang declares an older PTX, and perhaps an older card, than inline assembly may need.
fn with_newest_header(ptx: &str, target: &str, capability: u32) -> String {
    static VERSION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^\.version\s+\S+").expect("valid"));
    // The last versions of CUDA 10 and 11, and the first with all the instructions of Ada and Hopper.
    let version = match capability {
        ..35 => "6.5",
        35..89 => "7.8",
        _ => "8.4",
    };
    special_target::retargeted(&VERSION.replace(ptx, format!(".version {version}")), target)
}

/// Reads each binary's cubin, with one start of the disassembler for all of them.
pub fn disassemble(binaries: &[&Binary], capability: u32) -> Vec<Result<Compiled, String>> {
    let programs = Vec::from_iter(binaries.iter().map(|binary| cubin::kernels(&binary.cubin)));
    let code = Vec::from_iter(programs.iter().flatten().map(|kernel| kernel.code));
    let mut listings = if code.is_empty() {
        Err(String::new())
    } else {
        sass::disassemble(&code, capability).map(Vec::into_iter).map_err(|why| {
            if kepler::CAPABILITIES.contains(&capability) {
                kepler::NO_DISASSEMBLER.into()
            } else {
                why
            }
        })
    };
    let read = |(binary, kernels): (&&Binary, &Vec<CubinKernel<'_>>)| match &mut listings {
        Ok(listings) if !kernels.is_empty() => Ok(Compiled {
            listings: kernels.iter().zip(listings).map(with_resources).collect(),
            code: ListingKind::Disassembled,
        }),
        other => count(binary, capability, other.as_ref().err().map_or("", String::as_str)),
    };
    binaries.iter().zip(&programs).map(read).collect()
}

/// Reads what needs no tool. `why` says why no disassembler is used.
pub fn count(binary: &Binary, capability: u32, why: &str) -> Result<Compiled, String> {
    let (ptx, kernels) =
        (String::from_utf8_lossy(&binary.from_driver), cubin::kernels(&binary.cubin));
    if kernels.is_empty() {
        return only_ptx(&ptx, "the machine code that the driver runs could not be had");
    }
    let unnamed =
        |kernel| Some(with_resources((kernel, CubinKernel::unnamed_listing(kernel, capability)?)));
    if let Some(listings) = kernels.iter().map(unnamed).collect() {
        return Ok(Compiled {
            listings,
            code: ListingKind::Counted { why: why.into(), ptx: ptx.into() },
        });
    }
    let mut compiled = only_ptx(&ptx, why)?;
    for kernel in &kernels {
        let mut listing = compiled.listings.remove(&kernel.name).unwrap_or_default();
        listing.assembled_length = (kepler::CAPABILITIES.contains(&capability))
            .then(|| kepler::instructions_in(kernel.code.len()));
        compiled.listings.extend([with_resources((kernel, listing))]);
    }
    Ok(compiled)
}

fn with_resources((kernel, listing): (&CubinKernel<'_>, Listing)) -> (String, Listing) {
    let CubinKernel { name, registers, stack_bytes, .. } = kernel;
    (name.clone(), Listing { registers: *registers, spill_bytes: *stack_bytes, ..listing })
}

fn only_ptx(text: &str, why: &str) -> Result<Compiled, String> {
    let listings = ptx::parse(text);
    if listings.is_empty() {
        return Err("the driver's binary is not PTX".into());
    }
    Ok(Compiled { listings, code: ListingKind::Ptx { why: why.into() } })
}
