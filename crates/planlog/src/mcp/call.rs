//! Runs one call of a tool. Nothing here knows the protocol.

use std::path::PathBuf;

use planlog_ledger::format::{Actor, Channel, EventId};
use planlog_ledger::workflow::{Code, list};
use planlog_ledger::{Error, Ledger, Result};

use super::arguments::Arguments;
use super::pages;
use super::tools::Tool;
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
    /// The head at which the plan must still be.
    pub expect: Option<String>,
}

/// An open gate, as it is put to the person.
pub struct Question {
    pub message: String,
    pub options: Vec<String>,
    /// The reason that the agent suggests.
    pub reason: String,
    /// The plan's head when the question was asked.
    pub head: EventId,
}

impl Call {
    /// Runs the command that the call stands for, and returns a page of what the command printed.
    pub fn run(&self) -> Result<String> {
        let words = self.tool.words(&self.arguments)?;
        let Ok(Cli { global, command }) = Cli::read(&words) else { return help::as_text(&words) };
        self.check_allowed(&global, &command)?;
        let mut context = self.context(&global)?;
        // `Context::writer` catches a `-` that the command takes literally.
        if !words.iter().any(|word| word == "-" || word.ends_with("=-")) {
            context.input.require_text_read()?;
        }
        let outcome = command.run(&mut context);
        let mut text = context.screen.plain();
        for notice in &context.ledger.take_notices() {
            text += &format!("{}\n", notice_line(notice));
        }
        let ignored = &self.arguments.ignored;
        if !ignored.is_empty() {
            text += &format!("These arguments were ignored: {}.\n", list(ignored));
        }
        let page = if self.tool.mcp_access() == McpAccess::Read {
            pages::of_read(&text, self.arguments.page.as_deref().unwrap_or("1"))?
        } else {
            pages::of_write(&text)
        };
        let Err(error) = outcome else { return Ok(page) };
        let refusal = explain(&error);
        let message = format!("{}\n{page}", refusal.message);
        Err(Error::new(refusal.code, message.trim_end(), refusal.hint))
    }

    /// Refuses a command that this tool does not offer.
    fn check_allowed(&self, global: &Global, command: &Command) -> Result<()> {
        let refuse = |what: &str, hint: &str| {
            let message = format!("the `{}` tool does not take {what}", self.tool);
            Err(Error::new(Code::NotAllowed, message, hint))
        };
        let granted = self.tool.mcp_access();
        if global.directory.is_some() {
            return refuse("`-C`", "Leave it out, and give the directory as `dir`.");
        }
        let names_person = global.actor.as_ref().is_some_and(|actor| !actor.starts_with("agent:"));
        // To a read, `--actor` is only a filter.
        if names_person && granted != McpAccess::Read {
            return refuse("a person in `--actor`", "Leave it out, or give `agent:NAME`.");
        }
        match command.mcp_access() {
            needed if needed == granted => Ok(()),
            McpAccess::Read if granted == McpAccess::Write => Ok(()),
            McpAccess::Read | McpAccess::Write => refuse("that command", "Use the `write` tool."),
            McpAccess::Answer => refuse("that command", "Use the `answer` tool."),
            McpAccess::TerminalOnly => refuse("that command", "Run it in a shell."),
            McpAccess::TerminalFor(part) => {
                refuse(part, "Run it in a shell, or call again without that.")
            }
        }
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
        if global.plan.is_none()
            && let Some(plan) = &self.arguments.plan
        {
            context.plan = Some(plan.parse()?);
        }
        context.input = Input {
            directory,
            // The real standard input carries the protocol, so a command must never read it.
            stdin_text: Some(self.arguments.text.clone().unwrap_or_default()),
            confined_to: Some(context.ledger.checkout().into()),
            ..Input::default()
        };
        context.base_writer.channel = Channel::Mcp;
        if let Some(head) = &self.expect {
            context.base_writer.expect = Some(head.clone());
        }
        // The call itself says who speaks: the client's agent, or the person at the host's prompt.
        context.base_writer.detected_agent = None;
        context.base_writer.actor = match &self.actor {
            // An agent that names itself in `--actor` is taken at its word.
            Some(_) if global.actor.is_some() => None,
            Some(agent) => Some(agent.clone()),
            None => Some(context.ledger.person()?),
        };
        Ok(context)
    }

    /// The question of the gate that a call of `answer` is about.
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
