//! What each host is given. Claude Code's files are the plugin's own.

use std::path::Path;

use planlog_workflow::words;
use serde_json::{Value, json};

use crate::files::FileEdit;
use crate::part::{Content, Part};
use crate::{SERVER, Setup, codex, section};

pub(crate) const AGENTS_FILE: &str = "AGENTS.md";
pub(crate) const GEMINI_FILE: &str = "GEMINI.md";

const SKILL: &str = include_str!("../plugin/skills/planlog/SKILL.md");
const SERVERS: &str = include_str!("../plugin/.mcp.json");
const CLAUDE_HOOKS: &str = include_str!("../plugin/hooks/hooks.json");
const CODEX_HOOKS: &str = include_str!("../files/codex-hooks.json");
const GEMINI_HOOKS: &str = include_str!("../files/gemini-hooks.json");

words! {
    /// An agent program in which planlog can be installed.
    Host {
        /// Claude Code.
        Claude = "claude",
        /// The Codex command-line agent.
        Codex = "codex",
        /// The Cursor editor.
        Cursor = "cursor",
        /// Gemini CLI.
        Gemini = "gemini",
    }
}

impl Host {
    /// The name of the host's folder, in a project and in the user's home.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Claude => ".claude",
            Self::Codex => ".codex",
            Self::Cursor => ".cursor",
            Self::Gemini => ".gemini",
        }
    }

    /// The environment variable that moves the user's folder elsewhere. Not every host has one.
    pub fn folder_variable(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("CLAUDE_CONFIG_DIR"),
            Self::Codex => Some("CODEX_HOME"),
            Self::Cursor | Self::Gemini => None,
        }
    }

    /// What the person must do before the host uses what was installed.
    pub fn next_step(self) -> &'static str {
        match self {
            Self::Claude => "Start Claude Code here, and approve the planlog server when it asks.",
            Self::Codex => "Start Codex here, trust the project, and approve the hooks in /hooks.",
            Self::Cursor => "Turn on the planlog server in Cursor's MCP settings.",
            Self::Gemini => "Start Gemini CLI here, and trust the folder when it asks.",
        }
    }

    /// What planlog keeps in each of the host's files. The first part always holds the server.
    pub(crate) fn parts(self, setup: &Setup) -> Vec<Part> {
        match self {
            Self::Claude => {
                vec![server(".mcp.json", server_entry()), claude_hooks(), skill()]
            }
            Self::Codex => {
                vec![codex_config(setup), hooks(".codex/hooks.json", CODEX_HOOKS), instructions()]
            }
            Self::Cursor => {
                // Cursor does not promise to start a server in the project.
                let args = ["mcp", "-C", "${workspaceFolder}"];
                let entry = json!({ "command": "planlog", "args": args });
                vec![server(".cursor/mcp.json", entry), instructions()]
            }
            Self::Gemini => vec![gemini_settings(), instructions(), gemini_import()],
        }
    }

    /// Whether the host's settings in this checkout have planlog's server.
    pub(crate) fn is_installed(self, setup: &Setup) -> bool {
        is_in_checkout(&self.parts(setup)[0], setup.checkout)
    }
}

/// Whether `setup` has put planlog's hooks in Claude Code's settings in `checkout`.
pub fn has_claude_hooks(checkout: &Path) -> bool {
    is_in_checkout(&claude_hooks(), checkout)
}

fn is_in_checkout(part: &Part, checkout: &Path) -> bool {
    match FileEdit::read(checkout, part.path) {
        Ok(FileEdit { before: Some(text), .. }) => part.is_in(&text),
        _ => false,
    }
}

fn claude_hooks() -> Part {
    hooks(".claude/settings.json", CLAUDE_HOOKS)
}

fn server(path: &'static str, entry: Value) -> Part {
    Part { path, holds: "MCP server", content: Content::Json { server: Some(entry), hooks: None } }
}

fn hooks(path: &'static str, embedded_file: &str) -> Part {
    let content = Content::Json { server: None, hooks: Some(hook_events(embedded_file)) };
    Part { path, holds: "hooks", content }
}

fn skill() -> Part {
    let (head, body) = skill_head_and_body();
    let content = Content::Section { head, body };
    Part { path: ".claude/skills/planlog/SKILL.md", holds: "skill", content }
}

/// The skill's text without its front matter, for the hosts that read `AGENTS.md`.
fn instructions() -> Part {
    let (_, body) = skill_head_and_body();
    let content = Content::Section { head: String::new(), body };
    Part { path: AGENTS_FILE, holds: "instructions", content }
}

fn codex_config(setup: &Setup) -> Part {
    let grants_store = codex::grant_obstacle(setup).is_none() && codex::needs_grant(setup);
    let holds = if grants_store { "MCP server, sandbox access to the store" } else { "MCP server" };
    Part { path: codex::CONFIG, holds, content: Content::Codex { grants_store } }
}

fn gemini_settings() -> Part {
    let content =
        Content::Json { server: Some(server_entry()), hooks: Some(hook_events(GEMINI_HOOKS)) };
    Part { path: ".gemini/settings.json", holds: "MCP server, hooks", content }
}

/// Has Gemini CLI read `AGENTS.md`. Setting `context.fileName` instead would hide the user's own
/// list of files.
fn gemini_import() -> Part {
    let content = Content::Section { head: String::new(), body: "@./AGENTS.md\n".into() };
    Part { path: GEMINI_FILE, holds: "import of AGENTS.md", content }
}

fn skill_head_and_body() -> (String, String) {
    // Git may have checked the embedded file out with Windows line ends.
    let skill = SKILL.replace("\r\n", "\n");
    let (head, body) = section::split(&skill).expect("the skill has a marked section");
    (head.into(), body.into())
}

fn server_entry() -> Value {
    parse_embedded(SERVERS)["mcpServers"][SERVER].take()
}

fn hook_events(embedded_file: &str) -> Value {
    parse_embedded(embedded_file)["hooks"].take()
}

fn parse_embedded(file: &str) -> Value {
    serde_json::from_str(file).expect("the embedded files are JSON")
}
