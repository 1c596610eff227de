//! The `planlog` binary: a thin command line over `planlog_ledger`.

mod arguments;
mod commands;
mod context;
mod doctor;
mod help;
mod hints;
mod hook;
mod mcp;
mod output;
mod progress;
mod report;
mod run;
mod screen;
mod views;

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::ExitCode;

use planlog_ledger::{Error, Result};

use crate::arguments::{Cli, Global};
use crate::context::Context;
use crate::screen::Screen;

fn main() -> ExitCode {
    if std::env::args_os().len() == 1 {
        return welcome();
    }
    let Cli { global, command } = match Cli::read(std::env::args_os()) {
        Ok(cli) => cli,
        Err(error) => return help::respond(&error),
    };
    let mut context = match enter_directory(&global) {
        Ok(context) => context,
        Err(error) if help::is_hook() => return hook::fail(&error),
        Err(error) => return output::print(Screen::default(), global.json, &[], Some(&error)),
    };
    // A progress line would get in the way of someone who is typing the command's text.
    let is_typed = std::env::args_os().any(|word| word == "-") && io::stdin().is_terminal();
    let result = if is_typed || command.uses_the_terminal() {
        command.run(&mut context)
    } else {
        progress::show_during(&context.ledger.progress(), || command.run(&mut context))
    };
    let notices = context.ledger.take_notices();
    let status = output::print(context.screen, context.json, &notices, result.as_ref().err());
    context.script_status.map_or(status, ExitCode::from)
}

fn welcome() -> ExitCode {
    let mut context = match enter_directory(&Global::default()) {
        Ok(context) => context,
        Err(error) => return output::print(Screen::default(), false, &[], Some(&error)),
    };
    let result = help::welcome::show(&mut context);
    output::print(context.screen, false, &context.ledger.take_notices(), result.as_ref().err())
}

/// Changes to the directory that `-C` names, if any, and makes the context there.
fn enter_directory(global: &Global) -> Result<Context> {
    if let Some(path) = &global.directory {
        std::env::set_current_dir(path).map_err(Error::io(path))?;
    }
    Context::new(global, Path::new("."))
}
