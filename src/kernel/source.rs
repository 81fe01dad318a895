//! Generates the OpenCL C of a form. For a step, `reference.rs` computes the same outputs on the host.

use super::expression;
use super::inputs::ROWS;
use super::layout::{Layout, Variant};
use super::reference::DIGEST_FACTOR;
use crate::device::{ARGUMENT_INFO, Source};
use crate::hardware::{Dialect, Target};
use crate::lang::{Scalar, without_comments};
use crate::suite::Respelling;
use crate::suite::{
    AlgorithmCode, Axes, Benchmark, CONSTANT_NAMES, Defines, Form, KernelCall, KernelFile, Method,
    SOURCE_FILE, Snippet, Step, is_macro,
};

/// The file name under which a compiler reports the lines of a suite.
pub const SUITE_FILE: &str = "gb_suite";
/// Ends the name of a kernel whose links are doubled.
pub const RELINKED: &str = "_relinked";
/// Roughly how many registers a generated kernel needs on GCN, besides those of its chains.
const OWN_REGISTERS: u32 = 7;
/// A kernel that counts its cycles needs this many more.
const COUNTER_REGISTERS: u32 = 3;

/// What the generated code takes from the device.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub dialect: Option<Dialect>,
    pub reads_counter: bool,
    pub warp_size: u32,
    /// How far apart a chase puts its nodes.
    pub line_bytes: usize,
    /// Set where the compiler would otherwise choose the size of a warp for each kernel, as Intel's does.
    pub declares_warp_size: bool,
    /// The value of `-cl-std` under which it has sub-group functions and packed dot products, if that takes one.
    pub later_standard: Option<&'static str>,
}

fn options(own: &str, variant: &Variant) -> String {
    let macros = variant.defines.iter().filter(|(name, _)| is_macro(name));
    let defines = macros.map(|(name, value)| format!(" -D{name}={value}"));
    format!("-w{} {own}", defines.collect::<String>()).trim_end().to_owned()
}

/// A user's file. `macros` are lines that define the axes, where a value may hold spaces and quotes.
pub fn kernel_program(
    file: &KernelFile,
    macros: &str,
    own_options: &str,
    target: &Target,
) -> Source {
    let info = if target.describes_arguments() { ARGUMENT_INFO } else { "" };
    Source {
        text: format!("{macros}#line 1 \"{SOURCE_FILE}\"\n{}\n", file.text),
        options: Vec::from_iter(
            ["-w", info, own_options].into_iter().filter(|part| !part.is_empty()),
        )
        .join(" "),
        folder: file.folder.clone(),
    }
}

pub fn tuning_program(
    call: &KernelCall,
    own_options: &str,
    sweep: &Axes,
    tuning: &Defines,
    target: &Target,
) -> Source {
    let (options, macros): (Vec<_>, Vec<_>) =
        sweep.spelt(tuning).partition(|(name, _)| sweep.is_options(name));
    let macros = macros.into_iter().filter(|(name, _)| !call.hidden_axes.contains(*name));
    let macros: String = macros.map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let options =
        options.into_iter().fold(own_options.to_owned(), |all, (_, own)| format!("{all} {own}"));
    kernel_program(&call.file, &macros, options.trim(), target)
}

pub fn algorithm_program(
    code: &AlgorithmCode,
    own_options: &str,
    respelling: &Respelling,
    variant: &Variant,
    frame: Frame,
) -> Source {
    let preludes =
        concat!(include_str!("../../cl/prelude.cl"), include_str!("../../cl/workload.cl"));
    let source = format!(
        "{}{}{preludes}{}#line 1 \"{SOURCE_FILE}\"\n{}",
        counter_definitions(frame),
        warp_size_declaration(frame),
        respelling.code,
        code.file.text
    );
    Source {
        options: options(&respelling.options_after(own_options), variant),
        text: source,
        folder: code.file.folder.clone(),
    }
}

fn warp_size_declaration(frame: Frame) -> String {
    if !frame.declares_warp_size {
        return String::new();
    }
    format!(
        "#define kernel __attribute__((intel_reqd_sub_group_size({}))) __kernel\n",
        frame.warp_size
    )
}

fn counter_definitions(frame: Frame) -> String {
    let counter = match frame.dialect {
        _ if !frame.reads_counter => return String::new(),
        Some(Dialect::Ptx) => "#define GB_COUNTER_PTX\n",
        Some(_) => "#define GB_COUNTER_AMD\n",
        None => include_str!("../../cl/kernel_clock.cl"),
    };
    format!("{counter}#define GB_WARP_SIZE {}\n", frame.warp_size)
}

