//! What the hook has to say, and the form in which each host takes it.

use serde_json::{Value, json};

use super::payload::{Event, Payload};
use crate::views::merged;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Host {
    Claude,
    Codex,
    Copilot,
    Cursor,
    Gemini,
}

pub enum Reply {
    /// Adds this text to what the agent knows.
    Context(String),
    /// Shows the person one text, and perhaps adds another to what the agent knows.
    News { person: String, agent: Option<String> },
    /// Stops the tool call, for this reason.
    Deny(String),
    /// Lets the person decide whether the tool call goes ahead.
    Ask(String),
    /// Lets one tool call go ahead that Claude Code would have asked the person about.
    Grant,
}

impl Host {
    /// The host that sent an event to this host's hook. Cursor and Copilot run Claude Code's too.
    pub fn or_sender_of(self, payload: &Payload) -> Self {
        if self != Self::Claude {
            self
        } else if payload.has("cursor_version") {
            Self::Cursor
        } else if payload.has("timestamp") && !payload.has("permission_mode") {
            Self::Copilot
        } else {
            self
        }
    }

    /// What events call the host's agent.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
        }
    }

    /// The event at which the host takes context about an edit.
    pub fn event_for_reminders(self) -> Event {
        match self {
            Self::Claude | Self::Codex => Event::BeforeTool,
            Self::Copilot | Self::Cursor | Self::Gemini => Event::AfterTool,
        }
    }

    /// Whether every shell command is told its conversation's id, and so can bind it by itself.
    pub fn names_conversation_to_shell(self) -> bool {
        matches!(self, Self::Claude | Self::Codex)
    }

    /// What to print for a reply, or for the lack of one.
    pub fn output(self, reply: Option<Reply>, payload: &Payload) -> Option<Value> {
        match reply {
            Some(reply) => Some(self.json(reply, payload)),
            // Some versions of Cursor stop an edit about which a hook says nothing. An edit about
            // which it may want to ask is still left to it.
            None if self == Self::Cursor
                && payload.is_before_edit()
                && payload.edits_only_ordinary_files() =>
            {
                Some(json!({ "permission": "allow" }))
            }
            None => None,
        }
    }

    fn json(self, reply: Reply, payload: &Payload) -> Value {
        match reply {
            Reply::Context(text) if self == Self::Cursor => json!({ "additional_context": text }),
            Reply::Context(text) => self.for_event(payload, json!({ "additionalContext": text })),
            Reply::News { person, agent } => {
                let context = agent.map(|text| self.json(Reply::Context(text), payload));
                merged(json!({ "systemMessage": person }), context.unwrap_or(json!({})))
            }
            Reply::Deny(reason) => self.decision(payload, "deny", &reason),
            Reply::Ask(reason) if self.can_ask(payload) => self.decision(payload, "ask", &reason),
            Reply::Ask(reason) => {
                let advice =
                    "Use planlog's `answer` tool, which asks them, or let them run the command.";
                self.decision(payload, "deny", &format!("{reason} {advice}"))
            }
            Reply::Grant => self.for_event(payload, json!({ "decision": { "behavior": "allow" } })),
        }
    }

    fn can_ask(self, payload: &Payload) -> bool {
        match self {
            Self::Claude | Self::Copilot => true,
            Self::Cursor => payload.is_cursors_shell_event(),
            // Gemini CLI has `ask`, but with no screen it waits for ever, and a hook cannot tell
            // whether it has one.
            Self::Codex | Self::Gemini => false,
        }
    }

    fn decision(self, payload: &Payload, decision: &str, reason: &str) -> Value {
        match self {
            Self::Gemini => json!({ "decision": decision, "reason": reason }),
            Self::Cursor => {
                json!({ "permission": decision, "user_message": reason, "agent_message": reason })
            }
            Self::Claude | Self::Codex | Self::Copilot => self.for_event(
                payload,
                json!({ "permissionDecision": decision, "permissionDecisionReason": reason }),
            ),
        }
    }

    /// Wraps the fields that are particular to an event.
    fn for_event(self, payload: &Payload, fields: Value) -> Value {
        let named = merged(json!({ "hookEventName": payload.event_name() }), fields.clone());
        let wrapped = json!({ "hookSpecificOutput": named });
        // Copilot CLI reads them at the top, and VS Code, which runs the same hooks, in the wrapper.
        if self == Self::Copilot { merged(fields, wrapped) } else { wrapped }
    }
}
