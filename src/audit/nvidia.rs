//! NVIDIA's code: PTX, and what `ptxas` and `cuobjdump` make of it.

use super::listing::{Compiled, Instruction, Listing, number_after};
use super::{kepler, tools};
use object::{Object, ObjectSection};
use regex::Regex;
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

pub fn clang(capability: u32) -> Result<tools::Clang, String> {
    // clang 15 knows nothing past sm_86, and PTX for an older card assembles for a newer one.
    let architecture = format!("-march=sm_{}", capability.min(80));
    let extensions = "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics";
    let arguments = ["-target", "nvptx64-nvidia-nvcl", &architecture, "-Xclang", extensions];
    tools::Clang::new(&arguments, "nvptx64--nvidiacl.bc", include_str!("../../cl/libclc_nvptx.cl"))
}

/// Assembles and disassembles the PTX. If a tool for that is missing or fails, the listings stay
/// PTX.
pub fn from_ptx(ptx: &str, capability: u32) -> Result<Compiled, String> {
    let mut compiled = Compiled { listings: parse_ptx(ptx), only_ptx: None };
    // libclc has no image functions, so their calls stay unlinked.
    static IMAGE_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\.func +\(.*\) (?:__translate_sampler_initializer|_Z\d+read_image)")
            .expect("valid")
    });
    let unlinked = IMAGE_FUNCTION.replace_all(ptx.trim_end_matches('\0'), ".extern $0");
    let folder = tools::scratch("k.ptx", unlinked.as_bytes())?;
    let architecture = format!("-arch=sm_{capability}");
    let mut arguments = vec!["-v", &architecture, "-o", "k.cubin", "k.ptx"];
    arguments.extend(matches!(unlinked, Cow::Owned(_)).then_some("--compile-only"));
    let report = match tools::run_any("ptxas", &arguments, folder.path()) {
        Ok((out, err)) => out + &err,
        Err(_) if capability < 35 => {
            return Ok(Compiled {
                only_ptx: Some("this target needs the ptxas of CUDA 10".into()),
                ..compiled
            });
        }
        Err(why) => return Ok(Compiled { only_ptx: Some(why), ..compiled }),
    };
    let dumped = tools::run_any("cuobjdump", &["-sass", "k.cubin"], folder.path())
        .map(|(text, _)| parse_sass(&text));
    match dumped {
        Ok(listings) if listings.values().any(|listing| !listing.instructions.is_empty()) => {
            compiled.listings = listings
        }
        other => {
            compiled.only_ptx =
                Some(other.err().unwrap_or_else(|| "cuobjdump cannot read this target".into()));
            if (30..50).contains(&capability) {
                let cubin = std::fs::read(folder.path().join("k.cubin")).unwrap_or_default();
                for (name, listing) in &mut compiled.listings {
                    listing.assembled_length =
                        text_bytes(&cubin, name).map(kepler::instructions_in);
                }
            }
        }
    }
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

fn text_bytes(cubin: &[u8], kernel: &str) -> Option<u64> {
    Some(object::File::parse(cubin).ok()?.section_by_name(&format!(".text.{kernel}"))?.size())
}

fn parse_ptx(text: &str) -> HashMap<String, Listing> {
    static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\{?\s*(?:@!?\S+\s+)?([a-z][\w.]*)\s*([^;]*);").expect("valid")
    });
    let kernel = |part: &str| -> (String, Listing) {
        let mut listing = Listing::default();
        for line in part.lines().map(str::trim) {
            if let Some(found) = INSTRUCTION.captures(line) {
                let branches_to = found[1].starts_with("bra").then(|| found[2].trim().to_owned());
                listing.instructions.push(Instruction {
                    opcode: found[1].to_owned(),
                    text: line.to_owned(),
                    bytes: None,
                    branches_to,
                });
            } else if let Some((label, _)) = line.split_once(':') {
                listing.mark(label);
            }
        }
        (part.split('(').next().unwrap_or("").trim().to_owned(), listing)
    };
    text.split(".entry ").skip(1).map(kernel).collect()
}

fn parse_sass(text: &str) -> HashMap<String, Listing> {
    static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\s*/\*([0-9a-f]{4,})\*/\s+\{?\s*((?:@!?U?P\w\s+)?([A-Z][\w.]*)([^;/]*))")
            .expect("valid")
    });
    let hexadecimal = |digits: &str| u32::from_str_radix(digits.trim(), 16).ok();
    let kernel = |part: &str| -> (String, Listing) {
        let mut listing = Listing::default();
        let mut previous = None;
        for found in INSTRUCTION.captures_iter(part) {
            let address = hexadecimal(&found[1]).unwrap_or(0);
            if let Some(last) = listing.instructions.last_mut() {
                last.bytes = previous.map(|start| address - start);
            }
            previous = Some(address);
            listing.mark(address.to_string());
            let target = found[4].rsplit_once("0x").and_then(|(_, digits)| hexadecimal(digits));
            listing.instructions.push(Instruction {
                opcode: found[3].to_owned(),
                text: found[2].trim().to_owned(),
                bytes: None,
                branches_to: target
                    .filter(|_| found[3].starts_with("BRA"))
                    .map(|address| address.to_string()),
            });
        }
        (part.split_whitespace().next().unwrap_or("").to_owned(), listing)
    };
    text.split("Function : ").skip(1).map(kernel).collect()
}
