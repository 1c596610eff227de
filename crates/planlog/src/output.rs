//! Prints what a command has to say, and chooses its exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Notice};

use crate::hints;
use crate::screen::{BAD, Screen};

/// Prints the result on standard output, and the notices on standard error. A failure goes with the
/// notices, or with `json` it takes the place of a missing result.
pub fn print(mut out: Screen, json: bool, notices: &[Notice], failure: Option<&Error>) -> ExitCode {
    let mut err = Screen::default();
    for notice in notices {
        err.line(hints::notice_line(notice));
    }
    let failure = failure.map(hints::explain);
    if let Some(refusal) = &failure {
        if !json {
            err.styled(BAD, "error: ").line(&refusal.message);
            err.text("hint: ").line(&refusal.hint);
        } else if out.is_empty() {
            out.json(&serde_json::json!({ "error": refusal }));
        }
    }
    let printed = out.print(io::stdout().lock());
    let _ = err.print(io::stderr().lock());
    if let Some(refusal) = failure {
        return exit_status(refusal.code);
    }
    // A closed pipe only means that the reader, such as `head`, has read enough.
    if let Err(error) = printed
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        let _ = writeln!(
            io::stderr(),
            "error: the command ran, but its output could not be written: {error}"
        );
        return exit_status(Code::Io);
    }
    ExitCode::SUCCESS
}

fn exit_status(code: Code) -> ExitCode {
    ExitCode::from(match code {
        Code::Usage => 2,
        Code::Drift => 3,
        Code::Io | Code::Locked | Code::Stored | Code::Held => 4,
        _ => 1,
    })
}