/// Such as `k_int_add_portable_w1_ilp4_unroll64`.
pub fn kernel_name(benchmark: &Benchmark, form: &Form, layout: &Layout) -> String {
    let Variant { width, ilp, .. } = layout.variant;
    let id = benchmark.id.replace('/', "_");
    let twin = if layout.links > 1 { RELINKED } else { "" };
    format!("k_{id}_{}_w{width}_ilp{ilp}_unroll{}{twin}", form.name, layout.unroll)
}

/// One program with a kernel for each layout. They share a width and `-D` values.
pub fn step_program(
    benchmark: &Benchmark,
    form: &Form,
    step: &Step,
    respelling: &Respelling,
    layouts: &[Layout],
    frame: Frame,
) -> Source {
    let first = &layouts[0];
    let options =
        step_options(step, &respelling.options_after(&benchmark.options), &first.variant, frame);
    let may_regroup = super::allows_regrouping(&options);
    let mut source = definitions(step, first.variant.width, frame)
        + &warp_size_declaration(frame)
        + &respelling.code;
    source.extend(step.preamble.iter().map(|preamble| format!("{}\n", preamble.text)));
    let mut parameters: Vec<&str> = first.variables.iter().map(|&(name, _)| name).collect();
    parameters.extend(step.ring.map(|_| "p"));
    let body = without_comments(&step.text.text).replace("\\\n", " ").replace('\n', " ");
    source +=
        &define(&format!("GB_STEP({})", parameters.join(", ")), &format!("{{ {}; }}", body.trim()));
    source.extend(layouts.iter().map(|layout| {
        kernel(&kernel_name(benchmark, form, layout), step, layout, frame, may_regroup)
    }));
    if let Some(linked) = step.expression.as_ref().filter(|_| first.links > 0) {
        source += &expression::evaluating_kernel(linked, step.ty);
    }
    Source { text: source, options, folder: None }
}

fn step_options(step: &Step, own: &str, variant: &Variant, frame: Frame) -> String {
    let is_needed = step.needs_later_standard() && !own.contains("-cl-std");
    match frame.later_standard {
        Some(standard) if is_needed => options(&format!("-cl-std={standard} {own}"), variant),
        _ => options(own, variant),
    }
}

/// Defines a macro. It is undefined first, since an earlier step in the same program may have
/// defined it.
fn define(name: &str, value: &str) -> String {
    format!("#undef {}\n#define {name} {value}\n", name.split('(').next().unwrap_or(name))
}

/// A program that holds the step once and outside any macro, so that the compiler reports an error
/// in the step at its line in the suite.
pub fn diagnostic_program(step: &Step, own_options: &str, layout: &Layout, frame: Frame) -> Source {
    let placed = |snippet: &Snippet| {
        format!("#line {} \"{SUITE_FILE}\"\n{}", snippet.line, snippet.text.trim_end())
    };
    let width = layout.variant.width;
    let mut source = definitions(step, width, Frame { reads_counter: false, ..frame });
    source += &step.preamble.as_ref().map(placed).unwrap_or_default();
    source += "\nkernel void step_alone(void) {\n";
    let previous = step.ring.map(|_| ("p", layout.variables[layout.last].1));
    for (name, ty) in layout.variables.iter().copied().chain(previous) {
        source += &format!("    {} {name} = 1;\n", register_type(step, ty, width));
    }
    for (name, ty) in constants(step) {
        source += &format!("    const {} {name} = 1;\n", register_type(step, ty, width));
    }
    let text = step
        .expression
        .as_ref()
        .map(|expression| format!("{} = ({})", layout.variables[0].0, expression.text));
    let code = text.map_or(step.text.clone(), |text| Snippet { text, ..step.text });
    source += &format!("    {{\n{}\n;}}}}\n", placed(&code));
    let options = step_options(step, own_options, &layout.variant, frame);
    Source { text: source, options, folder: None }
}

fn constants(step: &Step) -> impl Iterator<Item = (&'static str, Scalar)> {
    CONSTANT_NAMES.into_iter().filter_map(|name| Some((name, step.variable_type(name)?)))
}

fn register_type(step: &Step, ty: Scalar, width: u32) -> String {
    if step.packed { "uint".to_owned() } else { ty.vector_name(width) }
}

