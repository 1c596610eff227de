//! Asks the person at a gate, through the host's own prompt.

use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientResult, ElicitRequest, ElicitRequestParams,
    InputRequest, InputRequests, InputRequiredResult, ProtocolVersion,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{ErrorData, RoleServer};
use serde_json::{Value, json};

use super::call::{Call, Question};
use super::{blocking, run, tool_response};

/// Puts the gate's question to the person, and records their answer as theirs.
pub async fn ask(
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
        None => elicit(form, &peer).await.unwrap_or_default(),
    };
    if let Err(error) = require_answer(&response) {
        return Ok(tool_response(Err(error)));
    }
    let field = |name: &str| {
        response["content"][name].as_str().filter(|text| !text.is_empty()).map(String::from)
    };
    call.arguments.option = field("option");
    call.arguments.reason = field("reason");
    call.actor = None;
    // The answer is to the question as it was asked, so the plan must not have moved since.
    call.expect = Some(request.request_state.unwrap_or(head));
    run(call, &peer).await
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

/// Shows the form, and waits for the response. There is none if the host fails, or cancels the call.
async fn elicit(form: ElicitRequestParams, peer: &RequestContext<RoleServer>) -> Option<Value> {
    let request = ElicitRequest::new(form).into();
    let options = PeerRequestOptions::no_options();
    let mut asked = peer.peer.send_cancellable_request(request, options).await.ok()?;
    tokio::select! {
        biased;
        () = peer.ct.cancelled() => {
            // This takes the form off the person's screen.
            let _ = asked.cancel(None).await;
            None
        }
        response = &mut asked.rx => match response {
            Ok(Ok(ClientResult::ElicitResult(result))) => Some(json!(result)),
            _ => None,
        },
    }
}

/// Refuses a response that is no answer. A host with nobody at it, or whose settings forbid
/// prompts, declines by itself, and that looks just like a person's refusal.
fn require_answer(response: &Value) -> Result<()> {
    let message = match response["action"].as_str() {
        Some("accept") => return Ok(()),
        Some("decline") => "the question was declined, by the person or by the host on its own",
        Some("cancel") => "the question was dismissed, by the person or by the host on its own",
        _ => "the host could not put the question to the person",
    };
    let hint = "The gate stays open. Tell the person what it asks; if they saw no prompt, they can \
                run `planlog answer` in a terminal.";
    Err(Error::new(Code::NotAllowed, message, hint))
}
