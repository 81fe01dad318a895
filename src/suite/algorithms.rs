//! The built-in algorithms that a suite may name with the key `workload`. Only their names and
//! parameters are here. The code that runs them is in the module `workload`.

use super::parameter::{Parameter, SIZE};
use super::sweep::is_macro;
use crate::input::suggestion;

#[derive(Debug)]
pub struct Algorithm {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    /// False for a copy between host and device, which the driver makes.
    pub has_kernel: bool,
    /// Algorithms with the same job are rivals, and are compared at one problem.
    pub job: Option<&'static str>,
}

const ATOMICS: &[Parameter] =
    &[Parameter::new("contention", 1, [0, 1 << 30]), Parameter::new("USED", 0, [0, 1])];
const BINNING: &[Parameter] = &[
    Parameter::new(SIZE, 1 << 20, [2, 1 << 26]),
    Parameter::new("bins", 4096, [8, 1 << 21]).power_of_two(),
    Parameter::new("sorted", 0, [0, 1]),
];
const REDUCTION: &[Parameter] = &[Parameter::new(SIZE, 1 << 24, [4, 1 << 30]).multiple_of(4)];
const SCAN: &[Parameter] = &[Parameter::new(SIZE, 1 << 24, [2, 1 << 30])];
const SEARCH: &[Parameter] = &[Parameter::new(SIZE, 1 << 24, [32, 1 << 31]).multiple_of(32)];
const SORT: &[Parameter] =
    &[Parameter::new(SIZE, 1 << 20, [2, 1 << 28]), Parameter::new("key_bits", 32, [0, 32])];
const CHASE_BYTES: Parameter = Parameter::new(SIZE, 1 << 24, [1024, 1 << 32]).multiple_of(1024);
const COPY_BYTES: Parameter = Parameter::new(SIZE, 1 << 26, [4, 1 << 31]).multiple_of(4);
const WAYS: Parameter = Parameter::new("ways", 1, [1, 32]).power_of_two();
const STREAM_BYTES: Parameter = Parameter::new(SIZE, 1 << 28, [4096, 1 << 32]).multiple_of(4096);
const STRIDE: Parameter = Parameter::new("stride", 4, [4, 4096]).power_of_two();

const ROOFLINE: &[Parameter] =
    &[OPS_PER_WORD, Parameter::new("set_kib", 0, [0, 1 << 22]).multiple_of(4)];
const OPS_PER_WORD: Parameter = Parameter::new("ops_per_word", 256, [1, 256]).power_of_two();

