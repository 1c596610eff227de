//! The arguments of a call, as models and hosts really send them.

use std::path::PathBuf;

use planlog_ledger::workflow::{Code, list};
use planlog_ledger::{Error, Result};
use serde_json::{Map, Value};

use super::tools::Tool;
use crate::commands::McpAccess;

/// Gemini CLI adds this to every call, for its own scheduler.
const HOSTS_ARGUMENT: &str = "wait_for_previous";

/// The arguments of all five tools.
#[derive(Clone, Default)]
pub struct Arguments {
    pub plan: Option<String>,
    pub dir: Option<PathBuf>,
    pub command: String,
    pub text: Option<String>,
    pub page: Option<String>,
    pub role: Option<String>,
    pub complete: bool,
    pub option: Option<String>,
    pub on: Option<String>,
    pub reason: Option<String>,
    /// The names of the arguments that the tool does not have. Only a read goes on without them.
    pub ignored: Vec<String>,
}

impl Arguments {
    /// Reads the arguments of a call of `tool`. An empty one counts as absent, since some models
    /// fill in every argument.
    pub fn read(tool: Tool, given: Map<String, Value>) -> Result<Self> {
        let own_names = tool.argument_names();
        let mut arguments = Self::default();
        for (name, value) in given {
            if is_empty(&value) || name == HOSTS_ARGUMENT || name.starts_with('_') {
                continue;
            }
            // Hosts may turn a string into the number or object that it spells.
            let text = match value {
                Value::String(text) => text,
                other => other.to_string(),
            };
            match name.as_str() {
                "text" | "reply" if !matches!(tool, Tool::Next | Tool::Answer) => {
                    arguments.set_text(text)?;
                }
                _ if !own_names.contains(&name) => arguments.ignored.push(name),
                "plan" => arguments.plan = Some(text),
                "dir" => arguments.dir = Some(text.into()),
                "command" => arguments.command = text,
                "page" if text == "0" => {}
                "page" => arguments.page = Some(text),
                "role" => arguments.role = Some(text),
                "complete" => arguments.complete = parse_complete(&text)?,
                "option" => arguments.option = Some(text),
                "on" => arguments.on = Some(text),
                "reason" => arguments.reason = Some(text),
                _ => arguments.ignored.push(name),
            }
        }
        if let Some(name) = arguments.ignored.first()
            && tool.mcp_access() != McpAccess::Read
        {
            let message = format!("unknown field `{name}`, so nothing was recorded");
            let mut hint = format!("The arguments of `{tool}` are {}.", list(own_names));
            if tool == Tool::Write {
                hint += " A command's options go inside `command`.";
            }
            return Err(Error::new(Code::Usage, message, hint));
        }
        Ok(arguments)
    }

    fn set_text(&mut self, text: String) -> Result<()> {
        if self.text.as_ref().is_some_and(|earlier| *earlier != text) {
            return Err(Error::new(Code::Usage, "`text` and `reply` differ", "Give only one."));
        }
        self.text = Some(text);
        Ok(())
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn parse_complete(text: &str) -> Result<bool> {
    text.to_lowercase().parse().map_err(|_| {
        Error::new(
            Code::Usage,
            "`complete` is neither true nor false",
            "Correct it, or leave it out.",
        )
    })
}
