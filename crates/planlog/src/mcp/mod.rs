//! The MCP server. Its tools take planlog's own command lines and run the command line's own
//! code, so the two cannot disagree, and every workflow is in reach of five small tools.

mod arguments;
mod call;
mod gate;
mod lines;
mod pages;
mod tools;

use std::path::PathBuf;

use planlog_ledger::format::Actor;
use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::arguments::Arguments;
use self::call::Call;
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
        match server.serve((lines::from_stdin(), tokio::io::stdout())).await {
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
        let tools = serde_json::from_value(tools::list().into()).expect("the tools are valid");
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
        let arguments = match Arguments::read(tool, arguments) {
            Ok(arguments) => arguments,
            Err(error) => return Ok(tool_response(Err(error))),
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
            return gate::ask(call, request, peer).await;
        }
        run(call, &peer).await
    }
}

/// Runs a call, unless the client has cancelled it. A command that has begun runs to its end, since
/// it is one transaction.
async fn run(call: Call, peer: &RequestContext<RoleServer>) -> Result<CallToolResponse, ErrorData> {
    let token = peer.ct.clone();
    let work = move || if token.is_cancelled() { Err(cancelled()) } else { call.run() };
    Ok(tool_response(blocking(work).await?))
}

fn cancelled() -> Error {
    Error::new(Code::NotAllowed, "the call was cancelled", "Nothing was recorded.")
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