static ALL: &[Algorithm] = &[
    with_kernel("global_atomic_add", ATOMICS),
    with_kernel("global_atomic_min", ATOMICS),
    with_kernel("global_atomic_max", ATOMICS),
    with_kernel("global_atomic_exchange", ATOMICS),
    with_kernel("global_atomic_compare_exchange", ATOMICS),
    with_kernel("global_atomic_float_add", ATOMICS),
    with_kernel("global_atomic_add64", ATOMICS),
    with_kernel("global_atomic_max64", ATOMICS),
    with_kernel("global_atomic_exchange64", ATOMICS),
    with_kernel("global_atomic_compare_exchange64", ATOMICS),
    with_kernel("local_atomic_add", ATOMICS),
    with_kernel("local_atomic_min", ATOMICS),
    with_kernel("local_atomic_max", ATOMICS),
    with_kernel("local_atomic_exchange", ATOMICS),
    with_kernel("local_atomic_compare_exchange", ATOMICS),
    with_kernel("local_atomic_float_add", ATOMICS),
    with_kernel("local_atomic_add64", ATOMICS),
    with_kernel("local_atomic_max64", ATOMICS),
    with_kernel("local_atomic_exchange64", ATOMICS),
    with_kernel("local_atomic_compare_exchange64", ATOMICS),
    with_kernel("global_atomic_chain", &[]),
    with_kernel("local_atomic_chain", &[]),
    method("binning", "bin_by_global_atomics", BINNING),
    method("binning", "bin_hierarchically", BINNING),
    method("binning", "bin_by_table_scan", BINNING),
    method("binning", "bin_by_local_sort", BINNING),
    method("binning", "bin_by_global_sort", BINNING),
    method("matmul", "matmul_naive", &[matrix_side(32)]),
    method("matmul", "matmul_tiled", &[matrix_side(128)]),
    method("reduction", "sum", REDUCTION),
    method("reduction", "sum_atomic", REDUCTION),
    method("reduction", "mean_std", REDUCTION),
    method("reduction", "mean_std_atomic", REDUCTION),
    method("reduction", "scan", SCAN),
    method("reduction", "scan_single_pass", SCAN),
    method("search", "search_by_bytes", SEARCH),
    method("search", "search_by_words", SEARCH),
    method("sort", "sort_by_steps", SORT),
    method("sort", "sort_by_tiles", SORT),
    method("sort", "sort_by_digits", SORT),
    with_kernel("global_chase", &[CHASE_BYTES]),
    with_kernel("scalar_chase", &[CHASE_BYTES]),
    with_kernel("constant_chase", &[Parameter::new(SIZE, 1024, [512, 1 << 32]).multiple_of(256)]),
    with_kernel("image_chase", &[CHASE_BYTES]),
    with_kernel(
        "line_chase",
        &[CHASE_BYTES, Parameter::new("stride", 64, [4, 4096]).power_of_two()],
    ),
    with_kernel(
        "page_chase",
        &[
            Parameter::new("pages", 64, [4, 1 << 20]),
            Parameter::new("stride", 4096, [4, 1 << 28]).power_of_two(),
        ],
    ),
    with_kernel("local_chase", &[]),
    with_kernel("queued_launch", &[]),
    with_kernel("round_trip_launch", &[]),
    with_kernel("local_read", &[]),
    with_kernel("bank_conflicts", &[WAYS]),
    with_kernel("constant_read", &[]),
    with_kernel("constant_divergent", &[]),
    with_kernel("image_read", &[]),
    with_kernel("image_filtered", &[Parameter::new("texel_bytes", 4, [4, 16]).power_of_two()]),
    with_kernel("barrier", &[]),
    with_kernel("global_read", &[STREAM_BYTES]),
    with_kernel("host_read", &[STREAM_BYTES]),
    with_kernel("strided_read", &[STREAM_BYTES, STRIDE]),
    with_kernel("global_write", &[STREAM_BYTES]),
    with_kernel("global_copy", &[STREAM_BYTES]),
    with_kernel("working_set_read", &[STREAM_BYTES]),
    with_kernel("divergence", &[Parameter::new("paths", 1, [1, 32]).power_of_two()]),
    with_kernel("loop_size", &[Parameter::new("INSTRUCTIONS", 512, [64, 65_472]).multiple_of(64)]),
    with_kernel("matrix_f16", &[]),
    with_kernel("matrix_bf16", &[]),
    with_kernel("matrix_tf32", &[]),
    with_kernel("matrix_int8", &[]),
    with_kernel("matrix_fp8", &[]),
    with_kernel("matrix_f64", &[]),
    with_kernel("roofline_local", &[OPS_PER_WORD]),
    with_kernel("roofline_first_cache", ROOFLINE),
    with_kernel("roofline_last_cache", ROOFLINE),
    with_kernel("roofline_global", ROOFLINE),
    copy("pageable_to_device"),
    copy("pageable_to_host"),
    copy("pinned_to_device"),
    copy("pinned_to_host"),
    copy("mapped_to_device"),
    copy("mapped_to_host"),
    copy("small_copy_to_device"),
    copy("small_copy_to_host"),
    Algorithm {
        parameters: &[COPY_BYTES, Parameter::new("to_device", 1, [0, 1])],
        ..copy("both_ways")
    },
    with_kernel("copy_beside_kernel", &[COPY_BYTES, Parameter::new("parts", 3, [1, 3])]),
];

const fn with_kernel(name: &'static str, parameters: &'static [Parameter]) -> Algorithm {
    Algorithm { name, parameters, has_kernel: true, job: None }
}

const fn method(
    job: &'static str,
    name: &'static str,
    parameters: &'static [Parameter],
) -> Algorithm {
    Algorithm { job: Some(job), ..with_kernel(name, parameters) }
}

const fn copy(name: &'static str) -> Algorithm {
    Algorithm { name, parameters: &[COPY_BYTES], has_kernel: false, job: None }
}

const fn matrix_side(tile: i64) -> Parameter {
    Parameter::new(SIZE, 1024, [tile, 16_384]).multiple_of(tile)
}

impl Algorithm {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        ALL.iter()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|algorithm| algorithm.name == name)
    }

    pub fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// An axis must be a parameter with allowed values, or else a macro for the kernels.
    pub(super) fn check_axis(&self, name: &str, values: &[i64]) -> Result<(), String> {
        match self.parameter(name) {
            Some(parameter) => values.iter().try_for_each(|value| parameter.check(*value)),
            None if is_macro(name) => Ok(()),
            None => {
                let names = || self.parameters.iter().map(|parameter| parameter.name);
                Err(format!(
                    "the workload `{}` has no parameter `{name}`, only [{}]{}",
                    self.name,
                    names().collect::<Vec<_>>().join(", "),
                    suggestion(name, names())
                ))
            }
        }
    }
}
