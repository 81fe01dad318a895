//! Keeps a driver's habits from reaching past the worker.

use std::fs::File;

/// Gives the real standard output, and sends to standard error whatever is printed from now on.
pub fn take_stdout() -> std::io::Result<File> {
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&std::io::stdout()).try_clone_to_owned()?;
    // SAFETY: both descriptors stay open. If this fails, the parent passes over what is printed.
    unsafe { libc::dup2(2, 1) };
    Ok(own.into())
}

/// A driver's exit handlers could wait for a kernel that never ends, so they are not run.
pub fn exit_at_once(code: i32) -> ! {
    #[cfg(windows)]
    {
        unsafe extern "system" {
            fn GetCurrentProcess() -> isize;
            fn TerminateProcess(process: isize, code: i32) -> i32;
        }
        // SAFETY: the handle is always valid. Windows's `_exit` would still call into each DLL.
        unsafe { TerminateProcess(GetCurrentProcess(), code) };
    }
    // SAFETY: the call does not return, and nothing is left that needs dropping.
    unsafe { libc::_exit(code) }
}
