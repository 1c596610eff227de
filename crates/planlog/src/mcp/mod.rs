//! The MCP server. Its tools take planlog's own command lines and run the command line's own
//! code, so the two cannot disagree, and every workflow is in reach of five small tools.

mod call;
mod pages;
mod tools;

use std::path::PathBuf;

use planlog_ledger::format::Actor;
use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ElicitRequest,
    ElicitRequestParams, Implementation, InputRequest, InputRequests, InputRequiredResult,
    ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
    ServerRequest,
};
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

/// Serves on standard input and output until the client closes the connection.
pub fn serve(context: &Context) -> Result<()> {
    let server = Server { root: context.ledger.checkout().into() };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(session_failed)?;
    let result = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(session_failed),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(session_failed(error)),
        }
    });
    runtime.shutdown_background();
    result
}

fn session_failed(error: impl std::fmt::Display) -> Error {
    let message = format!("the MCP session failed: {error}");
    Error::new(Code::Io, message, "Start the server from an MCP client.")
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
                return Ok(tool_response(Err(Error::new(Code::Usage, error.to_string(), hint))));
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
        Ok(tool_response(blocking(move || call.run()).await?))
    }
}

/// Puts the gate's question to the person, and records their answer as theirs.
async fn ask(
    mut call: Call,
    request: CallToolRequestParams,
    peer: RequestContext<RoleServer>,
) -> Result<CallToolResponse, ErrorData> {
    let asking = call.clone();
    let question = match blocking(move || asking.question()).await? {
        Ok(question) => question,
        Err(error) => return Ok(tool_response(Err(error))),
    };
    let form = form_for(&question);
    let head = question.head.to_string();
    // A stateless client gets the form as this call's result, and calls again with the response.
    let is_stateless =
        peer.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
    let answered = request.input_responses.and_then(|mut responses| responses.remove("gate"));
    let response = match answered {
        Some(response) => response,
        None if is_stateless => {
            let elicitation = InputRequest::Elicitation(ElicitRequest::new(form));
            let requests = InputRequests::from([("gate".into(), elicitation)]);
            return Ok(InputRequiredResult::new(Some(requests), Some(head)).into());
        }
        None => {
            let request = ServerRequest::ElicitRequest(ElicitRequest::new(form));
            json!(peer.peer.send_request(request).await.ok())
        }
    };
    if response["action"] != "accept" {
        let hint = "Ask them what they want to do; the gate stays open.";
        let error = Error::new(Code::NotAllowed, "the person did not answer", hint);
        return Ok(tool_response(Err(error)));
    }
    let field = |name: &str| response["content"][name].as_str().map(String::from);
    call.arguments.option = field("option");
    call.arguments.reason = field("reason");
    call.actor = None;
    // The answer is to the question as it was asked, so the plan must not have moved since.
    call.expect = Some(request.request_state.unwrap_or(head));
    Ok(tool_response(blocking(move || call.run()).await?))
}

fn form_for(Question { message, options, reason, .. }: &Question) -> ElicitRequestParams {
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

/// Runs `work` on another thread, so that the server can go on answering meanwhile.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, ErrorData> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

/// Only text is sent, because that is the one form that every host shows, errors included.
fn tool_response(outcome: Result<String>) -> CallToolResponse {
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
