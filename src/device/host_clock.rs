//! The clock of the host's own CPU, from a chain of machine instructions that take one clock each.

use std::time::Instant;

const ROUNDS: u64 = 20_000;
/// As in the assembly below.
const INSTRUCTIONS_PER_ROUND: u64 = 64;
const TRIALS: usize = 5;

/// `None` on an architecture for which there is no chain.
pub fn read_mhz() -> Option<f64> {
    let mut least_seconds = f64::INFINITY;
    for _ in 0..TRIALS {
        let start = Instant::now();
        run_chain()?;
        least_seconds = least_seconds.min(start.elapsed().as_secs_f64());
    }
    Some((ROUNDS * INSTRUCTIONS_PER_ROUND) as f64 / least_seconds / 1e6)
}

#[cfg(target_arch = "x86_64")]
fn run_chain() -> Option<()> {
    // SAFETY: The assembly changes only the registers that it is given, and the flags.
    unsafe {
        std::arch::asm!(
            "2:", ".rept 32", "add {x}, {y}", "xor {y}, {x}", ".endr", "dec {left}", "jnz 2b",
            x = inout(reg) 1u64 => _, y = inout(reg) 3u64 => _, left = inout(reg) ROUNDS => _,
            options(nomem, nostack),
        );
    }
    Some(())
}

#[cfg(target_arch = "aarch64")]
fn run_chain() -> Option<()> {
    // SAFETY: The assembly changes only the registers that it is given, and the flags.
    unsafe {
        std::arch::asm!(
            "2:", ".rept 32", "add {x}, {x}, {y}", "eor {y}, {y}, {x}", ".endr",
            "subs {left}, {left}, 1", "b.ne 2b",
            x = inout(reg) 1u64 => _, y = inout(reg) 3u64 => _, left = inout(reg) ROUNDS => _,
            options(nomem, nostack),
        );
    }
    Some(())
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn run_chain() -> Option<()> {
    None
}
