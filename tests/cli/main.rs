//! Tests through the binary. They need PoCL and a C compiler, which `scripts/test` installs.

mod built_in;
mod check;
mod chip;
mod compare;
mod disguises;
mod explain;
mod faults;
mod formats;
mod gate;
mod import;
mod inspect;
mod interruptions;
mod launched;
mod layers;
mod occupancy;
mod own_benchmarks;
mod released;
mod report;
mod resume;
mod scale;
mod show;
mod soak;
mod statuses;
mod support;
mod usage;
mod workloads;
