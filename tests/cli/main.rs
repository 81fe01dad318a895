//! Tests through the binary. They need PoCL and a C compiler, which `scripts/test` installs.

mod built_in;
mod check;
mod compare;
mod disguises;
mod faults;
mod formats;
mod import;
mod inspect;
mod interruptions;
mod launched;
mod layers;
mod occupancy;
mod own_benchmarks;
mod released;
mod report;
mod scale;
mod statuses;
mod support;
mod usage;
mod workloads;
