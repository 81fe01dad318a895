//! Makes Mesa print the machine code that it builds for AMD's chips.

use crate::hardware::Mesa;
use std::process::Command;

pub fn ask_to_print(compiler: &mut Command, driver: Mesa) {
    match driver {
        Mesa::Rusticl => {
            // The user's own flags stay, since `usellvm` and others change the code.
            let own = std::env::var("AMD_DEBUG").unwrap_or_default();
            compiler
                .env("AMD_DEBUG", format!("cs,asm,initnir,{own}"))
                .env("radeonsi_debug_disassembly", "true")
                .env("MESA_SHADER_CACHE_DISABLE", "true")
        }
        Mesa::Clover => compiler.env("CLOVER_DEBUG", "native").env_remove("CLOVER_DEBUG_FILE"),
    };
}
