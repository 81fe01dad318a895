//! What happens when somebody starts the executable with a double click, to measure a card for someone else.

use super::{Cli, Ending, execute};
use crate::analysis::Checker;
use crate::render::{self, Format};
use crate::result::{self, Detail, write_whole};
use anyhow::{Context, Result};
use clap::Parser;
use console::Term;
use std::path::Path;

pub fn was_double_clicked() -> bool {
    std::env::args_os().len() == 1 && crate::device::has_own_console() && Term::stdout().is_term()
}

/// Makes a quick run, and leaves the result, a report and a forum post beside the executable.
pub fn run() -> Result<Ending> {
    let executable = std::env::current_exe()?;
    let folder = executable.parent().context("the executable is in no folder")?;
    std::env::set_current_dir(folder)?;
    let stem = jiff::Timestamp::now().strftime("gpubench-%Y-%m-%d-%H%M%S").to_string();
    let [result, report, post] =
        [".json", ".html", "-post.txt"].map(|ending| format!("{stem}{ending}"));
    say!(
        "Measuring the graphics card. Close games and videos, and expect the screen to stutter.\n"
    );
    let outcome = execute(Cli::parse_from(["gpubench", "run", "--quick", "-o", &result]))?;
    execute(Cli::parse_from(["gpubench", "report", &result, "-o", &report]))?;
    for measured in result::read(Path::new(&result), Detail::Points)? {
        let tables =
            render::summary_tables(&measured, &Checker::built_in().rows(&measured), &result);
        write_whole(Path::new(&post), &render::text(Format::Bbcode, &tables, &measured, false)?)?;
    }
    say!(
        "Forum post: {post}\n\nThe three files are in {}. Send the .json file to whoever asked for it.",
        folder.display()
    );
    Ok(outcome)
}

/// The window closes when the program ends, and would take any error with it.
pub fn wait_for_key() {
    say!("Press any key to close this window.");
    let _ = Term::stdout().read_key();
}
