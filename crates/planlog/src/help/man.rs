//! The man page, which is made from the same text as the help.

use std::io::{self, Write};

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::EXAMPLE;
use crate::arguments::Cli;

/// One page for the whole program, in roff.
pub fn page() -> String {
    let mut page = Vec::new();
    write_page(&mut page).expect("a buffer takes every write");
    String::from_utf8_lossy(&page).into()
}

fn write_page(page: &mut Vec<u8>) -> io::Result<()> {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let man = Man::new(program.clone());
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;
    writeln!(page, ".SH DESCRIPTION")?;
    write_verbatim(page, EXAMPLE)?;
    man.render_options_section(page)?;
    writeln!(page, ".SH COMMANDS")?;
    program.get_subcommands().try_for_each(|command| write_command(page, command))
}

/// A subsection for `command`, or one for each of its own commands.
fn write_command(page: &mut Vec<u8>, command: &Command) -> io::Result<()> {
    if command.is_hide_set() {
        return Ok(());
    }
    if command.has_subcommands() {
        return command.get_subcommands().try_for_each(|command| write_command(page, command));
    }
    // The options that every command has are listed once, at the top.
    let own = command.clone().mut_args(|argument| {
        let is_common = argument.is_global_set() || argument.get_id() == "help";
        if is_common { argument.hide(true) } else { argument }
    });
    let man = Man::new(own);
    let mut sections = Vec::new();
    man.render_synopsis_section(&mut sections)?;
    man.render_description_section(&mut sections)?;
    man.render_options_section(&mut sections)?;
    writeln!(page, ".SS {}", command.get_bin_name().unwrap_or_default())?;
    // Under the command's own heading, each of those sections is only a paragraph.
    for line in String::from_utf8_lossy(&sections).lines() {
        if line.starts_with(".SH") {
            writeln!(page, ".PP")?;
        } else if !line.contains(".ds Aq") {
            writeln!(page, "{line}")?;
        }
    }
    write_verbatim(page, &command.get_after_help().map(ToString::to_string).unwrap_or_default())
}

/// A paragraph that keeps its line breaks, and from which a command can be copied.
fn write_verbatim(page: &mut Vec<u8>, text: &str) -> io::Result<()> {
    writeln!(page, ".PP\n.nf")?;
    for line in text.lines() {
        let escaped = line.replace('\\', r"\e").replace('-', r"\-").replace('\'', r"\(aq");
        writeln!(page, r"\&{escaped}")?;
    }
    writeln!(page, ".fi")
}
