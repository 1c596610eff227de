//! What the command line tells its user to do about a failure.

use planlog_ledger::workflow::Refusal;
use planlog_ledger::{Error, ErrorKind, Notice, PlanName, StorageError};

/// A failure as a user sees it: a code, the cause, and what to do next.
pub fn explain(error: &Error) -> Refusal {
    let mut hint = hint(error.kind()).to_owned();
    if let Some(plan) = error.plan() {
        hint = with_plan(&hint, plan);
    }
    error.code().because(error.to_string(), hint)
}

/// A notice, as the line that a user sees.
pub fn notice_line(notice: &Notice) -> String {
    match notice {
        Notice::Text(text) => text.clone(),
        Notice::Failure(error) => {
            let Refusal { message, hint, .. } = explain(error);
            format!("Warning: {}. {hint}", message.trim_end_matches('.'))
        }
    }
}

fn hint(kind: &ErrorKind) -> &str {
    match kind {
        ErrorKind::Refused(refusal) => &refusal.hint,
        ErrorKind::Storage(error) => storage_hint(error),
        ErrorKind::GitFailed { .. } | ErrorKind::GitNotStarted(_) => {
            "Try again once `git status` works here."
        }
        ErrorKind::KeygenNotStarted(_) => {
            "Install OpenSSH 8.2 or later, or correct git's gpg.ssh.program."
        }
        ErrorKind::IgnoredUnknown(_) => {
            "Try again once `git status` works here, or add `--share-ignored` to record them all."
        }
        ErrorKind::Malformed { .. } => "Correct the file, then run the command again.",
        ErrorKind::NotText { .. } => "Give it again as UTF-8.",
        ErrorKind::NewerEvent { .. } => "The event is kept. Upgrade planlog to write to this plan.",
        ErrorKind::MalformedEvent { .. } => {
            "Another program wrote it, and it is kept. `planlog fork NEW --at N` goes on from an earlier event."
        }
        ErrorKind::Unwritten { .. } => {
            "Do not repeat the command. Make that file writable, then run `planlog rebuild`."
        }
        ErrorKind::Held { .. } => "Make that file writable, then run `planlog rebuild`.",
        ErrorKind::PartlyRedacted(_) => "Mend that, then run the command again to finish.",
    }
}

fn storage_hint(error: &StorageError) -> &'static str {
    match error {
        StorageError::Io { source, .. } if source.kind() == std::io::ErrorKind::NotFound => {
            "Check the path, then run the command again."
        }
        StorageError::Io { .. } => {
            "Check the path, its permissions and the free space, then try again."
        }
        StorageError::Unconfirmed { .. } => "Look at `planlog log` before you repeat it.",
        StorageError::Locked(_) => "Run the command again when the other one has finished.",
        StorageError::Damaged(_) | StorageError::NeedsWriter => {
            "Run `planlog rebuild` to restore it from the journals."
        }
        StorageError::Newer(_) => "It is left as it is. Upgrade planlog.",
        StorageError::Symlink(_) => "Move the link aside and put a copy of its target there.",
        StorageError::TooLarge(_) => "Split it, or keep the bulk outside the plan's folder.",
    }
}

/// Adds `-p NAME` to each planlog command in a hint that names no plan, so that the commands work
/// as they stand however many plans there are.
fn with_plan(hint: &str, plan: &PlanName) -> String {
    let mut done = String::new();
    let mut rest = hint;
    while let Some((before, from_arguments)) = rest.split_once("`planlog ")
        && let Some((arguments, after)) = from_arguments.split_once('`')
    {
        let command = if arguments.contains(" -p ") {
            format!("planlog {arguments}")
        } else {
            plan.command(arguments)
        };
        done += &format!("{before}`{command}`");
        rest = after;
    }
    done + rest
}

#[cfg(test)]
mod tests {
    use planlog_ledger::workflow::Code;

    use super::*;

    #[test]
    fn only_planlogs_commands_get_the_plan() {
        let hint =
            "Run `planlog save`, `git add x` or `planlog next -p other`. `--as` planlog says `";
        let error = Error::new(Code::Invalid, "no", hint).about(&"my plan".parse().unwrap());
        assert_eq!(
            explain(&error).hint,
            "Run `planlog save -p 'my plan'`, `git add x` or `planlog next -p other`. `--as` planlog says `"
        );
    }
}
