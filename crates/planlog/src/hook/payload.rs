//! The event that an agent host sends to a hook, in the same terms for every host.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use planlog_ledger::home_folder;
use planlog_workers::mend_lone_surrogates;
use serde_json::Value;

use super::input::{self, Flaw};

const MAX_FILES_IN_COMMAND: usize = 100;
/// Programs that change no file unless their output is sent to one.
const READERS: [&str; 9] = ["cat", "diff", "grep", "head", "less", "ls", "rg", "tail", "wc"];
/// The arguments by which the hosts' editing tools name a file.
pub const PATH_KEYS: [&str; 4] = ["file_path", "notebook_path", "path", "filePath"];
/// The lines of a patch that name a file start with one of these.
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
const PATCH_END: &str = "*** End Patch";

/// When the host calls the hook.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    Start,
    BeforeTool,
    /// The host is about to ask the person whether a tool may run.
    Permission,
    AfterTool,
    EndOfTurn,
    Other,
}

/// What a tool does.
#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Edit,
    Shell,
    LeavePlanMode,
    /// planlog's MCP tool `write`, which takes a command line.
    PlanlogWrite,
    /// planlog's MCP tool `submit` or `answer`.
    PlanlogMove,
    Other,
}

pub struct Payload {
    fields: Value,
    /// Present if the event could not be read whole.
    pub flaw: Option<Flaw>,
}

impl Payload {
    pub fn read() -> Self {
        let (mut fields, mut flaw) = input::read();
        // Some hosts pass a tool's arguments as JSON inside a string.
        if let Some(text) = fields["tool_input"].as_str()
            && text.trim_start().starts_with('{')
        {
            let mut json = text.as_bytes().to_vec();
            mend_lone_surrogates(&mut json);
            match serde_json::from_slice(&json) {
                Ok(arguments) => fields["tool_input"] = arguments,
                Err(_) => flaw = flaw.or(Some(Flaw::NotJson)),
            }
        }
        Self { fields, flaw }
    }

    /// Whether the event has a field of this name.
    pub fn has(&self, key: &str) -> bool {
        !self.fields[key].is_null()
    }

    /// The host's own name for the event.
    pub fn event_name(&self) -> &str {
        self.text("hook_event_name").unwrap_or_default()
    }

    pub fn event(&self) -> Event {
        match self.event_name() {
            "SessionStart" | "sessionStart" => Event::Start,
            "PreToolUse" | "preToolUse" | "BeforeTool" | "beforeShellExecution" => {
                Event::BeforeTool
            }
            "PermissionRequest" => Event::Permission,
            "PostToolUse" | "postToolUse" | "AfterTool" => Event::AfterTool,
            "Stop" | "stop" | "AfterAgent" => Event::EndOfTurn,
            _ => Event::Other,
        }
    }

    pub fn tool(&self) -> Tool {
        if self.is_cursors_shell_event() {
            return Tool::Shell;
        }
        match self.text("tool_name").unwrap_or_default() {
            "Bash" | "PowerShell" | "Monitor" | "Shell" | "run_shell_command"
            | "run_in_terminal" => Tool::Shell,
            // Copilot calls one of its tools `Edit` even when it only shows a file.
            "Edit" if self.argument("command") == Some("view") => Tool::Other,
            "Write"
            | "Edit"
            | "MultiEdit"
            | "NotebookEdit"
            | "StrReplace"
            | "Delete"
            | "apply_patch"
            | "write_file"
            | "replace"
            | "create_file"
            | "replace_string_in_file"
            | "multi_replace_string_in_file"
            | "insert_edit_into_file"
            | "edit_notebook_file" => Tool::Edit,
            "ExitPlanMode" => Tool::LeavePlanMode,
            name if self.is_planlogs(name, "write", "command") => Tool::PlanlogWrite,
            name if self.is_planlogs(name, "submit", "reply") => Tool::PlanlogMove,
            name if self.is_planlogs(name, "answer", "option") => Tool::PlanlogMove,
            _ => Tool::Other,
        }
    }

    /// Whether the tool call changes only files in the agent's directory, and none that is hidden, as
    /// settings are.
    pub fn edits_only_ordinary_files(&self) -> bool {
        let Some(directory) = self.directory() else { return false };
        let is_plain = |part: Component| !part.as_os_str().as_encoded_bytes().starts_with(b".");
        let is_ordinary = |file: &PathBuf| {
            let path = directory.join(file);
            path.strip_prefix(&directory).is_ok_and(|inside| inside.components().all(is_plain))
        };
        let files = self.edited_files();
        !files.is_empty() && files.iter().all(is_ordinary)
    }

    pub fn is_before_edit(&self) -> bool {
        self.event() == Event::BeforeTool && self.tool() == Tool::Edit
    }

    /// Whether this is the event that Cursor has for shell commands, beside the one for all tools.
    pub fn is_cursors_shell_event(&self) -> bool {
        self.event_name() == "beforeShellExecution"
    }

