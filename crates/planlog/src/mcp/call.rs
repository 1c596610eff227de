//! Runs one call of a tool. Nothing here knows the protocol.

use std::path::PathBuf;

use planlog_ledger::format::{Actor, Channel, EventId};
use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Ledger, Result};

use super::pages;
use super::tools::{Arguments, Tool};
use crate::arguments::{Cli, Global, Input};
use crate::commands::{Command, McpAccess};
use crate::context::Context;
use crate::hints::{explain, notice_line};
use crate::screen::Screen;
use crate::{help, views};

#[derive(Clone)]
pub struct Call {
    /// The checkout in which the server was started.
    pub root: PathBuf,
    pub tool: Tool,
    pub arguments: Arguments,
    /// Absent when the person themselves has answered.
    pub actor: Option<Actor>,
    pub expect: Option<String>,
}

/// An open gate, as it is put to the person.
pub struct Question {
    pub message: String,
    pub options: Vec<String>,
    /// The reason that the agent suggests.
    pub reason: String,
    /// Where the plan stood when it was asked.
    pub head: EventId,
}

impl Call {
    pub fn run(&self) -> Result<String> {
        let words = self.tool.words(&self.arguments)?;
        let Ok(Cli { global, command }) = Cli::read(&words) else { return help::as_text(&words) };
        self.admit(&global, &command)?;
        let mut context = self.context(&global)?;
        let outcome = command.run(&mut context);
        let notices = context.ledger.take_notices();
        let text = notices
            .iter()
            .fold(context.screen.plain(), |text, notice| text + &notice_line(notice) + "\n");
        let page = match self.tool.mcp_access() {
            McpAccess::Read => {
                pages::of_read(&text, self.arguments.page.as_deref().unwrap_or("1"))?
            }
            _ => pages::of_write(&text),
        };
        let Err(error) = outcome else { return Ok(page) };
        let refusal = explain(&error);
        let message = format!("{}\n{page}", refusal.message);
        Err(Error::new(refusal.code, message.trim_end(), refusal.hint))
    }

    /// Refuses a command that this tool does not offer.
    fn admit(&self, global: &Global, command: &Command) -> Result<()> {
        let own = self.tool.mcp_access();
        let names_person = global.actor.as_ref().is_some_and(|actor| !actor.starts_with("agent:"));
        let hint = match command.mcp_access() {
            // To a read, `--actor` is only a filter.
            _ if global.directory.is_some() || (names_person && own != McpAccess::Read) => {
                "Leave out `-C`, for which there is `dir`, and name no person in `--actor`."
            }
            access if access == own || (access, own) == (McpAccess::Read, McpAccess::Write) => {
                return Ok(());
            }
            McpAccess::Answer => "Use the `answer` tool.",
            McpAccess::TerminalOnly => "Run it in a shell.",
            McpAccess::Read | McpAccess::Write => "Use the `write` tool.",
        };
        let message = format!("the `{}` tool does not take that command", self.tool);
        Err(Error::new(Code::NotAllowed, message, hint))
    }

    fn context(&self, global: &Global) -> Result<Context> {
        let directory = self.root.join(self.arguments.dir.as_deref().unwrap_or(&self.root));
        let mut context = Context::new(global, &directory)?;
        // A server that was started outside any repository serves whichever one is named.
        let own = Ledger::at(&self.root)?;
        if own.store_folder() != context.ledger.store_folder()
            && (own.has_plans() || self.root.join(".git").exists())
        {
            let message =
                format!("{} is not a worktree of this server's repository", directory.display());
            let hint = "Leave `dir` out, or start a server in that repository.";
            return Err(Error::new(Code::NotAllowed, message, hint));
        }
        if let Some(plan) = self.arguments.plan.as_ref().filter(|_| global.plan.is_none()) {
            context.plan = Some(plan.parse()?);
        }
        let given = Some(self.arguments.text.clone().unwrap_or_default());
        context.input = Input {
            directory,
            given,
            confined_to: Some(context.ledger.checkout().into()),
            ..Input::default()
        };
        context.writer.channel = Channel::Mcp;
        context.writer.expect = self.expect.clone().or(context.writer.expect);
        context.writer.actor = match &self.actor {
            Some(agent) => Some(agent.clone()).filter(|_| global.actor.is_none()),
            None => Some(context.ledger.person()?),
        };
        Ok(context)
    }

    pub fn question(&self) -> Result<Question> {
        let Arguments { option, on, reason, .. } = &self.arguments;
        let mut status = self.context(&Global::default())?.status()?;
        if let Some(on) = on {
            let is_meant = |subject: &String| subject.eq_ignore_ascii_case(on);
            let gates = &mut status.summary.position.gates;
            gates.retain(|open| open.gate.subject.as_ref().is_some_and(is_meant));
        }
        let position = &status.summary.position;
        let Some(open) = position.gates.first() else {
            return Err(Error::new(Code::NotFound, "no such gate is open", "Call `next`."));
        };
        let mut message = Screen::default();
        views::status::headline(&mut message, &status);
        views::status::obstacles(&mut message, &status);
        if let Some(option) = option {
            message.blank().line(format!("The agent suggests: {option}"));
        }
        Ok(Question {
            message: message.plain(),
            options: open.gate.options.iter().map(ToString::to_string).collect(),
            reason: reason.clone().unwrap_or_default(),
            head: position.head_token(),
        })
    }
}
