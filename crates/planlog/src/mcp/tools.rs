//! The five tools, and the command line that a call of each stands for.

use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::arguments::Arguments;
use crate::commands::McpAccess;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Next,
    Read,
    Write,
    Submit,
    Answer,
}

impl Tool {
    /// The kind of command that the tool runs.
    pub fn mcp_access(self) -> McpAccess {
        match self {
            Self::Next | Self::Read => McpAccess::Read,
            Self::Write | Self::Submit => McpAccess::Write,
            Self::Answer => McpAccess::Answer,
        }
    }

    /// The names of the arguments in the tool's description.
    pub fn argument_names(self) -> Vec<String> {
        let tools = list();
        let own = tools.iter().find(|tool| tool["name"] == self.to_string());
        let properties = own.and_then(|tool| tool["inputSchema"]["properties"].as_object());
        properties.expect("every tool is described").keys().cloned().collect()
    }

    /// The command line, from the program's name on.
    pub fn words(self, arguments: &Arguments) -> Result<Vec<String>> {
        let Arguments { command, role, option, on, reason, .. } = arguments;
        let flag =
            |name, value: &Option<String>| value.as_ref().map(|value| format!("--{name}={value}"));
        let mut words = vec!["planlog".to_owned()];
        match self {
            Self::Next => words.push("next".into()),
            Self::Submit => {
                words.extend(["submit".into(), "-".into()]);
                words.extend(flag("role", role));
                if arguments.complete {
                    words.push("--complete".into());
                }
            }
            Self::Answer => {
                words.push("answer".into());
                words.extend(flag("reason", reason));
                words.extend(flag("on", on));
                words.push("--".into());
                words.extend(option.clone());
            }
            Self::Read | Self::Write => {
                let hint = "Give long text as `text`, with `-` in its place.";
                return command_line(command).ok_or_else(|| {
                    Error::new(Code::Usage, "the command's quotes are not balanced", hint)
                });
            }
        }
        Ok(words)
    }
}

impl std::fmt::Display for Tool {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The tools' descriptions, with the two arguments that all of them take.
pub fn list() -> Vec<Value> {
    let mut tools: Vec<Value> =
        serde_json::from_str(include_str!("tools.json")).expect("the tool list is JSON");
    let text = |description| json!({ "type": "string", "description": description });
    for properties in tools.iter_mut().map(|tool| &mut tool["inputSchema"]["properties"]) {
        properties["plan"] = text("Needed only when several plans are open");
        properties["dir"] = text("Your working directory, if you are in a git worktree");
    }
    tools
}

/// A tool's command line as the program's arguments, or nothing if its quotes are not balanced.
pub fn command_line(line: &str) -> Option<Vec<String>> {
    // Unlike in a shell, `#` must start no comment, so it is hidden from the splitter.
    let words = shlex::split(&line.replace('#', "\0"))?.into_iter();
    let words = words.skip_while(|word| word == "planlog").map(|word| word.replace('\0', "#"));
    Some(["planlog".into()].into_iter().chain(words).collect())
}
