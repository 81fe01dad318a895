//! `gpubench completions`, `man` and `schema`, which describe gpubench to other programs.

use super::{Cli, Ending};
use crate::result::ResultFile;
use crate::{hardware, output, suite};
use anyhow::Result;
use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

#[derive(Clone, Copy, ValueEnum)]
pub enum FileKind {
    Suite,
    Table,
    Result,
}

fn print(bytes: &[u8]) -> Result<Ending> {
    output::print(&String::from_utf8_lossy(bytes)).map(|()| Ending::Fine)
}

pub fn completions(shell: Shell) -> Result<Ending> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "gpubench", &mut script);
    print(&script)
}

/// One page, with a section for each command.
pub fn man() -> Result<Ending> {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let (top, mut page) = (Man::new(program.clone()), Vec::new());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    for command in program.get_subcommands() {
        let mut section = Vec::new();
        let own = Man::new(command.clone());
        own.render_description_section(&mut section)?;
        own.render_synopsis_section(&mut section)?;
        own.render_options_section(&mut section)?;
        page.extend(format!(".SH {}\n", command.get_name().to_uppercase()).bytes());
        let text = String::from_utf8_lossy(&section);
        page.extend(
            text.lines()
                .flat_map(|line| [if line.starts_with(".SH") { ".PP" } else { line }, "\n"])
                .flat_map(str::bytes),
        );
    }
    page.extend(format!(".SH EXIT STATUS\n{}\n", super::EXIT_CODES).bytes());
    print(&page)
}

pub fn schema(kind: FileKind) -> Result<Ending> {
    let schema = match kind {
        FileKind::Suite => schemars::schema_for!(suite::SuiteFile),
        FileKind::Table => schemars::schema_for!(hardware::TableFile),
        FileKind::Result => schemars::schema_for!(ResultFile),
    };
    print(format!("{:#}\n", schema.as_value()).as_bytes())
}
