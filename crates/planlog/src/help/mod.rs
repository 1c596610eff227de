//! Help with its commands in groups, and wrong usage in the same shape as every other error.

pub mod man;
#[cfg(test)]
mod reference;
pub mod welcome;

use std::process::ExitCode;

use clap::CommandFactory;
use clap::error::ErrorKind;
use planlog_ledger::Error;
use planlog_ledger::workflow::Code;

use crate::arguments::{Cli, command_name};
use crate::commands::{GROUPS, Group};
use crate::screen::{BOLD, Screen};

const EXAMPLE: &str = "\
Example:
  planlog new login --summary \"Sign in with a token\"
  planlog triage --steps 5 --risk auth
  planlog next

`planlog help COMMAND` has examples for each command.
Exit status: 0 done, 1 refused or not found, 2 wrong usage, 3 verify found damage or drift,
4 could not read, write or lock.";

/// Answers a command line that did not parse. To clap, a request for help is such a line too.
pub fn respond(error: &clap::Error) -> ExitCode {
    // The grouped list is made only now, so that other commands do not pay for it.
    let grouped = with_groups().try_get_matches().err();
    let error = grouped.as_ref().unwrap_or(error);
    let wants_json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    let is_bare = error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    if !error.use_stderr() || (is_bare && !wants_json) {
        let _ = error.print();
        return ExitCode::from(if is_bare { 2 } else { 0 });
    }
    if is_hook() {
        return crate::hook::fail(&usage_error(error));
    }
    crate::output::print(Screen::default(), wants_json, &[], Some(&usage_error(error)))
}

/// Whether this command line is a hook's, for which exit status 2 would mean "block".
pub fn is_hook() -> bool {
    let words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into());
    command_name(words).as_deref() == Some("hook")
}

/// The help that a command line asks for, or what is wrong with the line. The caller must have
/// found that the line does not parse.
pub fn as_text(words: &[String]) -> Result<String, Error> {
    let error = with_groups().try_get_matches_from(words).expect_err("it did not parse before");
    if error.use_stderr() { Err(usage_error(&error)) } else { Ok(error.to_string()) }
}

/// Makes the first paragraph of clap's text the message, and its tips and usage the hint.
fn usage_error(error: &clap::Error) -> Error {
    let text = error.to_string();
    let mut paragraphs = text
        .split("\n\n")
        .map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut message = paragraphs.next().unwrap_or_default();
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        message = "a command is needed".into();
    }
    let mut hint = String::new();
    for paragraph in paragraphs {
        if paragraph.starts_with("tip:") || paragraph.starts_with("Usage:") {
            hint += &format!("{}. ", paragraph.trim_start_matches("tip: "));
        }
    }
    hint += "Add `--help` for the options and examples.";
    Error::new(Code::Usage, message.trim_start_matches("error: "), hint)
}

/// The whole parser, with help that lists the commands under their groups' titles.
fn with_groups() -> clap::Command {
    let mut groups = String::new();
    for Group { title, add, .. } in GROUPS {
        if let Some(title) = title {
            groups += &format!("\n{BOLD}{title}:{BOLD:#}\n");
        }
        for command in add(clap::Command::new("")).get_subcommands() {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            groups += &format!("  {:<12} {about}\n", command.get_name());
        }
    }
    Cli::command().help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{groups}\n\
         {BOLD}Options:{BOLD:#}\n{{options}}\n\n{EXAMPLE}\n"
    ))
}
