//! gpubench measures how many operations one compute unit completes per clock.

mod analysis;
mod cli;
mod device;
mod embedded;
mod hardware;
mod input;
mod inspect;
mod kernel;
mod measure;
mod render;
mod result;
mod suite;
mod worker;
mod workload;

fn main() -> std::process::ExitCode {
    cli::main()
}
