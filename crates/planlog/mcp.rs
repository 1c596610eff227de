//! The MCP server. Its tools take planlog's own command lines and run the command line's own
//! code, so the two cannot disagree, and every workflow is in reach of five small tools.

use std::path::PathBuf;

use clap::Parser;
use planlog_format::{Actor, Channel};
use planlog_ledger::{Error, Ledger, Result};
use planlog_workflow::Code;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::arguments::{Cli, Input};
use crate::commands::Door;
use crate::context::Context;
use crate::help;

/// Hosts warn at about 10,000 tokens.
const PAGE_BYTES: usize = 20_000;
const TOOLS: &str = include_str!("mcp_tools.json");
const INSTRUCTIONS: &str = "planlog keeps this repository's plans. Call `next`, do what it says, and send the command that \
    it gives to `write` (or the reply to `submit`). Write the plan's documents yourself, but never its generated files.";

#[derive(Clone)]
struct Server {
    root: PathBuf,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    plan: Option<String>,
    dir: Option<PathBuf>,
    command: String,
    #[serde(alias = "reply", deserialize_with = "as_text")]
    text: Option<String>,
    #[serde(deserialize_with = "as_text")]
    page: Option<String>,
    role: Option<String>,
    #[serde(deserialize_with = "as_text")]
    option: Option<String>,
    on: Option<String>,
    reason: Option<String>,
}

/// Hosts turn numbers and JSON into strings, and strings into them. Either way it is taken once.
fn as_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    })
}

pub fn serve(context: &Context) -> Result<()> {
    let failed = |error: &dyn std::fmt::Display| {
        Error::new(
            Code::Io,
            format!("the MCP session failed: {error}"),
            "Start the server from an MCP client.",
        )
    };
    let server = Server { root: context.ledger.checkout().into() };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(&error))?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|error| failed(&error)),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        }
    });
    runtime.shutdown_background();
    served
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        info.protocol_version = ProtocolVersion::V_2026_07_28;
        info.server_info = Implementation::new("planlog", env!("CARGO_PKG_VERSION"));
        info.instructions = Some(INSTRUCTIONS.into());
        info
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut tools: Vec<Value> = serde_json::from_str(TOOLS).expect("the tool list is JSON");
        for properties in tools.iter_mut().map(|tool| &mut tool["inputSchema"]["properties"]) {
            properties["plan"] = json!({ "type": "string", "description": "Needed only when several plans are open" });
            properties["dir"] = json!({ "type": "string", "description": "Your working directory, if you are in a git worktree" });
        }
        Ok(ListToolsResult::with_all_items(
            serde_json::from_value(tools.into()).expect("the tools are valid"),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        peer: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let door = match &*request.name {
            "next" | "read" => Door::Read,
            "write" | "submit" => Door::Write,
            "answer" => Door::Answer,
            other => {
                return Err(ErrorData::invalid_params(format!("there is no tool {other}"), None));
            }
        };
        let arguments = serde_json::from_value::<Arguments>(
            request.arguments.clone().unwrap_or_default().into(),
        );
        let arguments = match arguments {
            Ok(arguments) => arguments,
            Err(error) => {
                return Ok(result(Err(Error::new(
                    Code::Usage,
                    error.to_string(),
                    "Call it again with the tool's own arguments.",
                ))));
            }
        };
        let client = peer.client_info().map(|client| client.name).unwrap_or_default();
        let actor = format!("agent:{client}").parse().unwrap_or(Actor::Agent("mcp".into()));
        let call = Call {
            root: self.root.clone(),
            tool: request.name.to_string(),
            door,
            arguments,
            actor: Some(actor),
            expect: None,
        };
        let can_ask = peer
            .client_capabilities()
            .and_then(|client| client.elicitation)
            .is_some_and(|ask| ask.supports_form());
        if door == Door::Answer && can_ask {
            return ask(call, request, peer).await;
        }
        Ok(result(blocking(move || call.run()).await?))
    }
}

