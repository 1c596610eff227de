//! The MCP server. Its tools take planlog's own command lines and run the command line's own
//! code, so the two cannot disagree, and every workflow is in reach of five small tools.

mod call;
mod pages;
mod tools;

use std::path::PathBuf;

use planlog_ledger::format::Actor;
use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Result};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use self::call::{Call, Question};
use self::tools::Tool;
use crate::context::Context;
use crate::hints::explain;

pub use tools::command_line;

const INSTRUCTIONS: &str = "planlog keeps this repository's plans. Call `next`, do what it says, \
    and send the command that it gives to `write` (or the reply to `submit`). \
    Write the plan's documents yourself, but never its generated files.";

#[derive(Clone)]
struct Server {
    root: PathBuf,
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
        let tools = serde_json::from_value(tools::list()).expect("the tools are valid");
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        peer: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let name = &*request.name;
        let tool = serde_json::from_value(name.into())
            .map_err(|_| ErrorData::invalid_params(format!("there is no tool {name}"), None))?;
        let arguments = request.arguments.clone().unwrap_or_default();
        let arguments = match serde_json::from_value(arguments.into()) {
            Ok(arguments) => arguments,
            Err(error) => {
                let hint = "Call it again with the tool's own arguments.";
                return Ok(result(Err(Error::new(Code::Usage, error.to_string(), hint))));
            }
        };
        let client = peer.client_info().map(|client| client.name).unwrap_or_default();
        let actor = format!("agent:{client}").parse().unwrap_or(Actor::Agent("mcp".into()));
        let call =
            Call { root: self.root.clone(), tool, arguments, actor: Some(actor), expect: None };
        let can_ask = peer
            .client_capabilities()
            .and_then(|client| client.elicitation)
            .is_some_and(|ask| ask.supports_form());
        if tool == Tool::Answer && can_ask {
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
        Ok(question) => (form(&question), question.head.to_string()),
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

fn form(Question { message, options, reason, .. }: &Question) -> ElicitRequestParams {
    let schema = json!({
        "type": "object",
        "properties": {
            "option": { "type": "string", "title": "Answer", "enum": options },
            "reason": { "type": "string", "title": "Reason", "default": reason },
        },
        "required": ["option"],
    });
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: message.clone(),
        requested_schema: serde_json::from_value(schema).expect("the form is valid"),
    }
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
        Err(error) => {
            let refusal = explain(&error);
            let text =
                format!("error ({}): {}\nhint: {}", refusal.code, refusal.message, refusal.hint);
            CallToolResult::error(vec![ContentBlock::text(text)]).into()
        }
    }
}
