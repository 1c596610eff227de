//! Help with its commands in groups, and wrong usage in the same shape as every other error.

use std::fmt::Write;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Subcommand};
use planlog_ledger::Error;
use planlog_workflow::Code;

use crate::arguments::Cli;
use crate::commands::{
    agents, audit, execute, history, look, moves, record, repair, setup, shipyard, start, stop,
};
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
    subcommand(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into())).as_deref()
        == Some("hook")
}

/// The command's name among planlog's arguments, even if they do not parse.
pub fn subcommand(mut words: impl Iterator<Item = String>) -> Option<String> {
    while let Some(word) = words.next() {
        match word.as_str() {
            "-C" | "-p" | "--plan" | "--actor" | "--expect" | "--key" => _ = words.next(),
            option if option.starts_with('-') => {}
            _ => return Some(word),
        }
    }
    None
}

pub fn usage_error(error: &clap::Error) -> Error {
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

pub fn with_groups() -> clap::Command {
    let mut groups = String::new();
    group::<look::Command>(&mut groups, "Look");
    group::<start::Command>(&mut groups, "Start");
    group::<moves::Command>(&mut groups, "Move");
    group::<record::Command>(&mut groups, "Record");
    group::<execute::Command>(&mut groups, "Execute");
    group::<stop::Command>(&mut groups, "Stop");
    group::<agents::Command>(&mut groups, "Agents");
    rows::<setup::Command>(&mut groups);
    rows::<shipyard::Command>(&mut groups);
    group::<history::Command>(&mut groups, "History");
    group::<audit::Command>(&mut groups, "Audit");
    group::<repair::Command>(&mut groups, "Repair");
    Cli::command().help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n{groups}\n{BOLD}Options:{BOLD:#}\n{{options}}\n\n{EXAMPLE}\n"
    ))
}

fn group<T: Subcommand>(out: &mut String, title: &str) {
    let _ = writeln!(out, "\n{BOLD}{title}:{BOLD:#}");
    rows::<T>(out);
}

fn rows<T: Subcommand>(out: &mut String) {
    for command in T::augment_subcommands(clap::Command::new("")).get_subcommands() {
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        let _ = writeln!(out, "  {:<12} {about}", command.get_name());
    }
}