/// Puts the gate's question to the person, and records their answer as theirs.
async fn ask(
    mut call: Call,
    request: CallToolRequestParams,
    peer: RequestContext<RoleServer>,
) -> Result<CallToolResponse, ErrorData> {
    let asking = call.clone();
    let (question, head) = match blocking(move || asking.question()).await? {
        Ok(question) => question,
        Err(error) => return Ok(result(Err(error))),
    };
    let is_stateless =
        peer.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
    let answered = request.input_responses.and_then(|mut responses| responses.remove("gate"));
    let response = match answered {
        Some(response) => response,
        None if is_stateless => {
            let requests = InputRequests::from([(
                "gate".into(),
                InputRequest::Elicitation(ElicitRequest::new(question)),
            )]);
            return Ok(InputRequiredResult::new(Some(requests), Some(head)).into());
        }
        None => json!(peer.peer.create_elicitation(question).await.ok()),
    };
    if response["action"] != "accept" {
        let hint = "Ask them what they want to do; the gate stays open.";
        return Ok(result(Err(Error::new(Code::NotAllowed, "the person did not answer", hint))));
    }
    let field = |name: &str| response["content"][name].as_str().map(String::from);
    (call.arguments.option, call.arguments.reason) = (field("option"), field("reason"));
    // The answer is to the question as it was asked, so the plan must not have moved since.
    (call.actor, call.expect) = (None, Some(request.request_state.unwrap_or(head)));
    Ok(result(blocking(move || call.run()).await?))
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, ErrorData> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

/// Only text is sent, because that is the one form that every host shows, errors included.
fn result(outcome: Result<String>) -> CallToolResponse {
    match outcome {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
        Err(Error(refusal)) => {
            let text =
                format!("error ({}): {}\nhint: {}", refusal.code, refusal.message, refusal.hint);
            CallToolResult::error(vec![ContentBlock::text(text)]).into()
        }
    }
}

#[derive(Clone)]
struct Call {
    root: PathBuf,
    tool: String,
    door: Door,
    arguments: Arguments,
    /// Absent when the person themselves has answered.
    actor: Option<Actor>,
    expect: Option<String>,
}

impl Call {
    fn run(&self) -> Result<String> {
        let words = self.words()?;
        let Cli { global, command } = match Cli::read(&words) {
            Ok(cli) => cli,
            Err(_) => {
                let error = help::with_groups()
                    .try_get_matches_from(&words)
                    .expect_err("it did not parse before");
                return if error.use_stderr() {
                    Err(help::usage_error(&error))
                } else {
                    Ok(error.to_string())
                };
            }
        };
        let hint = match command.door() {
            _ if global.directory.is_some()
                || global.actor.as_ref().is_some_and(|actor| {
                    self.door != Door::Read && !actor.starts_with("agent:")
                }) =>
            {
                Some("Leave out `-C`, for which there is `dir`, and name no person in `--actor`.")
            }
            door if door == self.door || (door, self.door) == (Door::Read, Door::Write) => None,
            Door::Answer => Some("Use the `answer` tool."),
            Door::TerminalOnly => Some("Run it in a shell."),
            _ => Some("Use the `write` tool."),
        };
        if let Some(hint) = hint {
            return Err(Error::new(
                Code::NotAllowed,
                format!("the `{}` tool does not take that command", self.tool),
                hint,
            ));
        }
        let mut context = self.context(&global)?;
        let outcome = command.run(&mut context);
        let text = context
            .ledger
            .take_notices()
            .into_iter()
            .fold(context.screen.plain(), |text, notice| text + &notice + "\n");
        let text = self.page(&text)?;
        outcome.map(|()| text.clone()).map_err(|Error(refusal)| {
            Error::new(
                refusal.code,
                format!("{}\n{text}", refusal.message).trim_end(),
                refusal.hint,
            )
        })
    }

    fn words(&self) -> Result<Vec<String>> {
        let Arguments { command, role, option, on, reason, .. } = &self.arguments;
        let flag =
            |name, value: &Option<String>| value.as_ref().map(|value| format!("--{name}={value}"));
        let words = match self.tool.as_str() {
            "next" => vec![Some("next".into())],
            "submit" => vec![Some("submit".into()), Some("-".into()), flag("role", role)],
            "answer" => vec![
                Some("answer".into()),
                flag("reason", reason),
                flag("on", on),
                Some("--".into()),
                option.clone(),
            ],
            _ => {
                let unbalanced = || {
                    Error::new(
                        Code::Usage,
                        "the command's quotes are not balanced",
                        "Give long text as `text`, with `-` in its place.",
                    )
                };
                return command_line(command).ok_or_else(unbalanced);
            }
        };
        Ok(["planlog".into()].into_iter().chain(words.into_iter().flatten()).collect())
    }

    fn context(&self, global: &crate::arguments::Global) -> Result<Context> {
        let directory = self.root.join(self.arguments.dir.as_deref().unwrap_or(&self.root));
        let mut context = Context::new(global, &directory)?;
        // A server that was started outside any repository serves whichever one is named.
        let own = Ledger::at(&self.root)?;
        if own.store_folder() != context.ledger.store_folder()
            && (own.has_plans() || self.root.join(".git").exists())
        {
            let message =
                format!("{} is not a worktree of this server's repository", directory.display());
            return Err(Error::new(
                Code::NotAllowed,
                message,
                "Leave `dir` out, or start a server in that repository.",
            ));
        }
        if let Some(plan) = self.arguments.plan.as_ref().filter(|_| global.plan.is_none()) {
            context.plan = Some(plan.parse()?);
        }
        let given = Some(self.arguments.text.clone().unwrap_or_default());
        context.input =
            Input { directory, given, confined_to: Some(context.ledger.checkout().into()) };
        context.writer.channel = Channel::Mcp;
        context.writer.expect = self.expect.clone().or(context.writer.expect);
        context.writer.actor = match &self.actor {
            Some(agent) => Some(agent.clone()).filter(|_| global.actor.is_none()),
            None => Some(context.ledger.person()?),
        };
        Ok(context)
    }

    /// The open gate as a form, and the head at which it was asked.
    fn question(&self) -> Result<(ElicitRequestParams, String)> {
        let mut standing =
            self.context(&Cli::parse_from(["planlog", "status"]).global)?.standing()?;
        let (gates, on) = (&mut standing.summary.position.gates, self.arguments.on.as_deref());
        gates.retain(|open| {
            on.is_none_or(|on| {
                open.gate.subject.as_ref().is_some_and(|s| s.eq_ignore_ascii_case(on))
            })
        });
        let Some(open) = standing.summary.position.gates.first() else {
            return Err(Error::new(Code::NotFound, "no such gate is open", "Call `next`."));
        };
        let mut message = crate::screen::Screen::default();
        crate::views::status::headline(&mut message, &standing);
        crate::views::status::obstacles(&mut message, &standing);
        self.arguments
            .option
            .iter()
            .for_each(|option| message.blank().line(format!("The agent suggests: {option}")));
        let reason = json!({ "type": "string", "title": "Reason", "default": self.arguments.reason.as_deref().unwrap_or_default() });
        let properties = json!({ "option": { "type": "string", "title": "Answer", "enum": open.gate.options }, "reason": reason });
        let schema = serde_json::from_value(
            json!({ "type": "object", "properties": properties, "required": ["option"] }),
        );
        let form = ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: message.plain(),
            requested_schema: schema.expect("the form is valid"),
        };
        Ok((form, standing.summary.position.head.to_string()))
    }

    /// One page of a reply. A write is never run again for its next page.
    fn page(&self, text: &str) -> Result<String> {
        let (mut pages, mut rest) = (Vec::new(), text);
        while rest.len() > PAGE_BYTES {
            let most = &rest[..rest.floor_char_boundary(PAGE_BYTES)];
            let (page, after) = rest.split_at(
                most.rfind('\n')
                    .filter(|end| *end > PAGE_BYTES / 2)
                    .map_or(most.len(), |end| end + 1),
            );
            pages.push(page);
            rest = after;
        }
        pages.push(rest);
        let (wanted, total) = (
            self.arguments.page.as_deref().filter(|_| self.door == Door::Read).unwrap_or("1"),
            pages.len(),
        );
        let Some(number) =
            wanted.parse::<usize>().ok().filter(|number| (1..=total).contains(number))
        else {
            return Err(Error::new(
                Code::NotFound,
                format!("there is no page {wanted}"),
                format!("The pages are 1 to {total}."),
            ));
        };
        let page = pages[number - 1];
        Ok(match self.door {
            _ if number == total => page.into(),
            Door::Read => format!(
                "{page}\n[Page {number} of {total}. Call again with page {} for more.]",
                number + 1
            ),
            _ => format!(
                "{page}\n[It was recorded. The rest of this reply is left out; `read` shows it.]"
            ),
        })
    }
}

/// A tool's command line as the program's arguments. Unlike in a shell, `#` starts no comment.
pub fn command_line(line: &str) -> Option<Vec<String>> {
    let words = shlex::split(&line.replace('#', "\0"))?.into_iter();
    let words = words.skip_while(|word| word == "planlog").map(|word| word.replace('\0', "#"));
    Some(["planlog".into()].into_iter().chain(words).collect())
}
