//! gpubench measures how many operations one compute unit completes per clock.

/// `eprintln!`, but quiet where that would panic: on a closed pipe or a full disk.
macro_rules! say {
    ($($part:tt)*) => {{
        let _ = std::io::Write::write_all(&mut std::io::stderr(), (format!($($part)*) + "\n").as_bytes());
    }};
}

mod analysis;
mod audit;
mod cli;
mod device;
mod embedded;
mod hardware;
mod import;
mod input;
mod inspect;
mod kernel;
mod lang;
mod measure;
#[cfg(test)]
mod properties;
mod render;
mod result;
mod suite;
mod worker;
mod workload;

fn main() -> std::process::ExitCode {
    cli::main()
}
