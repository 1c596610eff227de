//! What `doctor` found.

use planlog_ledger::Error;
use planlog_ledger::workflow::{Code, count};
use serde_json::{Value, json};

use super::with_failure;
use crate::doctor::{Check, Level, Topic};
use crate::screen::{BAD, BOLD, COMMAND, GOOD, Screen, WARN};

/// The width of the column of levels.
const INDENT: usize = 9;

pub struct Checkup {
    checks: Vec<Check>,
    /// The error with which the command ends, once the checks have been shown.
    pub failure: Option<Error>,
}

impl Checkup {
    pub fn new(checks: Vec<Check>) -> Self {
        let faults = checks.iter().filter(|check| check.level == Level::Fault).count();
        let message = format!("found {}", count(faults, "fault"));
        let hint = "Run the command of each fault, then `planlog doctor` again.";
        let failure = (faults > 0).then(|| Error::new(Code::NotReady, message, hint));
        Self { checks, failure }
    }

    pub fn json(&self) -> Value {
        let report = json!({ "ok": self.failure.is_none(), "checks": self.checks });
        with_failure(report, self.failure.as_ref())
    }

    pub fn text(&self, screen: &mut Screen) {
        for Check { topic, subject, level, message, command } in &self.checks {
            let (style, level) = match level {
                Level::Ok => (GOOD, "ok"),
                Level::Warning => (WARN, "warning"),
                Level::Fault => (BAD, "fault"),
            };
            let topic = match topic {
                Topic::Path => "path",
                Topic::Host => "host",
                Topic::Guard => "guard",
                Topic::Plan => "plan",
            };
            let title = subject.as_ref().map_or(topic.into(), |name| format!("{topic} {name}"));
            screen.styled(style, format!("{level:<INDENT$}")).styled(BOLD, title);
            screen.line(format!(": {message}"));
            if let Some(command) = command {
                screen.text(" ".repeat(INDENT)).styled(COMMAND, command).end();
            }
        }
    }
}