fn definitions(step: &Step, width: u32, frame: Frame) -> String {
    let mut text = String::new();
    for extension in step.extensions() {
        text += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
    }
    if step.calls_sub_group_functions() {
        text +=
            "#ifdef cl_khr_subgroups\n#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n#endif\n";
    }
    if let Some(dialect) = frame.dialect {
        if step.is_guarded() || step.method() == Some(Method::Chained) {
            let constraint = guard_constraint(dialect, step, width);
            text += &define("guard(value)", &format!("__asm__(\"\" : \"+{constraint}\"(value))"));
        }
        text += &counter_definitions(frame);
        // Assembly for another processor may pass the compiler's front end and then abort the whole
        // process, so the program stops such a compiler with a plain error.
        text += &format!(
            "#if {}\n#error this compiler does not take {} assembly\n#endif\n",
            foreign_test(dialect),
            dialect.name()
        );
    } else {
        text += &counter_definitions(frame);
    }
    if step.method() == Some(Method::Chained) {
        text +=
            &define("GB_HIDE(value)", if frame.dialect.is_some() { "guard(value)" } else { "" });
    }
    text += include_str!("../../cl/prelude.cl");
    text += &define("T", &register_type(step, step.ty, width));
    text += &define("WIDTH", &width.to_string());
    for (prefix, ty) in step.width_macros() {
        let name = format!("{prefix}{}N", ty.name());
        text += &define(&name, &format!("{prefix}{}", ty.vector_name(width)));
    }
    for name in step.suffixed_conversions() {
        let lanes = if width == 1 { String::new() } else { width.to_string() };
        text += &define(name, &name.replace('N', &lanes));
    }
    text
}

fn foreign_test(dialect: Dialect) -> &'static str {
    match dialect {
        // NVIDIA's older compilers define no name of their own.
        Dialect::Ptx => "defined(__x86_64__) || defined(__aarch64__) || defined(__SPIR__)",
        Dialect::Amdgcn => "!defined(__AMDGCN__)",
        Dialect::X86 => "!defined(__x86_64__)",
    }
}

fn guard_constraint(dialect: Dialect, step: &Step, width: u32) -> char {
    match (dialect, step.ty) {
        (Dialect::Ptx, _) if step.packed => 'r',
        (Dialect::Ptx, Scalar::Float) => 'f',
        (Dialect::Ptx, Scalar::Double) => 'd',
        (Dialect::Ptx, ty) if ty.bits() == 64 => 'l',
        (Dialect::Ptx, ty) if ty.bits() < 32 => 'h',
        (Dialect::Ptx, _) => 'r',
        (Dialect::X86, ty) if width == 1 && !ty.is_float() => 'r',
        (Dialect::X86 | Dialect::Amdgcn, _) => 'v',
    }
}

