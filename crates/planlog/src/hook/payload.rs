//! The event that an agent host sends to a hook.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use planlog_ledger::workflow::Code;
use planlog_ledger::{Error, Result, home_folder};
use serde::Deserialize;
use serde_json::Value;

const INPUT_WAIT: Duration = Duration::from_secs(5);
const MAX_INPUT_BYTES: u64 = 64 << 20;
const MAX_FILES_IN_COMMAND: usize = 100;
/// Programs that change no file unless their output is sent to one.
const READERS: [&str; 9] = ["cat", "diff", "grep", "head", "less", "ls", "rg", "tail", "wc"];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// The lines of a patch that name a file start with one of these.
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

#[derive(Deserialize)]
pub struct Payload {
    pub hook_event_name: String,
    /// The host's id for the conversation.
    #[serde(default)]
    pub session_id: String,
    pub cwd: Option<PathBuf>,
    #[serde(default)]
    pub tool_name: String,
    #[serde(default)]
    pub tool_input: Value,
    #[serde(default)]
    tool_response: Value,
    /// The host's id for the agent's turn. Not every host has one.
    prompt_id: Option<String>,
    permission_mode: Option<String>,
}

impl Payload {
    /// Reads the first JSON value on standard input, since a host may leave the stream open after it.
    /// Input that is no payload gives nothing. If the input stalls, the process exits with success.
    pub fn read() -> Result<Option<Self>> {
        // The timer gets the new thread, so that the reading need not wait to be scheduled on a
        // busy machine. Dropping `_reading` stops the timer.
        let (_reading, ended) = mpsc::channel::<()>();
        std::thread::spawn(move || {
            if ended.recv_timeout(INPUT_WAIT) == Err(mpsc::RecvTimeoutError::Timeout) {
                std::process::exit(0);
            }
        });
        let mut input = BufReader::new(io::stdin().take(MAX_INPUT_BYTES));
        // A shell on Windows may put a byte-order mark first.
        if input.fill_buf().is_ok_and(|start| start.starts_with(BYTE_ORDER_MARK)) {
            input.consume(BYTE_ORDER_MARK.len());
        }
        let payload =
            Self::deserialize(&mut serde_json::Deserializer::from_reader(&mut input)).ok();
        if payload.is_none() && input.get_ref().limit() == 0 {
            let message = "the hook's input is over 64 MiB, so this call was not checked";
            return Err(Error::new(Code::TooLarge, message, "Make the change in smaller parts."));
        }
        Ok(payload)
    }

    /// The script or command line that the tool was given.
    pub fn command(&self) -> String {
        all_strings(&self.tool_input["command"])
    }

    /// The host's id for the agent's turn, or empty.
    pub fn turn(&self) -> &str {
        self.prompt_id.as_deref().unwrap_or_default()
    }

    /// Whether the host is in its plan mode.
    pub fn is_planning(&self) -> bool {
        self.permission_mode.as_deref() == Some("plan")
    }

    /// The plan with which plan mode has ended, and the file in which the host keeps it. There is
    /// none if it was put to another agent, and not to the person.
    pub fn approved_plan(&self) -> Option<(&str, Option<&str>)> {
        let (input, response) = (&self.tool_input, &self.tool_response);
        if response["isAgent"] == true || response["awaitingLeaderApproval"] == true {
            return None;
        }
        let text = response["plan"].as_str().or(input["plan"].as_str())?;
        Some((text, response["filePath"].as_str().or(input["planFilePath"].as_str())))
    }

    /// The Markdown files that a shell command names, and so may have edited. A git command names
    /// none, since it may only be on its way through other versions of them.
    pub fn markdown_in_command(&self) -> BTreeSet<PathBuf> {
        if !self.is_shell() {
            return BTreeSet::new();
        }
        let script = self.command();
        let mut files = BTreeSet::new();
        let mut directory = PathBuf::new();
        for command in script.split(['\n', ';', '&', '|']) {
            let words = command.split(|c: char| c.is_whitespace() || "'\"`<>()=,".contains(c));
            let mut words = words.filter(|word| !word.is_empty()).peekable();
            let program = words.peek().copied().unwrap_or_default();
            if program == "cd" {
                directory.extend(words.nth(1));
                continue;
            }
            if program == "git" || (READERS.contains(&program) && !command.contains('>')) {
                continue;
            }
            for word in words.filter(|word| {
                Path::new(word).extension().is_some_and(|it| it.eq_ignore_ascii_case("md"))
            }) {
                let in_home = word.strip_prefix("~/").zip(home_folder());
                files.insert(in_home.map_or(directory.join(word), |(rest, home)| home.join(rest)));
            }
        }
        files.into_iter().take(MAX_FILES_IN_COMMAND).collect()
    }

    /// Whether the tool runs a shell script.
    pub fn is_shell(&self) -> bool {
        matches!(self.tool_name.as_str(), "Bash" | "PowerShell" | "run_shell_command")
    }

    /// The files that the tool call would change.
    pub fn edited_files(&self) -> Vec<String> {
        let path_key = match self.tool_name.as_str() {
            "Write" | "Edit" | "MultiEdit" | "write_file" | "replace" => "file_path",
            "NotebookEdit" => "notebook_path",
            "apply_patch" => return patched_files(&all_strings(&self.tool_input)),
            _ => return Vec::new(),
        };
        self.tool_input[path_key].as_str().map(String::from).into_iter().collect()
    }
}

fn patched_files(patch: &str) -> Vec<String> {
    let mut files = Vec::new();
    for line in patch.lines() {
        if let Some(file) = PATCH_HEADERS.iter().find_map(|header| line.trim().strip_prefix(header))
        {
            files.push(file.into());
        }
    }
    files
}

/// Every string in a value, a line each. Hosts differ in how they wrap a command or a patch.
fn all_strings(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(all_strings).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields.values().map(all_strings).collect::<Vec<_>>().join("\n"),
        Value::Null | Value::Bool(_) | Value::Number(_) => String::new(),
    }
}
