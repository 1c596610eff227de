//! What every command works with: the resolved flags and environment, the ledger, and the output.

use std::path::Path;
use std::time::Duration;

use planlog_ledger::format::Channel;
use planlog_ledger::workflow::{Code, Command};
use planlog_ledger::{
    Error, Ledger, Outcome, PlanName, PlanStatus, Request, Result, Target, Writer, variable,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::arguments::{At, Global, Input};
use crate::screen::Screen;
use crate::views;
use crate::views::next::Guidance;

/// One command's surroundings, whether it came from a terminal or from an MCP call.
pub struct Context {
    pub ledger: Ledger,
    /// The plan that was named. If absent, the ledger chooses the open plan.
    pub plan: Option<PlanName>,
    /// `--actor` as it was given. To `log` it is a filter.
    pub actor_flag: Option<String>,
    /// What is known of the writer before the command runs. [`Self::writer`] adds the rest.
    pub base_writer: Writer,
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
            ledger.set_lock_wait(parse_lock_wait(&text)?);
        }
        let base_writer = Writer {
            expect: global.expect.clone(),
            key: global.key.clone(),
            not_a_secret: global.not_a_secret,
            shares_ignored: global.share_ignored,
            ..Writer::new(Channel::Terminal)
        };
        let plan = plan.map(|name| ledger.present_name(name.parse()?)).transpose()?;
        Ok(Self {
            ledger,
            plan,
            actor_flag: global.actor.clone(),
            base_writer,
            input: Input { directory: directory.into(), ..Input::default() },
            json: global.json,
            screen: Screen::default(),
            script_status: None,
        })
    }

    /// Who is writing, and which files the command has read so far. The actor is parsed only now,
    /// because `log` takes `--actor` as a filter that need not be a whole actor.
    ///
    /// A command must read its texts before it calls this.
    pub fn writer(&self) -> Result<Writer> {
        self.input.require_text_read()?;
        let named = self.actor_flag.clone().or_else(|| variable("PLANLOG_ACTOR"));
        let named = named.map(|actor| actor.parse()).transpose().map_err(|error| {
            Error::new(Code::Usage, format!("{error}"), "Correct `--actor` or PLANLOG_ACTOR.")
        })?;
        Ok(Writer {
            actor: self.base_writer.actor.clone().or(named),
            quoted_files: self.input.files.borrow().clone(),
            ..self.base_writer.clone()
        })
    }

    /// The command's plan, at the moment that `--at` names.
    pub fn target(&self, at: At) -> Target {
        Target { plan: self.plan.clone(), at: at.at }
    }

    /// Where the command's plan stands now.
    pub fn status(&self) -> Result<PlanStatus> {
        self.ledger.status(&Target::now(self.plan.clone()))
    }

    /// Answers in JSON or in text, whichever was asked for.
    pub fn show<T: Serialize>(
        &mut self,
        json: impl FnOnce() -> T,
        text: impl FnOnce(&mut Screen, &Ledger),
    ) {
        if self.json {
            self.screen.json(&json());
        } else {
            text(&mut self.screen, &self.ledger);
        }
    }

    /// Carries a workflow's command out, and shows what it did.
    pub fn write(&mut self, command: Command) -> Result<()> {
        self.write_request(&Request::Command(command))
    }

    /// Carries a request out, and shows what it did.
    pub fn write_request(&mut self, request: &Request) -> Result<()> {
        let outcome = self.write_without_showing(request)?;
        let shown = self.show_outcome(&outcome);
        // The process is about to end, and freeing a long plan would take a tenth of its time.
        if self.base_writer.channel == Channel::Terminal {
            std::mem::forget(outcome);
        }
        shown
    }

    /// Carries a request out, for a caller that shows the outcome in its own way.
    pub fn write_without_showing(&self, request: &Request) -> Result<Outcome> {
        let outcome = self.ledger.write(self.plan.as_ref(), &self.writer()?, request)?;
        outcome.require_files()?;
        Ok(outcome)
    }

    /// Shows what a write did. If the write left a file unwritten, this fails with the code `stored`.
    pub fn show_outcome(&mut self, outcome: &Outcome) -> Result<()> {
        outcome.require_files()?;
        self.show_with_next(
            outcome,
            || json!({}),
            |screen, ledger| {
                views::outcome::text(screen, ledger, outcome);
            },
        );
        Ok(())
    }

    /// Shows the `text` of a write, or its JSON with `more` keys, and then what comes next: the whole
    /// step if the write has changed it, and otherwise one line.
    pub fn show_with_next(
        &mut self,
        outcome: &Outcome,
        more: impl FnOnce() -> Value,
        text: impl FnOnce(&mut Screen, &Ledger),
    ) {
        if !self.json {
            text(&mut self.screen, &self.ledger);
        }
        // The write is stored, so it does not fail for lack of guidance.
        let next = self.what_comes_next(outcome).unwrap_or_else(|error| {
            self.ledger.warn(&error);
            Value::Null
        });
        if self.json {
            let json = views::merged(views::outcome::json(outcome), json!({ "next": next }));
            self.screen.json(&views::merged(json, more()));
        }
    }

    /// Prints what comes after a write, or with `--json` returns it.
    fn what_comes_next(&mut self, outcome: &Outcome) -> Result<Value> {
        let status = &outcome.status;
        let is_silent = self.json || views::outcome::is_aside(outcome);
        if !outcome.changes_what_is_due && is_silent {
            return Ok(Value::Null);
        }
        let guidance = Guidance::of(&self.ledger, status, &self.writer()?)?;
        if self.json {
            return Ok(guidance.whole()?.json());
        }
        let screen = self.screen.blank();
        if outcome.changes_what_is_due {
            guidance.whole()?.text(screen, outcome.enters_execution());
        } else {
            views::status::headline(screen, status);
            views::status::obstacles(screen, status);
            guidance.line(screen);
        }
        Ok(Value::Null)
    }
}

fn parse_lock_wait(text: &str) -> Result<Duration> {
    if let Ok(seconds) = text.parse()
        && let Ok(wait) = Duration::try_from_secs_f32(seconds)
    {
        return Ok(wait);
    }
    let message = "PLANLOG_LOCK_WAIT is not a number of seconds";
    Err(Error::new(Code::Usage, message, "Correct or unset it."))
}
