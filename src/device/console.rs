//! Tells a start by a double click from one in a terminal.

/// Windows gives a program that Explorer starts a console of its own. In a terminal, the shell shares it.
#[cfg(windows)]
pub fn has_own_console() -> bool {
    unsafe extern "system" {
        fn GetConsoleProcessList(processes: *mut u32, room: u32) -> u32;
    }
    let mut processes = [0; 2];
    // SAFETY: the call writes at most `room` ids.
    unsafe { GetConsoleProcessList(processes.as_mut_ptr(), 2) == 1 }
}

#[cfg(not(windows))]
pub fn has_own_console() -> bool {
    false
}