    /// The host's id for the conversation, or empty.
    pub fn conversation(&self) -> &str {
        self.text("conversation_id").or(self.text("session_id")).unwrap_or_default()
    }

    /// The agent's directory. It follows the agent into a worktree, and the hook's own does not.
    pub fn directory(&self) -> Option<PathBuf> {
        let named = [self.text("cwd"), self.fields["workspace_roots"][0].as_str()];
        named.into_iter().flatten().map(native_path).find(|path| path.is_dir())
    }

    /// Whether the conversation that starts is a copy of another.
    pub fn is_fork(&self) -> bool {
        self.text("source") == Some("fork")
    }

    /// The file in which the host keeps the conversation.
    pub fn transcript(&self) -> Option<PathBuf> {
        self.text("transcript_path").map(PathBuf::from)
    }

    /// One of the tool's arguments, unless it is missing or empty.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.fields["tool_input"][name].as_str().filter(|text| !text.is_empty())
    }

    /// The script or command line that the tool was given.
    pub fn command(&self) -> String {
        let command = self.fields.get("command").unwrap_or(&self.fields["tool_input"]["command"]);
        strings_in(command).join("\n")
    }

    /// The host's id for the agent's turn, or empty. Not every host has one.
    pub fn turn(&self) -> &str {
        self.text("prompt_id").unwrap_or_default()
    }

    /// Whether the host is in its plan mode.
    pub fn is_planning(&self) -> bool {
        self.text("permission_mode") == Some("plan")
    }

    /// The plan with which plan mode has ended, and the file in which the host keeps it. There is
    /// none if it was put to another agent, and not to the person.
    pub fn approved_plan(&self) -> Option<(&str, Option<&str>)> {
        let response = &self.fields["tool_response"];
        if response["isAgent"] == true || response["awaitingLeaderApproval"] == true {
            return None;
        }
        let text = response["plan"].as_str().or(self.argument("plan"))?;
        Some((text, response["filePath"].as_str().or(self.argument("planFilePath"))))
    }

    /// The Markdown files that a shell command names, and so may have edited. A git command names
    /// none, since it may only be on its way through other versions of them.
    pub fn markdown_in_command(&self) -> BTreeSet<PathBuf> {
        if self.tool() != Tool::Shell {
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

    /// The files that the tool call would change, as it names them.
    pub fn edited_files(&self) -> Vec<PathBuf> {
        if self.tool() != Tool::Edit {
            return Vec::new();
        }
        let mut files = self.files_in_arguments();
        if files.is_empty() {
            files = self.patch_lines().filter_map(file_in_patch_line).collect();
        }
        files.into_iter().map(native_path).collect()
    }

    /// Whether the tool call may change a file that [`Self::edited_files`] lacks.
    pub fn may_hide_a_file(&self) -> bool {
        let edits_several = self.text("tool_name") == Some("multi_replace_string_in_file");
        self.flaw.is_some()
            && (edits_several || self.files_in_arguments().is_empty())
            && !self.patch_lines().any(|line| line.trim_end() == PATCH_END)
    }

    /// Whether the tool looks for its file in the whole workspace, if the path names none.
    pub fn searches_for_file(&self) -> bool {
        self.text("tool_name") == Some("replace") && self.argument("old_string").is_some()
    }

    fn files_in_arguments(&self) -> Vec<&str> {
        let arguments = &self.fields["tool_input"];
        let replacements = arguments["replacements"].as_array().into_iter().flatten();
        let edits = replacements.chain([arguments]);
        edits.flat_map(|edit| PATH_KEYS.map(|key| &edit[key])).flat_map(strings_in).collect()
    }

    fn patch_lines(&self) -> impl Iterator<Item = &str> {
        strings_in(&self.fields["tool_input"]).into_iter().flat_map(str::lines)
    }

    /// Whether `name` is a host's name for planlog's MCP tool `tool`. Cursor does not name the server,
    /// so there the tool is known by an `argument` that it needs.
    fn is_planlogs(&self, name: &str, tool: &str, argument: &str) -> bool {
        let is_unnamed = name.strip_prefix("MCP:") == Some(tool);
        (name.contains("planlog") && name.ends_with(tool))
            || (is_unnamed && self.argument(argument).is_some())
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.fields[key].as_str().filter(|text| !text.is_empty())
    }
}

fn file_in_patch_line(line: &str) -> Option<&str> {
    PATCH_HEADERS.iter().find_map(|header| line.trim().strip_prefix(header))
}

/// On Windows, editors write `C:\work` as `/c:/work`.
fn native_path(text: &str) -> PathBuf {
    let has_slash_before_drive = matches!(text.as_bytes(), [b'/', _, b':', ..]);
    if cfg!(windows) && has_slash_before_drive { text[1..].into() } else { text.into() }
}

/// Every string in a value. Hosts differ in how they wrap a command or a patch.
fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}
