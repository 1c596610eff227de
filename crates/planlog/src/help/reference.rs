//! Makes `docs/reference/cli.md` from the commands' own definitions, and checks their examples.

use clap::{Arg, Command, CommandFactory};
use planlog_ledger::workflow::list;

use crate::arguments::Cli;
use crate::commands::GROUPS;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/cli.md");
const UPDATE: &str = "UPDATE_REFERENCE=1 cargo test --bin planlog";

#[test]
fn the_reference_is_up_to_date() {
    let page = page();
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(std::fs::read_to_string(PAGE).unwrap() == page, "it is out of date; run `{UPDATE}`");
}

#[test]
fn every_command_has_examples_that_parse() {
    for command in program().get_subcommands().flat_map(with_descendants) {
        let name = command.get_bin_name().unwrap();
        assert!(examples(command).iter().any(|line| line.contains(command.get_name())), "{name}");
        for example in examples(command) {
            let words = shlex::split(&example).unwrap().into_iter();
            if let Err(error) = Cli::read(words.take_while(|word| word != "<" && word != ">")) {
                panic!("{example}: {error}");
            }
        }
    }
}

/// A command's options are added late, and a doc comment on a shared group of options would then
/// replace the command's description.
#[test]
fn every_command_keeps_its_own_description() {
    let unbuilt = Cli::command();
    let built = program();
    for (listed, built) in unbuilt.get_subcommands().zip(built.get_subcommands()) {
        assert_eq!(listed.get_about(), built.get_about(), "{}", built.get_name());
    }
}

fn page() -> String {
    let program = program();
    let mut page = format!(
        "# Command reference\n\n\
         This page is made from the same text as `planlog help COMMAND`.\n\
         `{UPDATE}` writes it again.\n\
         [settings.md](settings.md) has the settings, the exit status and the JSON output.\n\n\
         ## Global options\n\n{}",
        arguments(program.get_arguments().filter(|argument| argument.is_global_set()))
    );
    for group in GROUPS {
        if let Some(title) = group.title {
            page += &format!("\n## {title}\n");
        }
        for listed in (group.add)(Command::new("")).get_subcommands() {
            for command in with_descendants(program.find_subcommand(listed.get_name()).unwrap()) {
                if !command.has_subcommands() {
                    page += &section(command);
                }
            }
        }
    }
    page
}

fn program() -> Command {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    program
}

fn with_descendants(command: &Command) -> Vec<&Command> {
    [command].into_iter().chain(command.get_subcommands().flat_map(with_descendants)).collect()
}

fn section(command: &Command) -> String {
    let name = command.get_bin_name().unwrap().trim_start_matches("planlog ");
    let own: Vec<_> = command
        .get_arguments()
        .filter(|argument| !argument.is_global_set() && argument.get_id() != "help")
        .collect();
    let mut usage = command.clone().render_usage().to_string().replace("Usage: ", "");
    if own.iter().all(|argument| argument.is_positional() || argument.is_required_set()) {
        usage = usage.replace(" [OPTIONS]", "");
    }
    let about = command.get_about().unwrap();
    let arguments = arguments(own.into_iter());
    let examples = list(examples(command).iter().map(|example| format!("`{example}`")));
    format!("\n### {name}\n\n{about}.\n\n- Usage: `{usage}`\n{arguments}- Examples: {examples}\n")
}

fn arguments<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    arguments.map(argument_line).collect()
}

fn argument_line(argument: &Arg) -> String {
    // An argument displays as its long name if it has one, and otherwise as its short name.
    let short = match (argument.get_short(), argument.get_long()) {
        (Some(letter), Some(_)) => format!("-{letter}, "),
        _ => String::new(),
    };
    let help = argument.get_help().unwrap_or_else(|| panic!("{argument} has no help"));
    let mut line = format!("- `{short}{argument}`: {help}");
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        if !values.is_empty() {
            let names = list(values.iter().map(clap::builder::PossibleValue::get_name));
            line += &format!(" [one of: {names}]");
        }
        for value in argument.get_default_values() {
            line += &format!(" [default: {}]", value.display());
        }
    }
    line + "\n"
}

fn examples(command: &Command) -> Vec<String> {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    text.lines().skip(1).map(|line| line.trim().into()).collect()
}
