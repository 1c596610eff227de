//! The `planlog` binary: a thin command line over `planlog_ledger`.

mod arguments;
mod commands;
mod context;
mod help;
mod hints;
mod hook;
mod mcp;
mod progress;
mod report;
mod run;
mod screen;
mod views;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Notice};

use crate::arguments::Cli;
use crate::context::Context;
use crate::screen::{BAD, Screen};

fn main() -> ExitCode {
    let cli = match Cli::read(std::env::args_os()) {
        Ok(cli) => cli,
        Err(error) => return help::respond(&error),
    };
    let entered = cli
        .global
        .directory
        .iter()
        .try_for_each(|path| std::env::set_current_dir(path).map_err(Error::io(path)));
    let mut context = match entered.and_then(|()| Context::new(&cli.global, Path::new("."))) {
        Ok(context) => context,
        Err(error) if help::is_hook() => return hook::fail(&error),
        Err(error) => return finish(Screen::default(), cli.global.json, &[], Some(error)),
    };
    let is_typed = std::env::args_os().any(|word| word == "-") && io::stdin().is_terminal();
    let failure = if is_typed || cli.command.has_the_terminal() {
        cli.command.run(&mut context).err()
    } else {
        progress::showing(&context.ledger.progress(), || cli.command.run(&mut context)).err()
    };
    let status = finish(context.screen, context.json, &context.ledger.take_notices(), failure);
    context.script_status.map_or(status, ExitCode::from)
}

/// Prints the result on standard output, and notices and any error on standard error.
fn finish(mut out: Screen, json: bool, notices: &[Notice], failure: Option<Error>) -> ExitCode {
    let mut err = Screen::default();
    notices.iter().for_each(|notice| err.line(hints::notice_line(notice)));
    let failure = failure.as_ref().map(hints::explain);
    match &failure {
        Some(refusal) if json && out.is_empty() => {
            out.json(&serde_json::json!({ "error": refusal }))
        }
        Some(refusal) if !json => {
            err.styled(BAD, "error: ").line(&refusal.message);
            err.text("hint: ").line(&refusal.hint);
        }
        _ => {}
    }
    let printed = out.print(io::stdout().lock());
    let _ = err.print(io::stderr().lock());
    ExitCode::from(match (failure, printed) {
        (Some(refusal), _) => exit_status(refusal.code),
        (None, Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            let _ = writeln!(
                io::stderr(),
                "error: the command ran, but its output could not be written: {error}"
            );
            exit_status(Code::Io)
        }
        (None, _) => 0,
    })
}

fn exit_status(code: Code) -> u8 {
    match code {
        Code::Usage => 2,
        Code::Drift => 3,
        Code::Io | Code::Locked | Code::Stored | Code::Held => 4,
        _ => 1,
    }
}
