//! Help with its commands in groups, and wrong usage in the same shape as every other error.

#[cfg(test)]
mod reference;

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

/// Answers a command line that did not parse, which includes a request for help.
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
    crate::finish(Screen::default(), wants_json, &[], Some(usage_error(error)))
}

/// Whether this command line is a hook's, for which exit status 2 would mean "block".
pub fn is_hook() -> bool {
    command_name(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into())).as_deref()
        == Some("hook")
}

/// The help that a command line asks for, or why it does not parse.
pub fn as_text(words: &[String]) -> Result<String, Error> {
    let error = with_groups().try_get_matches_from(words).expect_err("it did not parse before");
    if error.use_stderr() { Err(usage_error(&error)) } else { Ok(error.to_string()) }
}

fn usage_error(error: &clap::Error) -> Error {
    let is_bare = error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    let text = error.to_string();
    let mut paragraphs =
        text.split("\n\n").map(|p| p.split_whitespace().collect::<Vec<_>>().join(" "));
    let first =
        paragraphs.next().filter(|_| !is_bare).unwrap_or_else(|| "a command is needed".into());
    let advice = paragraphs.filter(|p| p.starts_with("tip:") || p.starts_with("Usage:"));
    let advice: String = advice.map(|p| format!("{}. ", p.trim_start_matches("tip: "))).collect();
    let hint = format!("{advice}Add `--help` for the options and examples.");
    Error::new(Code::Usage, first.trim_start_matches("error: "), hint)
}

fn with_groups() -> clap::Command {
    let mut groups = String::new();
    for Group { title, add, .. } in GROUPS {
        groups.extend(title.map(|title| format!("\n{BOLD}{title}:{BOLD:#}\n")));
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
