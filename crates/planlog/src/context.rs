//! Flags and environment, resolved once, and the two ways in which a command answers.

use std::path::Path;
use std::time::Duration;

use planlog_ledger::format::Channel;
use planlog_ledger::workflow::{Code, Command};
use planlog_ledger::{
    Error, Ledger, Outcome, PlanName, PlanStatus, Request, Result, Target, Writer, variable,
};
use serde::Serialize;

use crate::arguments::{At, Global, Input};
use crate::screen::Screen;
use crate::views;

pub struct Context {
    pub ledger: Ledger,
    pub plan: Option<PlanName>,
    /// `--actor` as it was given. To `log` it is a filter.
    pub actor_flag: Option<String>,
    pub writer: Writer,
    pub input: Input,
    pub json: bool,
    pub screen: Screen,
    /// The exit status of a failure, for a command that stands in for a script.
    pub script_status: Option<u8>,
}

impl Context {
    /// A context for a command that was given in `directory`.
    pub fn new(global: &Global, directory: &Path) -> Result<Self> {
        let plan = global.plan.clone().or_else(|| variable("PLANLOG_PLAN"));
        let mut ledger = Ledger::at(directory)?;
        if let Some(text) = variable("PLANLOG_LOCK_WAIT") {
            let wait =
                text.parse().ok().and_then(|seconds| Duration::try_from_secs_f32(seconds).ok());
            let wait = wait.ok_or_else(|| {
                Error::new(
                    Code::Usage,
                    "PLANLOG_LOCK_WAIT is not a number of seconds",
                    "Correct or unset it.",
                )
            })?;
            ledger.set_lock_wait(wait);
        }
        let writer = Writer {
            expect: global.expect.clone(),
            key: global.key.clone(),
            not_a_secret: global.not_a_secret,
            shares_ignored: global.share_ignored,
            ..Writer::new(Channel::Terminal)
        };
        let plan = plan.map(|name| name.parse()).transpose()?;
        Ok(Self {
            ledger,
            plan,
            actor_flag: global.actor.clone(),
            writer,
            input: Input { directory: directory.into(), ..Input::default() },
            json: global.json,
            screen: Screen::default(),
            script_status: None,
        })
    }

    pub fn writer(&self) -> Result<Writer> {
        let actor = self.actor_flag.clone().or_else(|| variable("PLANLOG_ACTOR"));
        let actor = actor.map(|actor| actor.parse()).transpose().map_err(|error| {
            Error::new(Code::Usage, format!("{error}"), "Correct `--actor` or PLANLOG_ACTOR.")
        })?;
        let (actor, quoted_files) =
            (self.writer.actor.clone().or(actor), self.input.files.borrow().clone());
        Ok(Writer { actor, quoted_files, ..self.writer.clone() })
    }

    pub fn target(&self, at: At) -> Target {
        Target { plan: self.plan.clone(), at: at.at }
    }

    pub fn status(&self) -> Result<PlanStatus> {
        self.ledger.status(&Target::now(self.plan.clone()))
    }

    /// Answers in JSON or in text, whichever was asked for.
    pub fn show<T: Serialize>(
        &mut self,
        json: impl FnOnce() -> T,
        text: impl FnOnce(&mut Screen, &Ledger),
    ) -> Result<()> {
        if self.json {
            self.screen.json(&json());
        } else {
            text(&mut self.screen, &self.ledger);
        }
        Ok(())
    }

    pub fn write(&mut self, command: Command) -> Result<()> {
        self.request(&Request::Command(command))
    }

    pub fn request(&mut self, request: &Request) -> Result<()> {
        let outcome = self.record(request)?;
        let reported = self.report(&outcome);
        // The process is about to end, and freeing a long plan would take a tenth of its time.
        if self.writer.channel == Channel::Terminal {
            std::mem::forget(outcome);
        }
        reported
    }

    /// Writes, and leaves the answer to the caller.
    pub fn record(&self, request: &Request) -> Result<Outcome> {
        let outcome = self.ledger.write(self.plan.as_ref(), &self.writer()?, request)?;
        outcome.require_files()?;
        Ok(outcome)
    }

    /// Shows what a write did. One that left a file unwritten fails, with the code `stored`.
    pub fn report(&mut self, outcome: &Outcome) -> Result<()> {
        outcome.require_files()?;
        self.show(
            || views::outcome::json(outcome),
            |screen, ledger| views::outcome::text(screen, ledger, outcome),
        )
    }
}
