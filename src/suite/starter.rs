//! A first suite for the kernels of a `.cl` file, for its user to complete.

use super::folder::SuiteFolder;
use super::includes::IncludeSearch;
use super::kernel_files::KernelFile;
use crate::lang::{KernelParameter, Outline, Passing, Signature};
use anyhow::{Result, ensure};
use std::collections::HashSet;
use std::path::Path;

/// For one, two and three dimensions: the problem, and the size of a group.
const SHAPES: [(&[(&str, u32)], &str); 3] = [
    (&[("N", 1 << 20)], "[64]"),
    (&[("W", 1024), ("H", 1024)], "[16, 4]"),
    (&[("W", 128), ("H", 128), ("D", 64)], "[16, 4, 1]"),
];
/// Names of arguments that are probably a size, with the axis that they probably equal.
const SIZE_NAMES: [(&str, &[&str]); 4] = [
    ("N", &["n", "size", "count", "length", "len"]),
    ("W", &["w", "width", "cols", "columns", "nx", "n", "m", "k"]),
    ("H", &["h", "height", "rows", "ny"]),
    ("D", &["d", "depth", "nz"]),
];

/// The suite names the file by `path`, and so belongs in the current folder.
pub fn starter_suite(path: &str) -> Result<String> {
    let file = KernelFile::read(&SuiteFolder::OnDisk("".into()), path, IncludeSearch::Beside)?;
    let outline = Outline::new(&file.text);
    ensure!(!outline.kernels.is_empty(), "{path} has no kernel, or only ones that a macro makes");
    let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
    let mut suite = format!("name = {}\n", quoted(&as_name(&stem)));
    let (mut kernels, mut names) = (HashSet::new(), HashSet::new());
    for kernel in outline.kernels.iter().filter(|kernel| kernels.insert(&kernel.name)) {
        // Kernels' names may differ only in their case.
        let mut name = as_name(&kernel.name);
        while !names.insert(name.clone()) {
            name.push('_');
        }
        suite += &benchmark(&name, path, kernel, outline.dimensions(&kernel.name));
    }
    Ok(suite)
}

fn quoted(text: &str) -> toml::Value {
    text.into()
}

fn as_name(text: &str) -> String {
    text.to_ascii_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

fn benchmark(name: &str, path: &str, kernel: &Signature, dimensions: usize) -> String {
    let (axes, local) = SHAPES[dimensions - 1];
    let list = |each: &dyn Fn(&(&str, u32)) -> String, separator: &str| {
        Vec::from_iter(axes.iter().map(each)).join(separator)
    };
    let (problem, global) = (
        list(&|(name, size)| format!("{name} = [{size}]"), ", "),
        list(&|(name, _)| format!("\"{name}\""), ", "),
    );
    let elements = list(&|(name, _)| (*name).into(), " * ");
    let arguments: String = match &kernel.parameters {
        Some(parameters) => {
            parameters.iter().map(|parameter| argument(parameter, axes, &elements)).collect()
        }
        None => "    # Macros hide this kernel's arguments. List them here, in order.\n".into(),
    };
    format!(
        "\n[[benchmark]]\nname = {}\nsource = {}\nkernel = {}\n\
         # Every size and value is a guess. Check them, since a kernel may write past a buffer that is too short.\n\
         problem = {{ {problem} }}\nglobal = [{global}]\n\
         # local = {local}\n\
         # defines = {{ block = [32, 64, 128] }}   # macros to tune, which sizes may use too\n\
         arguments = [\n{arguments}]\n\
         # work = {{ ops = \"{elements}\", bytes = \"8 * {elements}\" }}   # of one launch, for rates\n\
         # reference_kernel = {{ source = \"plain.cl\" }}   # or `expected`; with neither, it is unverified\n",
        quoted(name),
        quoted(path),
        quoted(&kernel.name)
    )
}

fn argument(parameter: &KernelParameter, axes: &[(&str, u32)], elements: &str) -> String {
    let ty = quoted(&parameter.ty.map_or(parameter.type_name.clone(), |ty| ty.to_string()));
    let is_named_for = |axis: &&str| {
        SIZE_NAMES
            .iter()
            .any(|(own, names)| own == axis && names.contains(&&*parameter.name.to_lowercase()))
    };
    let keys = match (parameter.passing, axes.iter().map(|axis| axis.0).find(is_named_for)) {
        (Passing::Value | Passing::Hidden, Some(axis)) => {
            format!("type = {ty}, value = \"{axis}\"")
        }
        (Passing::Value | Passing::Hidden, None) => format!("type = {ty}, value = 1"),
        (Passing::Local, _) => format!("local = {ty}, elements = 1024"),
        (Passing::Buffer, _) => {
            let output = if parameter.is_constant { "" } else { ", output = true" };
            format!("buffer = {ty}, elements = \"{elements}\", fill = \"random\"{output}")
        }
    };
    let remark = if parameter.ty.is_none() { "   # give one of OpenCL's own types" } else { "" };
    format!("    {{ name = {}, {keys} }},{remark}\n", quoted(&parameter.name))
}