/// `may_regroup` says that the compiler is allowed to change the order of a sum of floats.
fn kernel(name: &str, step: &Step, layout: &Layout, frame: Frame, may_regroup: bool) -> String {
    let width = layout.variant.width;
    let unsigned = step.ty.unsigned();
    let bits = unsigned.vector_name(width);
    let register = |ty: Scalar| register_type(step, ty, width);
    // A variable of a narrower `other_type` takes the low bits of an element of the buffers.
    let own_bits = |ty: Scalar| ty.unsigned().vector_name(width);
    let resized = |ty: Scalar, to: &str, value: String| {
        if ty.bits() == step.ty.bits() { value } else { format!("convert_{to}({value})") }
    };
    let loaded = |ty: Scalar, element: String| {
        format!("as_{}({})", register(ty), resized(ty, &own_bits(ty), element))
    };
    let stored =
        |ty: Scalar, name: &str| resized(ty, &bits, format!("as_{}({name})", own_bits(ty)));
    let mut lines =
        vec!["GB_START_COUNTING();".to_owned(), "const uint gb_id = get_global_id(0);".to_owned()];
    if let Some(bytes) = step.local_bytes {
        let words = bytes.div_ceil(4);
        lines.push(format!("volatile local uint gb_ballast[{words}];"));
        lines.push(format!("if (get_local_id(0) < {words}) gb_ballast[get_local_id(0)] = gb_id;"));
    }
    for (name, ty) in constants(step) {
        let value = loaded(ty, format!("({bits})(gb_{name})"));
        lines.push(format!("const {} {name} = {value};", register(ty)));
    }
    if !step.is_uniform {
        lines.push(format!("gb_in += gb_id % {ROWS};"));
    }
    if let Some(linked) = step.expression.as_ref().filter(|_| layout.links > 0) {
        lines.extend(expression::links(linked, layout.links, step.ty, width));
    }
    // These values fill registers. The compiler must load them before the loop, since the loads are
    // volatile, and must keep them until after it, since they are combined with the loop's result.
    let own_registers = OWN_REGISTERS + if frame.reads_counter { COUNTER_REGISTERS } else { 0 };
    let idle =
        0..step.registers.unwrap_or(0).saturating_sub(layout.live_registers() + own_registers);
    lines.extend(
        idle.clone().map(|index| {
            format!("const uint gb_idle{index} = *(volatile global const uint *)gb_in;")
        }),
    );
    for slot in 0..layout.values() {
        let ty = layout.slot_type(slot);
        let value = loaded(ty, "*gb_in".into());
        lines.push(format!("{} gb_{slot} = {value}; gb_in += {ROWS};", register(ty)));
        if width == 1 && step.ty.bits() >= 32 && !step.is_uniform {
            lines.push(format!("GB_FINISH_LOAD(gb_{slot});"));
        }
    }
    lines.push(format!("{} gb_first;", register(layout.slot_type(layout.last))));

    lines.extend(timed_loop(step, layout));

    let types = layout.types();
    let output = |index: usize| format!("gb_out[gb_id * {} + {index}]", types.len() + 1);
    lines.push(format!("{} = {};", output(0), stored(layout.slot_type(layout.last), "gb_first")));
    for (index, ty) in types.iter().enumerate() {
        let as_sum = ty.is_float() && !step.packed;
        let (digest, bits) = (format!("gb_digest{index}"), own_bits(*ty));
        lines.push(format!("{} {digest} = 0;", if as_sum { register(*ty) } else { bits.clone() }));
        for slot in (0..layout.values()).filter(|slot| layout.slot_type(*slot) == *ty) {
            lines.push(if as_sum && may_regroup {
                // The factor is 1, and keeps the order of the sum.
                format!("{digest} = ({digest} + gb_{slot}) * ({})gb_stride;", ty.name())
            } else if as_sum {
                format!("{digest} += gb_{slot};")
            } else {
                format!("{digest} = {digest} * ({bits})({DIGEST_FACTOR}) + as_{bits}(gb_{slot});")
            });
        }
        lines.push(format!("{} = {};", output(index + 1), stored(*ty, &digest)));
    }
    if !idle.is_empty() {
        let terms: Vec<String> = idle.map(|index| format!("(gb_idle{index} ^ gb_done)")).collect();
        lines.push(format!("gb_done += ({}) & (gb_stride - 1);", terms.join(" + ")));
    }
    lines.push("gb_counts[gb_id] = gb_done;".to_owned());
    lines.push("GB_STOP_COUNTING(gb_stamps);".to_owned());

    let attribute = step.reqd_work_group_size.map_or(String::new(), |size| {
        format!("__attribute__((reqd_work_group_size({size}, 1, 1)))\n")
    });

    let constants = CONSTANT_NAMES.map(|name| format!("{} gb_{name}", unsigned.name())).join(", ");
    format!(
        "\n{attribute}kernel void {name}(global {bits} *gb_out, global uint *gb_counts, global ulong *gb_stamps,\n    \
         global const {bits} *gb_in, uint gb_iterations, uint gb_stride,\n    {constants})\n{{\n    {}\n}}\n",
        lines.join("\n    ")
    )
}

/// The loop's stride is always 1, but it is a kernel argument, so the compiler does not know that.
/// It therefore cannot unroll the loop, fold across iterations, or write out the requested number
/// of iterations in place of the number that really ran.
fn timed_loop(step: &Step, layout: &Layout) -> Vec<String> {
    let apply = |set: u32| -> String {
        let own = (0..layout.variables.len()).map(|variable| layout.slot(set, variable));
        let slots = own.chain(step.ring.map(|_| layout.previous_slot(set)));
        format!(
            "GB_STEP({})",
            slots.map(|slot| format!("gb_{slot}")).collect::<Vec<_>>().join(", ")
        )
    };
    let mut lines = vec!["uint gb_done = 0;".to_owned(), "do {".to_owned()];
    for pass in 0..layout.unroll {
        let mut steps: Vec<String> = (0..layout.sets).map(apply).collect();
        if pass == 0 {
            steps.insert(1, format!("gb_first = gb_{};", layout.last));
        }
        lines.push(format!("    {}", steps.join(" ")));
    }
    lines.push("    gb_done += gb_stride;".to_owned());
    lines.push("} while (gb_done < gb_iterations);".to_owned());
    lines
}
