//! Keeps a driver's habits from reaching past the process that loaded it.

use crate::process::Parent;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;

/// The first call of a process that is going to load a driver.
pub fn become_child<Request: DeserializeOwned + Send + 'static, Reply: Serialize>()
-> Parent<Request, Reply> {
    // `ocl` panics on an error code that it does not know, and again when it then drops a handle.
    std::panic::set_hook(Box::new(|panic| {
        let payload = panic.payload();
        let message = (payload.downcast_ref::<String>().map(String::as_str))
            .or(payload.downcast_ref::<&str>().copied());
        say!("{}", message.unwrap_or("a panic").split_whitespace().collect::<Vec<_>>().join(" "));
        exit_at_once(101)
    }));
    Parent::connect(take_stdout().expect("standard output is open"), exit_at_once)
}

/// Gives the real standard output, and sends to standard error whatever is printed from now on.
fn take_stdout() -> std::io::Result<File> {
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&std::io::stdout()).try_clone_to_owned()?;
    // SAFETY: both descriptors stay open. If this fails, the parent passes over what is printed.
    unsafe { libc::dup2(2, 1) };
    Ok(own.into())
}

/// A driver's exit handlers could wait for a kernel that never ends, so they are not run.
fn exit_at_once(code: i32) -> ! {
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
